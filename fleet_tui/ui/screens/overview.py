"""The overview of every fleet, kept up to date, with those that need the user first."""

from collections.abc import AsyncIterator
from datetime import datetime

from fleet_tui.core.text import amount, one_line, plural
from fleet_tui.session.listing import Listing, Listings
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.rows import Para, Row, fit
from fleet_tui.ui.screens.choice import Choice, Entry
from fleet_tui.ui.screens.page import WIDE

ABOUT = "Every session, also Copilot CLI's. Type to narrow the list. A fleet that you leave for another keeps running."
NO_SESSIONS = "There are no sessions yet. Start one with `fleet-tui`, or with Copilot CLI."
_MARKS = {"running": ("●", "run"), "complete": ("✓", "ok"), "incomplete": ("■", "dim")}


def overview(app: BaseApp, title: str, listings: Listings, current: str = "") -> Choice:
    """Return the screen that lists the sessions. Its result is the id of the chosen one."""

    async def entries() -> AsyncIterator[Entry]:
        for listing in await listings():
            row = _row(listing, app.size.width, is_current=listing.id == current)
            yield Entry(listing.id, row, f"{listing.id} {listing.cwd}")

    return Choice(title, entries, waiting="Looking…", empty=NO_SESSIONS, about=ABOUT, reload_seconds=1)


def _row(listing: Listing, width: int, *, is_current: bool) -> Para:
    glyph, tone = _mark(listing)
    problems = plural(listing.problems, "problem") if listing.problems else ""
    tokens = amount(listing.tokens) if listing.tokens else ""
    columns = [
        *_folder_column(listing.cwd, max(10, width // 6)),
        *_column(listing.progress.removesuffix(" done"), "", 7),
        *_column(listing.state, tone, 11),
        *_column(problems, "bad", 11),
        *_column(tokens, "dim", 5),
    ]
    if width >= WIDE:
        changed = datetime.fromtimestamp(listing.changed).strftime("%b %d %H:%M")
        columns += _column(changed, "dim", 12)
    title = one_line(listing.title or listing.id, 200)
    remark = " (this one)" if is_current else ""
    return Para(((title, "bold"), (remark, "dim")), ((f"{glyph} ", tone),), tail=tuple(columns))


def _mark(listing: Listing) -> tuple[str, str]:
    """Return the glyph that stands before a session, and its tone."""
    if listing.needs_you:
        return "?", "warn bold"
    return _MARKS.get(listing.outcome, (" ", ""))


def _folder_column(cwd: str, width: int) -> Row:
    folder = one_line(cwd)
    if len(folder) > width:
        folder = "…" + folder[1 - width :]
    return _column(folder, "dim", width)


def _column(text: str, tone: str, width: int) -> Row:
    """Return a cell of this width, with the gap after it."""
    return fit(((text, tone),), width + 1)
