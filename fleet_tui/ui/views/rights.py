"""What the work may do once the plan is approved, and what it will ask for."""

from collections.abc import Collection

from fleet_tui.ui.keys import Keymap
from fleet_tui.ui.rows import Row, width_of

_ASKS = {"write": "edits", "shell": "commands", "url": "URLs"}


def line(allowed_ahead: Collection[str], allow_edits: bool, keymap: Keymap, width: int) -> Row:
    if "*" in allowed_ahead:
        return (("Everything is allowed: nothing will ask", "warn"),)
    allowed = {*allowed_ahead, *["write"] * allow_edits}
    partly = {pattern.partition("(")[0] for pattern in allowed}
    asks = ["other " * (kind in partly) + name for kind, name in _ASKS.items() if kind not in allowed]
    box = (f"{keymap.shown('allow_edits')} ", "run bold"), ("[x]" if allow_edits else "[ ]", "bold")
    forms = [
        (" allow edits in this folder, never in .git/", ", ".join([*asks, "MCP tools", "paths outside it"])),
        (" allow edits here, not .git/", ", ".join([*asks, "other paths"])),
        (" allow edits", ", ".join([*asks, "paths"])),
    ]
    rows = [(*box, (offer, "ok" * allow_edits), (f" · will ask: {rest}", "dim")) for offer, rest in forms]
    return next((row for row in rows if width_of(row) <= width - 6), rows[-1])
