"""What the work may do once the plan is approved, and what it will ask for."""

from collections.abc import Collection

from fleet_tui.ui.keys import Keymap
from fleet_tui.ui.rows import Row, phrase, width_of

_KINDS = {"write": "edits", "shell": "commands", "url": "URLs"}
_WORDINGS = [
    ("allow edits in this folder, never in .git/", "MCP tools, paths outside it"),
    ("allow edits here, not .git/", "other paths"),
    ("allow edits", "paths"),
]
"""Each is the box's label and what always asks. The longest wording comes first."""


def line(allowed_ahead: Collection[str], allow_edits: bool, keymap: Keymap, width: int) -> Row:
    """Return the box that allows edits, and what will still ask, in the longest wording that fits."""
    if "*" in allowed_ahead:
        return phrase("Everything is allowed: nothing will ask", "warn")
    allowed = set(allowed_ahead)
    if allow_edits:
        allowed.add("write")
    key = (f"{keymap.shown('allow_edits')} ", "run bold")
    box = ("[x]" if allow_edits else "[ ]", "bold")
    label_tone = "ok" if allow_edits else ""
    for label, always_asking in _WORDINGS:
        asking = ", ".join([*_still_asking(allowed), always_asking])
        row = key, box, (f" {label}", label_tone), (f" · will ask: {asking}", "dim")
        if width_of(row) <= width - 6:
            break
    return row


def _still_asking(allowed: set[str]) -> list[str]:
    """Name the kinds of request that the patterns do not wholly allow."""
    partly_allowed = {pattern.partition("(")[0] for pattern in allowed}
    names = []
    for kind, name in _KINDS.items():
        if kind not in allowed:
            names.append(f"other {name}" if kind in partly_allowed else name)
    return names
