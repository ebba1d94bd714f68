"""Folds the events of the session as a whole: its start, its mode and its end."""

from fleet_tui.core import checks, events
from fleet_tui.core.agents import Agent
from fleet_tui.core.fold.costs import closed_with
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.workers import drop_unread, end_worker, fall_silent
from fleet_tui.core.log import Entry
from fleet_tui.core.outages import outage_cause
from fleet_tui.core.pause import PastPause
from fleet_tui.core.state import Run


def begin(run: Run, action: str) -> None:
    """The work starts, or starts again, under one of the four actions."""
    if not (run.carrying_out and run.action):
        run.began = run.at
        run.edits = []
    run.action = action


def end_pause(run: Run) -> None:
    if run.pause:
        run.past_pauses.append(PastPause(run.pause.reason, run.paused_since, run.at))
    run.pause = None


def cut_off(run: Run) -> None:
    """Nothing runs any more, whatever was open."""
    running = [worker for worker in run.workers.values() if worker.state == "running"]
    if running or any(agent.in_turn for agent in run.agents):
        run.stopped_at = run.at
    for worker in running:
        _cut_off_worker(run, worker)
    if run.parent.in_turn:
        run.aborted = True
    for call in run.check_calls.values():  # A check runs in the name of a worker that may have ended long ago.
        fall_silent(run, run.agent(call.agent))
    fall_silent(run, run.parent)
    drop_unread(run, run.parent)
    end_pause(run)
    run.approval = None
    run.settled = True
    run.end_due = False
    run.finishing = False
    run.background = {}
    run.waiting_until = 0
    run.check_calls = {}
    run.draft = None
    if run.check and run.check.running:
        run.check = run.check._replace(running=False, cut_off=True)
    for check in run.checks.values():
        if check.review.call:
            check.review.call = ""
            check.review.pause = None
            check.review.findings = "It was cut off."
        if check.state in checks.UNDER_WAY:
            check.state = "cut off"


def _cut_off_worker(run: Run, worker: Agent) -> None:
    was_at_work = worker.in_turn or bool(worker.calls)
    if worker.error:
        end_worker(run, worker, "failed")
    elif worker.woken and not was_at_work:
        end_worker(run, worker, "completed")
    else:
        end_worker(run, worker, "interrupted")
    if not was_at_work:  # Many a finished worker just never closes.
        worker.ended = worker.heard


@folds(events.SessionStarted)
def _started(run: Run, agent: Agent, event: events.SessionStarted) -> None:
    run.id = run.id or event.session_id
    run.cwd = event.cwd or run.cwd
    run.runtime_version = event.version or run.runtime_version
    if event.type == "session.resume" and run.began and not (event.joined or run.closed):
        run.crashed = True
    run.joined = event.joined
    run.closed = False


@folds(events.SessionClosed)
def _closed(run: Run, agent: Agent, event: events.SessionClosed) -> None:
    if agent is run.parent:
        cut_off(run)
        closed_with(run, event)
        run.closed = True


@folds(events.SessionIdle)
def _idle(run: Run, agent: Agent, event: events.SessionIdle) -> None:
    if agent is run.parent:
        agent.in_turn = False
        run.settled = True
        run.approval = None
        run.stopped_at = run.at
        if run.aborted:  # A call can still start after the abort, and never ends.
            fall_silent(run, agent)


@folds(events.TitleChanged)
def _titled(run: Run, agent: Agent, event: events.TitleChanged) -> None:
    if agent is run.parent:
        run.title = event.title


@folds(events.ModeChanged)
def _mode_changed(run: Run, agent: Agent, event: events.ModeChanged) -> None:
    if agent is run.parent and event.mode:
        change_mode(run, event.mode)


def change_mode(run: Run, mode: str) -> None:
    if mode == "plan":
        if run.carrying_out and (run.action or run.workers):
            _close_the_goal(run)
        run.action = ""
        run.allows_edits = False
        run.allowed_programs = ()
    run.mode = mode


def _close_the_goal(run: Run) -> None:
    """Work has been done, and now something new is planned."""
    finished = tuple(todo for todo in run.plan.todos if run.plan.status(todo) == "done" or run.is_dropped(todo))
    run.history.sealed = max(run.history.edits, default=-1)
    next_edit = run.history.sealed + 1
    run.earlier_goals.append(run.goals[-1]._replace(todos=finished, edits=next_edit, ended_at=run.at))
    run.goal = ""
    run.plan_summary = ""
    run.revisions = []


@folds(events.Errored)
def _errored(run: Run, agent: Agent, event: events.Errored) -> None:
    agent.error = event.message or "an error with no message"
    agent.retries = 0
    agent.in_turn = False
    agent.log.add(Entry("error", agent.error, run.at))
    agent.gave_up_at = run.at
    agent.limit_message = event.message
    agent.is_stalled = False
    agent.outage = outage_cause(event.status, event.message)
    if event.remedy == "sign_in":
        run.sign_in_refused = True
    if agent.woken:
        end_worker(run, agent, "failed")


@folds(events.Aborted)
def _aborted(run: Run, agent: Agent, event: events.Aborted) -> None:
    if agent is run.parent:
        run.aborted = True
        run.aborted_at = run.at
        run.approval = None
        fall_silent(run, agent)
        agent.log.add(Entry("note", "stopped", run.at))
        drop_unread(run, agent)


@folds(events.AutopilotStopped)
def _autopilot_stopped(run: Run, agent: Agent, event: events.AutopilotStopped) -> None:
    if event.reason == "cap_reached" and not run.halt:  # At the credit limit, it also uses up its continuations.
        run.halt = "continuations"


@folds(events.TaskCompleted)
def _task_completed(run: Run, agent: Agent, event: events.TaskCompleted) -> None:
    if agent is run.parent:
        run.summary = event.summary
        if event.summary:
            agent.log.add(Entry("say", event.summary, run.at))
