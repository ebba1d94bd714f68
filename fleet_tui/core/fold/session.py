"""The session as a whole: its start, its mode, its todos and its end."""

from fleet_tui.core import events
from fleet_tui.core.fold.costs import closed_with
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.workers import drop_unread, end_worker, fall_silent
from fleet_tui.core.log import Entry
from fleet_tui.core.outages import outage_cause
from fleet_tui.core.state import Agent, Run, WorkerState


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
        run.check = run.check._replace(running=False, cut_off=True)
    run.approval, run.settled, run.end_due, run.finishing = None, True, False, False
    run.background, run.waiting_until, run.check_calls = {}, 0, {}
    for check in run.checks.values():
        check.state = "cut off" if check.state in ("checking", "not passed") else check.state


@folds(events.SessionStarted)
def _started(run: Run, agent: Agent, event: events.SessionStarted) -> None:
    run.id, run.cwd = run.id or event.session_id, event.cwd or run.cwd
    run.crashed |= event.type == "session.resume" and bool(run.began) and not (event.joined or run.closed)
    run.joined, run.closed = event.joined, False
    run.runtime_version = event.version or run.runtime_version


@folds(events.SessionClosed)
def _closed(run: Run, agent: Agent, event: events.SessionClosed) -> None:
    if agent is run.parent:
        cut_off(run)
        closed_with(run, event)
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


@folds(events.Errored)
def _errored(run: Run, agent: Agent, event: events.Errored) -> None:
    agent.error = event.message or "an error with no message"
    agent.retries, agent.in_turn = 0, False
    agent.log.add(Entry("error", agent.error, run.at))
    agent.outage = outage_cause(event.status, event.message)
    if event.remedy == "sign_in":
        run.sign_in_refused = True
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
        if event.summary:
            agent.log.add(Entry("say", event.summary, run.at))
