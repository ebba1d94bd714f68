"""What the user does in the exit dialog reaches the model, and the runtime's own tables."""

import json
import shlex
import sqlite3
import sys
from contextlib import closing

import pytest

from fleet_tui.core import commands
from fleet_tui.core.change import deleting
from tests.support.driver import until
from tests.support.model import DIAMOND, job, story
from tests.support.sessions import reach, serving

pytestmark = pytest.mark.anyio


def rows(world, query):
    with closing(sqlite3.connect(world.session / "session.db")) as db:
        return db.execute(query).fetchall()


def news_in(request):
    """What a request holds after the model's last reply."""
    messages = json.loads(request)
    last = max(number for number, message in enumerate(messages) if message["role"] == "assistant")
    return "\n".join(message["content"] for message in messages[last + 1 :])


async def test_feedback_and_comments_reach_the_next_request_and_bring_a_revision(world):
    world.model.story = DIAMOND
    async with world.screen() as ui:
        await ui.see("revision 1")
        before = len(world.model.heard[None])
        await ui.press("tab", "j", "j", "j", "c", *"Version it", "enter", "tab", "l", "c", *"Too big", "enter")
        await ui.press("r", *"Add a changelog", "enter")
        await ui.see("revision 2, +1 todo", "6 todos")
        await ui.press("d")
        await ui.see("+- **changelog**", "+ added the todo changelog")
        assert not ui.app.fleet.comments
    told = news_in(world.model.heard[None][before])
    assert "Add a changelog" in told
    assert "> - **api**: Do api\nVersion it" in told
    assert "On the todo api (Do api):\nToo big" in told


async def test_feedback_typed_in_the_conversation_takes_the_comments_along(world):
    async with world.screen() as ui:
        await ui.see("How to continue")
        await ui.press("c", *"A better title", "enter", "escape", "m", *"Rethink", "enter")
        await ui.see("revision 2")
        await ui.press("escape", "P")
        await ui.see("How to continue")
        assert "Not sent yet" not in ui.text
    assert world.model.told("A better title")


async def test_an_added_todo_arrives_as_typed_is_told_on_approval_and_is_dispatched(world):
    title = 'It\'s "new"; DROP TABLE todos; --\nsecond line'
    async with world.screen("--allow-all") as ui:
        await ui.see("How to continue")
        before = len(world.model.heard[None])
        await ui.press("+", *(key if key != "\n" else "ctrl+j" for key in title))
        await ui.press("tab", *"In full", "tab", *"one", "tab", *"extra", "enter")
        await ui.see("2 todos · up to 1 at once · longest chain 2")
        assert rows(world, "SELECT title, description FROM todos WHERE id = 'extra'") == [(title, "In full")]
        await ui.press("c", *"Keep it short", "enter")
        await ui.approve()
        await ui.see("Not sent yet: 1 comment. What should happen")
        await ui.press("a")
        await ui.see("Complete: 2/2 done")
        assert [worker.name for worker in ui.run.workers.values()] == ["one", "extra"]
    told = news_in(world.model.heard[None][before])
    assert title in told
    assert "extra depends on one" in told
    assert "Keep it short" in told
    assert "[[PLAN]]" not in told


async def test_a_cycle_is_refused_and_deleting_can_be_undone(world):
    world.model.story = DIAMOND
    async with world.screen() as ui:
        await ui.see("How to continue")
        edges = sorted(rows(world, "SELECT * FROM todo_deps"))
        await ui.press("tab", "tab", "e", "tab", "tab", *"e2e", "enter")
        await ui.see("That would make a cycle: schema → api → e2e → schema")
        await ui.press("escape", "-")
        await ui.see("Deleted schema", "4 todos · up to 3 at once · longest chain 2")
        assert rows(world, "SELECT id FROM todos WHERE id = 'schema'") == []
        await ui.press("u")
        await ui.see("Undone", "5 todos · up to 3 at once · longest chain 3")
        assert sorted(rows(world, "SELECT * FROM todo_deps")) == edges


async def test_an_editor_with_arguments_edits_the_plan(world, monkeypatch):
    script = "import sys; open(sys.argv[2], 'a').write(sys.argv[1])"
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", script, "\nNever touch billing.\n"]))
    async with world.screen("--allow-all") as ui:
        await ui.see("How to continue")
        await ui.press("e")
        await ui.see("Never touch billing.")
        assert "Never touch billing." in (world.session / "plan.md").read_text()
        await ui.approve()
        await ui.see("Complete")
    assert world.model.told("+Never touch billing.")


async def test_without_an_editor_the_plan_is_edited_in_place_and_saving_only_starts_nothing(world):
    async with world.screen("--allow-all") as ui:
        await ui.see("How to continue")
        await ui.press("e", *"Mind the cache.", "enter", "ctrl+s")
        await ui.approve("exit_only")
        await ui.see("The plan is saved at")
        assert ui.run.stage == "exit_only"
    assert world.model.told("+Mind the cache.")
    assert not (world.project / "one.txt").exists()


async def test_undo_puts_a_deleted_todo_back_in_its_place(world):
    world.model.story = story(job("zebra"), job("mid", "zebra"), job("apple"), job("last", "mid"))
    async with serving(world.source("--allow-all")) as session:
        run = session.run
        await session.ask(commands.Send("Ship it"))
        await until(lambda: run.approval and run.plan.todos)
        before = run.plan
        await session.ask(commands.EditTodos(deleting(before, "mid")))
        assert "mid" not in run.plan.todos
        await session.ask(commands.UndoEdit())
        assert list(run.plan.todos) == list(before.todos)
        await session.ask(commands.Approve("autopilot_fleet"))
        await reach(session, "Complete: 4/4")
        assert list(run.plan.todos) == list(before.todos)
    assert [todo["id"] for todo in world.report()["todos"]] == list(before.todos)
