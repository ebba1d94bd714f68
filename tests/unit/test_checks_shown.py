"""What the record tells of checks, to a reader that has no runtime."""

from fleet_tui.core import notes
from fleet_tui.output import summary
from fleet_tui.output.narrator import Narrator
from fleet_tui.ui.views.checks import for_approval
from tests.support.record import Record

UNREADABLE = "A check of a cannot be read, and is not run: Check: the tests pass."


def test_a_check_that_cannot_be_read_is_named_before_and_after_the_work():
    record = Record().plan(a="").sql("UPDATE todos SET description = 'Do it. Check: the tests pass.'")
    run = record.emit("exit_plan_mode.requested", requestId="p").run(alive=True)
    assert UNREADABLE in str(for_approval(run))
    assert f"warning: {UNREADABLE}" in Narrator(lambda: run, lambda: False).news()
    assert UNREADABLE in summary.notes(run)


def test_a_replay_learns_of_the_statuses_that_fleet_tui_set():
    record = Record().plan(a="", b="").note(notes.StatusesSet({"a": "done", "b": "blocked", "gone": "done"}))
    assert {todo.id: todo.status for todo in record.run().plan.todos.values()} == {"a": "done", "b": "blocked"}
