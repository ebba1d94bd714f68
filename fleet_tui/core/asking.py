"""Says what a fleet would still have to ask the user for."""

from collections.abc import Collection

from fleet_tui.core.state import Run
from fleet_tui.core.text import listing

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
    allowed = {*allowed_ahead, *run.rights.saved, *run.allowed_for_the_session}
    if "*" in allowed:
        return "Everything is allowed, so only a question or a budget could keep it waiting for you."
    if run.allows_edits:
        allowed.add("write")
    allowed.update(f"shell({program})" for program in run.allowed_programs)
    asking = [*kinds_that_ask(allowed), "MCP tools", "paths outside its folder"]
    return f"It would still wait for you to allow {listing(asking, 5)}."
