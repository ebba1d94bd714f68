"""The app that only lists sessions, for `watch`, `resume` and `report` without an id."""

from fleet_tui.session.listing import Listings
from fleet_tui.ui.guided import GuidedApp
from fleet_tui.ui.look import Look
from fleet_tui.ui.screens.overview import Overview


class SessionList(GuidedApp):
    def __init__(self, verb: str, listings: Listings, look: Look) -> None:
        super().__init__(look)
        self._verb, self._listings = verb, listings

    def on_mount(self) -> None:
        self.push_screen(Overview(f"{self._verb} which session?", self._listings), self.exit)
