"""The app that lists sessions, for `watch` and `resume` without an id."""

from collections.abc import AsyncIterator
from datetime import datetime

from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line
from fleet_tui.session.listing import Listing
from fleet_tui.ui.guided import GuidedApp
from fleet_tui.ui.look import Look
from fleet_tui.ui.rows import Para, fit
from fleet_tui.ui.screens.choice import Choice, Entry

NO_SESSIONS = "There are no sessions yet. Start one with `fleet-tui`, or with Copilot CLI."


class SessionList(GuidedApp):
    def __init__(self, verb: str, listings: AsyncIterator[Listing], look: Look) -> None:
        super().__init__(look)
        self._verb, self._listings = verb, listings

    def on_mount(self) -> None:
        self.push_screen(Choice(f"{self._verb} which session?", self._entries(), "Looking…", NO_SESSIONS), self.exit)

    async def _entries(self) -> AsyncIterator[Entry]:
        try:
            async for one in self._listings:
                yield Entry(one.id, self._line(one), f"{one.id} {one.cwd}")
        except Failure as failure:
            self.fail(failure)

    def _line(self, one: Listing) -> Para:
        room = max(14, self.size.width // 4)
        folder = one_line(one.cwd)
        folder = folder if len(folder) <= room else "…" + folder[1 - room :]
        when = (datetime.fromtimestamp(one.changed).strftime("%b %d %H:%M  "), "dim")
        state = ("● live", "ok") if one.live else (" " * 6, "")
        tail = (*fit(((folder, "dim"),), room), (f" {one.progress:>11} ", ""), state)
        return Para(((one_line(one.title or one.id, 200), "bold"),), (when,), tail=tail)
