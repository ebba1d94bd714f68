"""What the record tells of checks, to a reader that has no runtime."""

from fleet_tui.core import notes
from fleet_tui.core.checks import NOT_ALLOWED
from fleet_tui.core.facts import facts
from fleet_tui.output import summary
from fleet_tui.output.narrator import Narrator
from fleet_tui.ui.views.checks import for_approval, how_the_trial_stands
from tests.screens.scenes import approved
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


def test_a_trial_counts_the_runs_own_check_too():
    record = Record().plan(a="").note(notes.CheckBegan("try", [], "nosuch", "", True, True, is_a_trial=True))
    run = record.note(notes.CheckEnded("try", 127, "nosuch: command not found")).run(alive=True)
    assert how_the_trial_stands(run) == "Tried the checks: 1 cannot start."


def test_a_check_that_was_denied_is_not_called_cut_off():
    record = approved(Record().plan(a="")).work("a").note(notes.ChecksRequired({"a": ["make"]}))
    record.note(notes.CheckBegan("again", ["a"], "make", "", True, False))
    run = record.note(notes.CheckEnded("again", None, NOT_ALLOWED)).note(notes.CheckJudged("a", "cut off")).run()
    assert [one.message for one in facts(run).causes] == ["It is marked done, but its check was not allowed to run."]
    assert summary.todo_checks(run)[0].how == "not run, because it was not allowed"
