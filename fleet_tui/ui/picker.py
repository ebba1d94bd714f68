"""The app that lists sessions, for `watch` and `resume` without an id."""

from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial

from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line
from fleet_tui.session.listing import Listing
from fleet_tui.ui.look import Look
from fleet_tui.ui.rows import Para, fit
from fleet_tui.ui.screens.simple import Item, Picking
from fleet_tui.ui.shell import Shell


class Sessions(Picking):
    async def leave(self) -> None:
        self.app.exit()

    async def take(self, item: Item) -> None:
        item.action()


class Picker(Shell):
    def __init__(self, verb: str, listings: AsyncIterator[Listing], look: Look) -> None:
        super().__init__(look)
        self._listings = listings
        self._sessions = Sessions(f"{verb} which session?", [], "Looking for sessions…")

    async def on_mount(self) -> None:
        await self.push_screen(self._sessions)
        self.run_worker(self._load())

    async def _load(self) -> None:
        try:
            async for one in self._listings:
                self._sessions.items.append(Item(self._line(one), partial(self.exit, one.id), f"{one.id} {one.cwd}"))
                self.wake()
        except Failure as failure:
            self._handle_exception(failure)
        self._sessions.empty = "There are no sessions yet. Start one with `fleet-tui`, or with Copilot CLI."
        self.wake()

    def _line(self, one: Listing) -> Para:
        room = max(14, self.size.width // 4)
        folder = one_line(one.cwd)
        folder = folder if len(folder) <= room else "…" + folder[1 - room :]
        when = (datetime.fromtimestamp(one.changed).strftime("%b %d %H:%M  "), "dim")
        state = ("● live", "ok") if one.live else (" " * 6, "")
        tail = (*fit(((folder, "dim"),), room), (f" {one.progress:>11} ", ""), state)
        return Para(((one_line(one.title or one.id, 200), "bold"),), (when,), tail=tail)
