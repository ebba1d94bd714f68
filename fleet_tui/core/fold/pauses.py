"""Folds the notes on pauses, on agents that get nowhere, and on the user's absence."""

from fleet_tui.core import notes
from fleet_tui.core.fold.notes import take
from fleet_tui.core.fold.session import end_pause
from fleet_tui.core.log import Entry
from fleet_tui.core.pause import Pause
from fleet_tui.core.state import Run

LAST_MOMENT = 1e11


@take.register
def _paused(note: notes.Paused, run: Run) -> None:
    if not note.reason:
        if run.pause and not (run.aborted or run.halt):
            run.parent.log.add(Entry("note", "the pause is over", run.at))
        end_pause(run)
        return
    if run.pause is None:
        run.paused_since = run.at
    if run.pause is None or run.pause.reason != note.reason:
        run.parent.log.add(Entry("note", f"paused: {note.reason}", run.at))
    run.pause = Pause(note.reason, _moment(note.until), note.is_long)


@take.register
def _review_paused(note: notes.ReviewPaused, run: Run) -> None:
    check = run.checks.get(note.todo)
    if check is None or check.review.call != note.call:
        return
    if note.reason and check.review.pause is None:
        run.agent(check.agent).log.add(Entry("note", f"the reviewer is paused: {note.reason}", run.at))
    check.review.pause = Pause(note.reason, _moment(note.until), note.is_long) if note.reason else None


def _moment(until: float) -> float:
    return until if 0 < until < LAST_MOMENT else 0


@take.register
def _restarted(note: notes.WorkersRestarted, run: Run) -> None:
    for worker in note.workers:
        if worker in run.workers:
            run.workers[worker].is_replaced = True


@take.register
def _halted(note: notes.Halted, run: Run) -> None:
    run.halt = note.cause
    run.halt_reason = note.reason


@take.register
def _stalled(note: notes.CallStalled, run: Run) -> None:
    agent = run.agent(note.agent)
    agent.is_stalled = True
    agent.log.add(Entry("note", "its model call has stalled", run.at))


@take.register
def _looping(note: notes.StoppedInALoop, run: Run) -> None:
    run.agent(note.agent).loop = note.what


@take.register
def _presence(note: notes.Presence, run: Run) -> None:
    if not note.is_away:
        run.unseen_since = 0
    elif not run.unseen_since:
        run.unseen_since = run.at
