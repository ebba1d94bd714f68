"""Events in, state out. Live, watched and replayed sessions all go through `apply`."""

from typing import cast

from fleet_tui.core.events import Event, SessionStarted
from fleet_tui.core.fold import calls, requests, session, talk, workers
from fleet_tui.core.fold.registry import HANDLERS, STREAMED
from fleet_tui.core.fold.session import begin, cut_off, set_plan, tell
from fleet_tui.core.state import Run

__all__ = ["apply", "begin", "calls", "cut_off", "requests", "session", "set_plan", "talk", "tell", "workers"]


def apply(run: Run, event: Event) -> None:
    kind = type(event)
    handler = HANDLERS.get(kind)
    if handler is None:
        return
    if kind is SessionStarted and not cast(SessionStarted, event).joined:
        cut_off(run)  # before the clock moves: what a crash left open ended with the crash, not with the resume
    run.advance(event.seconds())
    agent = run.parent
    if event.parent_call or event.agent_id:
        known = run.by_runtime_id.get(event.agent_id or "") or run.workers.get(event.parent_call or "")
        # A worker whose start was lost must not pass for the parent: its error or its idling would end the run.
        agent = known or workers.adopt(run, event)
    agent.heard = run.at
    handler(run, agent, event)
    if kind not in STREAMED:
        run.version += 1
