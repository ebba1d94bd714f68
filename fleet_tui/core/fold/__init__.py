"""Applies events to the state. Nothing but `apply` changes a run, whether it is live, watched or replayed."""

from typing import cast

import fleet_tui.core.fold.calls
import fleet_tui.core.fold.checks
import fleet_tui.core.fold.edits
import fleet_tui.core.fold.pauses
import fleet_tui.core.fold.requests
import fleet_tui.core.fold.talk
import fleet_tui.core.fold.team
import fleet_tui.core.fold.updates
import fleet_tui.core.fold.worktrees  # noqa: F401 - each of these registers its handlers
from fleet_tui.core.events import Event, SessionStarted
from fleet_tui.core.fold.registry import HANDLERS, STREAMED, UPDATERS
from fleet_tui.core.fold.session import cut_off
from fleet_tui.core.fold.workers import adopt
from fleet_tui.core.state import TICK, Run
from fleet_tui.core.updates import Update


def apply(run: Run, event: Event | Update) -> None:
    kind = type(event)
    if isinstance(event, Update):
        UPDATERS[kind](run, event)
        run.version += 1
        return
    handler = HANDLERS.get(kind)
    if handler is None:
        return
    if kind is SessionStarted and not cast(SessionStarted, event).joined:
        # This comes before the clock moves: what a crash left open ended with the crash, not with the resume.
        cut_off(run)

    # This is `run.advance`, without the cost of a call.
    at = event.seconds()
    run.at = at if at > run.at else run.at + TICK

    agent = run.parent
    if event.parent_call or event.agent_id:
        worker = run.by_runtime_id.get(event.agent_id or "")
        if worker is None:
            worker = run.workers.get(event.parent_call or "")
        if worker is None:
            # A worker whose start was lost must not pass for the parent: its error or its idling would end the run.
            worker = adopt(run, event)
        agent = worker
    agent.heard = run.at
    handler(run, agent, event)
    if kind not in STREAMED:
        run.version += 1
