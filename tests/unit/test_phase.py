"""A run is in one phase, and nothing else says whether it is over."""

import re
from pathlib import Path

import pytest

from fleet_tui.core import fold, notes, updates
from fleet_tui.core.facts import facts
from tests.support.record import CWD, Record, diamond, healthy

SOURCE = Path(__file__).resolve().parents[2] / "fleet_tui"


def two_workers():
    return Record().plan(a="", b="").start("a").start("b").turn()


def asking(record, *workers):
    for worker in workers:
        record.ask(worker, kind="write", fileName=f"{CWD}/{worker}.py")
    return record


def idle():
    return Record().plan(a="").work("a").turn().emit("session.idle")


def checking():
    return idle().note(notes.CheckJudged("a", "checking"))


@pytest.mark.parametrize(
    ("record", "news", "phase"),
    [
        (Record().emit("assistant.turn_start"), [], "working"),
        (two_workers(), [], "working"),
        (asking(two_workers(), "a"), [], "working"),
        (asking(two_workers(), "a", "b"), [], "paused"),
        (Record().emit("assistant.turn_start").emit("exit_plan_mode.requested", requestId="p"), [], "paused"),
        (checking(), [updates.EndDue(True)], "working"),
        (idle(), [updates.EndDue(True)], "finishing"),
        (checking(), [updates.FinishingChanged(True)], "finishing"),
        (two_workers(), [updates.FinishingChanged(True)], "working"),
        (idle(), [], "ended"),
        (two_workers(), [updates.AliveChanged(False)], "ended"),
        (idle(), [updates.FinishingChanged(True), updates.AliveChanged(False)], "ended"),
    ],
)
def test_the_phase(record, news, phase):
    run = record.run(alive=True)
    for update in news:
        fold.apply(run, update)
    assert facts(run).phase == phase
    assert (facts(run).outcome == "running") == (phase != "ended")


def test_only_the_phase_reads_whether_the_run_is_being_finished():
    users = [path for path in SOURCE.rglob("*.py") if re.search(r"run\.(finishing|end_due)", path.read_text("utf-8"))]
    assert [path.name for path in users if path.parent.name != "fold"] == ["phase.py"]


def test_the_clock_does_not_go_back_when_the_final_check_ends():
    record = healthy().emit("session.idle").note(notes.CheckBegan("c", [], "make", "", True, True))
    record.now += 60
    run = record.note(notes.CheckEnded("c", 0, "")).run(alive=True)
    assert facts(run).elapsed(run.at + 500) == run.at - run.began
    fold.apply(run, updates.FinishingChanged(False, run.at + 5))
    assert facts(run).elapsed(run.at + 500) == run.at + 5 - run.began


def test_a_stop_outlasts_the_empty_turn_that_follows_a_held_call():
    record = diamond().emit("assistant.turn_start")
    call = record.begin("read_agent")
    record.emit("abort").emit("tool.execution_complete", toolCallId=call, success=True).emit("assistant.turn_end")
    record.emit("assistant.turn_start").emit("assistant.turn_end")
    assert record.run(alive=True).aborted
    assert not record.emit("assistant.turn_start").run(alive=True).aborted
