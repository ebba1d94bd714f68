"""What users stored with an earlier release still opens. `stored/N` has the files of format N.

The sessions were made with the scripted model, and the runtime's own prompts were taken out of them. Beside each is the
report that its release gave. `checked` and `check-failed` come from the release that added checks of todos and
recorded changes, and the others from the one before it.
"""

import json
import shutil
from pathlib import Path

import pytest

from fleet_tui.commands.config import read
from fleet_tui.session.folder.files import Folder
from tests.support.model import job, story
from tests.support.repository import git, repository
from tests.support.world import command

STORED = Path(__file__).parents[1] / "stored" / "1"
REWORDED = ("headline", "why", "message")


def cut_to(old, new):
    """Return the new report without the keys that were added since, and with the old one's sentences."""
    if isinstance(old, list):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    if not isinstance(old, dict):
        return new
    return {key: value if key in REWORDED and new[key] else cut_to(value, new[key]) for key, value in old.items()}


def resume(world, name, *flags):
    session = Folder.at(STORED / name).workspace().id
    shutil.copytree(STORED / name, world.home / "session-state" / session)
    words = ["resume", session, "-C", world.project, "--plain", "--approve", "autopilot_fleet", "--allow-all"]
    return command(*words, *flags)


def test_the_config_opens():
    config = read(STORED / "config.toml")
    assert config.look[:4] == ("light", False, "terminal", {"inbox": ("i",), "quit": ("Q", "ctrl+c")})
    assert config.model == "gpt-5"


@pytest.mark.parametrize("name", ["complete", "saved", "blocked", "checked", "check-failed"])
def test_a_session_reports_as_it_did(name):
    old = json.loads((STORED / name / "report.json").read_text(encoding="utf-8"))
    new = json.loads(command("report", STORED / name, "--format", "json").stdout)
    if name == "blocked":  # Its release did not yet count a failed `--check` as a problem.
        (failed_check,) = [problem for problem in new["problems"] if problem["kind"] == "check_failed"]
        new["problems"].remove(failed_check)
    assert cut_to(old, new) == old


@pytest.mark.parametrize("name", ["checked", "check-failed"])
def test_a_sessions_changes_are_the_same_patch(name):
    patch = command("report", STORED / name, "--format", "patch").stdout
    assert patch == (STORED / name / "changes.patch").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "written"), [("complete", []), ("saved", ["api.txt", "docs.txt"])])
def test_a_session_is_resumed_and_only_what_is_left_is_done(world, name, written):
    world.model.story = story(job("api"), job("docs", "api"))
    result = resume(world, name)
    assert result.returncode == 0, result.stderr
    assert "Complete: 2/2 done" in result.stdout
    assert sorted(path.name for path in world.project.iterdir()) == written


def test_a_resumed_session_keeps_its_checks_and_runs_them_on_the_files_as_they_are(world):
    repository(world.project, {"README.md": "# Shop\n"})
    git(world.project, "apply", STORED / "checked" / "changes.patch")
    (world.project / "fixed").unlink()
    result = resume(world, "checked", "--check", "true")
    states = {todo["id"]: todo["check"]["state"] for todo in world.report()["todos"]}
    assert states == {"api": "regressed", "docs": "passed"}
    assert result.returncode == 1
    assert world.model.requests == []
