"""Says what a fleet would still have to ask the user for, and what their answer stands for."""

from collections.abc import Collection, Iterable

from fleet_tui.core.agents import Request
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, plural

_KINDS = {"write": "edits", "shell": "commands", "url": "URLs"}


def kinds_that_ask(allowed: Collection[str]) -> list[str]:
    """Name the kinds of request that the patterns do not wholly allow."""
    partly_allowed = {pattern.partition("(")[0] for pattern in allowed}
    names = []
    for kind, name in _KINDS.items():
        if kind not in allowed:
            names.append(f"other {name}" if kind in partly_allowed else name)
    return names


def before_leaving(run: Run, allowed_ahead: Collection[str]) -> str:
    """Return a sentence for the user who is about to leave the fleet alone."""
    if run.pause and run.pause.waits_for_the_user:
        return f"It is paused ({run.pause.reason}), and stays so until you come back."
    if run.requests:
        return f"It already waits for your answer to {plural(len(run.requests), 'request')}."
    allowed = {*allowed_ahead, *run.rights.saved, *run.allowed_for_the_session}
    if "*" in allowed:
        return "Everything is allowed, so only a question or a budget could keep it waiting for you."
    if run.allows_edits:
        allowed.add("write")
    allowed.update(f"shell({program})" for program in run.allowed_programs)
    asking = [*kinds_that_ask(allowed), "MCP tools", "paths outside its folder"]
    return f"It would still wait for you to allow {listing(asking, 5)}."


def programs_to_offer(run: Run, allowed_ahead: Collection[str]) -> tuple[str, ...]:
    """Return the programs of the plan's checks that the patterns do not allow yet."""
    if "*" in allowed_ahead or "shell" in allowed_ahead:
        return ()
    programs = facts(run).programs_of_the_checks
    return tuple(one for one in programs if not {f"shell({one})", f"shell({one}:*)"} & set(allowed_ahead))


def covered_with(request: Request, waiting: Iterable[Request]) -> list[Request]:
    """Return the other requests that are allowed when this one is allowed for the session.

    The runtime applies a new rule only to requests still to come, not to those that wait under it already.
    """
    same_rule = [other for other in waiting if other.session_rule == request.session_rule]
    return [other for other in same_rule if other.id != request.id and not other.warning]


def answer_to(request: Request, typed: str) -> str:
    """Return the answer that the typed text stands for. A choice can be given by its number."""
    if typed in request.choices:
        return typed
    for number, choice in enumerate(request.choices, 1):
        if typed == str(number):
            return choice
    if not request.freeform:
        raise Failure(f"This question takes one of its choices: a number from 1 to {len(request.choices)}.")
    return typed
