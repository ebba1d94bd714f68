"""The session as a whole: its start, its mode, its todos and its end."""

import re

from fleet_tui.core import events
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.workers import drop_unread, end_worker, fall_silent
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Check, FileChange, Run, WorkerState

CHECK_TOPIC = "fleet_tui_check"
CHANGES_TOPIC = "fleet_tui_changes"
"""Notes that the live source leaves in the session's record, so that its folder gives the same summary."""

_CHANGE = re.compile(r"^(.+) \+(\d{1,9}) -(\d{1,9})$", re.MULTILINE)


def begin(run: Run, action: str) -> None:
    """The work starts, or starts again, under one of the four actions."""
    if not (run.carrying_out and run.action):
        run.began, run.edits = run.at, []
    run.action = action


def cut_off(run: Run) -> None:
    """Nothing runs any more, whatever was open."""
    if any(agent.in_turn or (agent.id and agent.state == "running") for agent in run.agents):
        run.stopped_at = run.at
    for worker in run.workers.values():
        if worker.state == "running":
            at_work = worker.in_turn or bool(worker.calls)
            state: WorkerState = "completed" if worker.woken and not at_work else "interrupted"
            end_worker(run, worker, "failed" if worker.error else state)
            worker.ended = worker.ended if at_work else worker.heard  # many a finished worker just never closes
    run.aborted = run.aborted or run.parent.in_turn
    fall_silent(run, run.parent)
    drop_unread(run, run.parent)
    if run.check and run.check.running:
        run.check = run.check._replace(running=False)
    run.approval, run.settled, run.finishing = None, True, False


@folds(events.SessionStarted)
def _started(run: Run, agent: Agent, event: events.SessionStarted) -> None:
    run.id, run.cwd = run.id or event.session_id, event.cwd or run.cwd
    run.crashed |= event.type == "session.resume" and bool(run.began) and not (event.joined or run.closed)
    run.joined, run.closed = event.joined, False


@folds(events.SessionClosed)
def _closed(run: Run, agent: Agent, event: events.SessionClosed) -> None:
    if agent is run.parent:
        cut_off(run)
        run.closed = True


@folds(events.SessionIdle)
def _idle(run: Run, agent: Agent, event: events.SessionIdle) -> None:
    if agent is run.parent:
        agent.in_turn, run.settled, run.approval, run.stopped_at = False, True, None, run.at
        if run.aborted:  # a call can still start after the abort, and never ends
            fall_silent(run, agent)


@folds(events.TitleChanged)
def _titled(run: Run, agent: Agent, event: events.TitleChanged) -> None:
    if agent is run.parent:
        run.title = event.title


@folds(events.ModeChanged)
def _mode_changed(run: Run, agent: Agent, event: events.ModeChanged) -> None:
    if agent is run.parent and event.mode:
        run.mode = event.mode
        if event.mode == "plan":
            run.action, run.allows_edits = "", False


@folds(events.Notice)
def _noticed(run: Run, agent: Agent, event: events.Notice) -> None:
    if event.topic == CHECK_TOPIC:
        run.check = Check(event.message)
    elif event.topic == CHANGES_TOPIC:
        diffs = {change.path: change.diff for change in run.changes or ()}
        found = _CHANGE.findall(event.message)
        run.changes = [FileChange(path, int(plus), int(minus), diffs.get(path, "")) for path, plus, minus in found]
    elif event.topic != "file_created" and event.message:
        if event.topic == "session_limits" and "reached" in event.message:
            run.halt = "credits"
        agent.log.add(Entry("note", event.message, run.at))


@folds(events.Errored)
def _errored(run: Run, agent: Agent, event: events.Errored) -> None:
    agent.error = event.message or "an error with no message"
    agent.retries, agent.in_turn = 0, False
    agent.log.add(Entry("error", agent.error, run.at))
    if agent.woken:
        end_worker(run, agent, "failed")


@folds(events.Aborted)
def _aborted(run: Run, agent: Agent, event: events.Aborted) -> None:
    if agent is run.parent:
        run.aborted, run.approval = True, None
        fall_silent(run, agent)
        agent.log.add(Entry("note", "stopped", run.at))
        drop_unread(run, agent)


@folds(events.AutopilotStopped)
def _autopilot_stopped(run: Run, agent: Agent, event: events.AutopilotStopped) -> None:
    if event.reason == "cap_reached":
        run.halt = run.halt or "continuations"  # at the credit limit, autopilot also uses up its continuations


@folds(events.TaskCompleted)
def _task_completed(run: Run, agent: Agent, event: events.TaskCompleted) -> None:
    if agent is run.parent:
        run.summary = event.summary
