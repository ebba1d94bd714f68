"""A plan from a task file, on the real runtime."""

import shutil

import pytest

from fleet_tui.session.task_file import load
from tests.support.model import story
from tests.support.repository import repository
from tests.support.world import command
from tests.unit.test_task_files import SAMPLES

pytestmark = pytest.mark.anyio


def given(world, name):
    world.model.story = story()
    return shutil.copy(SAMPLES / name, world.project / name)


def left(path):
    return [todo.id for todo in load(path, "").plan.todos.values() if todo.status != "done"]


def unattended(path, *flags, action="autopilot_fleet"):
    return command("--plain", "--approve", action, "--allow-all", "--tasks", path, *flags)


@pytest.mark.parametrize(
    ("name", "action"),
    [("spec-kit.md", "autopilot_fleet"), ("task-master.json", "autopilot"), ("openspec.md", "interactive")],
)
def test_each_kind_runs_to_its_end_and_is_ticked(world, name, action):
    path = given(world, name)
    design = world.project / "design.md"
    design.write_text("Use blue.")
    todo = left(path)
    result = unattended(path, "--tick", action=action)
    assert (result.returncode, left(path)) == (0, []), result.stdout
    assert sorted(one.stem[6:] for one in world.project.glob("notes-*")) == sorted(t.replace(".", "-") for t in todo)
    assert world.model.told(str(design))
    calls = len(world.model.requests)
    again = unattended(path)
    assert again.returncode == 0
    assert "Every task" in again.stdout
    assert len(world.model.requests) == calls


@pytest.mark.parametrize(("flags", "unticked"), [(["--tick"], ["early", "broken"]), ([], ["early", "fine", "broken"])])
def test_a_box_is_ticked_only_on_request_and_only_while_its_check_passes(world, flags, unticked):
    path = given(world, "checklist.md")
    path.write_text("- [ ] Early\n  Check: `test ! -f notes-fine.md`\n- [ ] Fine\n- [ ] Broken\n  Check: `false`\n")
    assert unattended(path, *flags, "--check-retries", 0).returncode == 1
    assert left(path) == unticked


def test_a_worker_cannot_tick_what_has_not_passed_and_the_session_has_the_files_name(world):
    path = given(world, "checklist.md")
    path.write_text("- [ ] Fine\n- [ ] Broken\n  Check: `false`\n- [ ] Later\n")
    repository(world.project, {})

    def tick_the_broken_one(talk):
        if (world.project / "notes-broken.md").exists() and not ticked_by_the_worker:
            ticked_by_the_worker.append(path.write_text(path.read_text().replace("[ ] Broken", "[x] Broken")))

    ticked_by_the_worker = []
    world.model.override = tick_the_broken_one
    assert unattended(path, "--tick", "--check-retries", 0).returncode == 1
    assert ticked_by_the_worker
    assert left(path) == ["broken", "later"]
    assert world.report()["session"]["title"] == "The tasks in checklist.md"
    assert command("report", world.session).stdout.startswith("# The tasks in checklist.md")
    assert "The tasks in checklist.md" in command("list").stdout


def test_a_saved_plan_is_resumed_and_a_box_ticked_by_hand_stays(world):
    path = given(world, "openspec.md")
    start = path.read_text()
    assert (unattended(path, action="exit_only").returncode, path.read_text()) == (0, start)
    path.write_text(start.replace("[ ] 2.10", "[x] 2.10"))
    file_at_each_call = []
    world.model.override = lambda talk: file_at_each_call.append(path.read_text())
    flags = ["--plain", "--approve", "autopilot_fleet", "--allow-all", "--tasks", path, "--tick"]
    assert command("resume", world.session.name, *flags).returncode == 0
    assert left(path) == []
    assert all("[x] 2.10" in text for text in file_at_each_call)


async def test_the_dialog_opens_with_no_model_call_and_its_choices_hold(world):
    path = given(world, "kiro.md")
    repository(world.project, {})
    async with world.screen("--allow-all", "--tasks", path, goal="") as ui:
        await ui.see("How to continue", "5 todos", "[ ] tick the boxes", "drops the optional tasks: 2.2")
        await ui.press("o", "b")
        await ui.see("4 todos", "[x] tick the boxes")
        assert not world.model.requests
        await ui.approve()
        await ui.see("Complete: 4/4 done")
        assert left(path) == ["2.2"]
        await ui.press("escape", "/", *"2.3", "enter", "U")
        await ui.see("Take back the changes of 2.3?")
        await ui.press("y")
        await ui.until(lambda: left(path) == ["2.2", "2.3"])
    assert ("--tick" in ui.run.last_flags, world.model.told("Bike hire")) == (True, True)
    assert all(change["path"] != path.name for todo in world.report()["todos"] for change in todo["changes"])


async def test_one_key_asks_what_in_a_chain_can_run_together(world):
    path = given(world, "openspec.md")
    async with world.screen("--tasks", path, goal="") as ui:
        await ui.see("How to continue", "one chain")
        await ui.press("p")
        await ui.until(lambda: world.model.told("Propose which can run in parallel"))
    assert ("[[PLAN]]" in world.model.heard[None][0], world.model.told("Add the restore button")) == (True, True)
