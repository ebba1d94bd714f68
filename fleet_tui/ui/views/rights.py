"""What the work may do once the plan is approved, and what it will ask for."""

from collections.abc import Collection
from typing import NamedTuple

from fleet_tui.core.asking import kinds_that_ask
from fleet_tui.core.text import exactly, listing
from fleet_tui.ui.keys import Keymap
from fleet_tui.ui.rows import Row, joined, phrase, width_of

MOST_PROGRAMS = 6
MOST_DENIED = 2
_WORDINGS = [
    ("allow edits in this folder, never in .git/", "MCP tools, paths outside it"),
    ("allow edits here, not .git/", "other paths"),
    ("allow edits", "paths"),
]
"""Each is the box's label and what always asks. The longest wording comes first."""


class Offer(NamedTuple):
    """The dialog offers to allow these, and the user has ticked some."""

    edits: bool
    programs: tuple[str, ...]
    allows_programs: bool


def allowed_with(allowed_ahead: Collection[str], offer: Offer) -> set[str]:
    allowed = set(allowed_ahead)
    if offer.edits:
        allowed.add("write")
    if offer.allows_programs:
        allowed.update(f"shell({program})" for program in offer.programs)
    return allowed


def is_allowed_ahead(kind: str, allowed_ahead: Collection[str]) -> bool:
    return "*" in allowed_ahead or kind in allowed_ahead


def line(allowed_ahead: Collection[str], denied: Collection[str], offer: Offer, keymap: Keymap, width: int) -> Row:
    """Return the boxes that allow edits and programs, and what will still ask, in the longest wording that fits."""
    denials = phrase(f"denied: {exactly(listing(denied, MOST_DENIED))}", "warn") if denied else ()
    if "*" in allowed_ahead:
        everything = "All else" if denied else "Everything"
        return joined([denials, phrase(f"{everything} is allowed: nothing will ask", "warn")])
    allowed = allowed_with(allowed_ahead, offer)
    programs: Row = ()
    if offer.programs:
        names = exactly(listing(offer.programs, MOST_PROGRAMS))
        programs = _box(keymap.shown("allow_programs"), f"allow {names}", is_ticked=offer.allows_programs)
    for label, always_asking in _WORDINGS:
        asking = ", ".join([*kinds_that_ask(allowed), always_asking])
        edits = _box(keymap.shown("allow_edits"), label, is_ticked=offer.edits)
        if "write" in allowed_ahead:
            edits = phrase("edits are allowed", "ok")
        row = joined([denials, edits, programs, phrase(f"will ask: {asking}", "dim")])
        if width_of(row) <= width - 6:
            break
    return row


def _box(key: str, label: str, *, is_ticked: bool) -> Row:
    return (f"{key} ", "run bold"), ("[x]" if is_ticked else "[ ]", "bold"), (f" {label}", "ok" if is_ticked else "")
