"""Every fleet, live, with those that need the user first."""

from collections.abc import AsyncIterator
from datetime import datetime

from fleet_tui.core.text import amount, one_line, plural
from fleet_tui.session.listing import Listing, Listings
from fleet_tui.ui.rows import Para, Row, fit
from fleet_tui.ui.screens.choice import Choice, Entry

NO_SESSIONS = "There are no sessions yet. Start one with `fleet-tui`, or with Copilot CLI."
_MARKS = {"running": ("●", "run"), "complete": ("✓", "ok"), "incomplete": ("■", "dim"), "": (" ", "")}


class Overview(Choice):
    ABOUT = (
        "Every session, also Copilot CLI's. Type to narrow the list. A fleet that you leave for another keeps running."
    )
    AGAIN_SECONDS = 1

    def __init__(self, title: str, listings: Listings, current: str = "") -> None:
        super().__init__(title, self._fleets, "Looking…", NO_SESSIONS)
        self._listings, self._current = listings, current

    async def _fleets(self) -> AsyncIterator[Entry]:
        for one in await self._listings():
            yield Entry(one.id, self._line(one), f"{one.id} {one.cwd}")

    def _line(self, one: Listing) -> Para:
        width = self.app.size.width
        room, folder = max(10, width // 6), one_line(one.cwd)
        folder = folder if len(folder) <= room else "…" + folder[1 - room :]
        glyph, tone = ("?", "warn bold") if one.needs_you else _MARKS.get(one.outcome, _MARKS[""])
        when = datetime.fromtimestamp(one.changed).strftime("%b %d %H:%M")
        columns: list[tuple[Row, int]] = [
            (((folder, "dim"),), room),
            (((one.progress.removesuffix(" done"), ""),), 7),
            (((one.state, tone),), 11),
            (((plural(one.problems, "problem") * bool(one.problems), "bad"),), 11),
            (((f"{amount(one.tokens)}" * bool(one.tokens), "dim"),), 5),
            *[(((when, "dim"),), 12)] * (width >= 110),
        ]
        tail = tuple(span for row, size in columns for span in fit(row, size + 1))
        title = (one_line(one.title or one.id, 200), "bold"), (" (this one)" * (one.id == self._current), "dim")
        return Para(title, ((f"{glyph} ", tone),), tail=tail)
