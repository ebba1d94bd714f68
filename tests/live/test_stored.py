"""What users stored with an earlier release still opens. `stored/N` has the files of format N.

The sessions were made with the scripted model, and the runtime's own prompts were taken out of them. Beside each is the
report that its release gave.
"""

import json
import shutil
from pathlib import Path

import pytest

from fleet_tui.commands.config import read
from fleet_tui.session.folder.files import Folder
from tests.support.model import job, story
from tests.support.world import command

STORED = Path(__file__).parents[1] / "stored" / "1"
REWORDED = ("headline", "why", "message")


def cut_to(old, new):
    """The new report without the keys that were added since, and with the old one's sentences."""
    if isinstance(old, dict):
        return {key: value if key in REWORDED and new[key] else cut_to(value, new[key]) for key, value in old.items()}
    return [cut_to(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new


def test_the_config_opens():
    config = read(STORED / "config.toml")
    assert tuple(config.look) == ("light", False, "terminal", {"inbox": ("i",), "quit": ("Q", "ctrl+c")})
    assert config.model == "gpt-5"


@pytest.mark.parametrize("name", ["complete", "saved", "blocked"])
def test_a_session_reports_as_it_did(name):
    old = json.loads((STORED / name / "report.json").read_text(encoding="utf-8"))
    new = json.loads(command("report", STORED / name, "--format", "json").stdout)
    assert [problem["kind"] for problem in new["problems"] if problem["todo"] is None] == ["check_failed"] * (
        name == "blocked"
    )
    new["problems"] = [problem for problem in new["problems"] if problem["todo"]]
    assert cut_to(old, new) == old


@pytest.mark.parametrize(("name", "written"), [("complete", []), ("saved", ["api.txt", "docs.txt"])])
def test_a_session_is_resumed_and_only_what_is_left_is_done(world, name, written):
    session = Folder.at(STORED / name).workspace().id
    shutil.copytree(STORED / name, world.home / "session-state" / session)
    world.model.story = story(job("api"), job("docs", "api"))
    result = command("resume", session, "-C", world.project, "--plain", "--approve", "autopilot_fleet", "--allow-all")
    assert (result.returncode, "Complete: 2/2 done" in result.stdout) == (0, True), result.stderr
    assert sorted(path.name for path in world.project.iterdir()) == written
