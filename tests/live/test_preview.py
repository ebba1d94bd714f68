"""The preview of a real fleet's branch, through the fleet's own process."""

import os

import pytest

from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.options import Options
from tests.support.driver import driving
from tests.support.model import job, story
from tests.support.repository import git, repository

pytestmark = pytest.mark.anyio


async def test_the_branch_is_put_right_made_and_switched_to_by_keys_alone(world):
    project = world.project
    repository(project, {"old.txt": "old\n"})
    git(project, "branch", "fleet/ship-it")
    (project / "notes.md").write_text("mine\n")
    (project / "secret.txt").write_text("private\n")
    world.model.story = story(
        job("api", run="echo try > scratch.txt", check="test -f api.txt"),
        job("docs", "api", check="test -f docs.txt"),
    )
    options = Options(
        str(project), os.environ, model="scripted", runtime=str(world.program.host), allow_all=True, fleet=True
    )
    async with driving(BackgroundSource(options), "Ship it") as ui:
        await ui.see("▸ Summary")
        (project / "docs.txt").write_text("docs, fixed\n")
        await ui.press("B")
        await ui.see("Branch fleet/ship-it-2 · from", "3 commits", "scratch.txt inferred", "check again")
        await ui.press("space", "j", "d")
        await ui.see("+ try")
        await ui.press("escape", "space", "e", *" well", "enter")
        await ui.see("dropped by you", "[ ] scratch.txt", "Do api well")
        await ui.press("r", "backspace", "backspace", "enter")
        await ui.see("The branch fleet/ship-it exists already.")
        await ui.press("r", "ctrl+u", *"orders", "enter", "h", "j", "j", "space", "j", "space")
        await ui.see("Branch orders", "[x] notes.md", "[ ] secret.txt")
        await ui.press("enter")
        await ui.see("The branch orders has 3 commits. Its checks were run on the branch itself, and passed.")
        await ui.press("B")
        await ui.see("0 new commits")
        await ui.press("s")
        await ui.see("Your checkout is on it.")
    assert git(project, "log", "--format=%s").decode().splitlines()[1:] == ["Do docs", "Do api well", "Start"]
    assert git(project, "status", "--short", "--branch") == b"## orders\n?? scratch.txt\n?? secret.txt\n"
