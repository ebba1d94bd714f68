"""A run is in exactly one phase. Whoever wants to know whether it is over asks this."""

from collections.abc import Collection
from typing import Literal

from fleet_tui.core.agents import Agent
from fleet_tui.core.state import Run

Phase = Literal["working", "paused", "finishing", "ended"]
"""A run is paused when it could go on, but waits out an outage, or all its agents wait for the user."""


def phase_of(run: Run, active: Collection[Agent], *, checking: bool) -> Phase:
    """Return the phase, given the workers that run and whether any todo's check is under way."""
    if not run.alive:
        return "ended"
    if run.pause:
        return "paused"
    if agents_are_at_work(run, active):
        return "paused" if _all_wait_for_the_user(run, active) else "working"
    if run.finishing or (run.end_due and not checking):
        return "finishing"
    return "working" if checking else "ended"


def is_about_to_be_finished(run: Run, phase: Phase) -> bool:
    """Say whether the work has ended, and nothing that follows it has begun."""
    return phase == "finishing" and not run.finishing


def agents_are_at_work(run: Run, active: Collection[Agent]) -> bool:
    return run.parent.in_turn or not run.settled or bool(active)


def _all_wait_for_the_user(run: Run, active: Collection[Agent]) -> bool:
    if run.approval is not None:
        return not active
    if not run.requests:
        return False
    asking = {request.agent for request in run.requests.values()}
    if not active:
        return run.parent.id in asking
    parent_only_waits = not run.parent.in_turn or bool(run.parent.calls)
    return parent_only_waits and all(worker.id in asking for worker in active)
