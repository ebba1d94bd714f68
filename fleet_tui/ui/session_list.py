"""The app that only lists sessions, for `watch`, `resume` and `report` without an id."""

from fleet_tui.session.listing import Listings
from fleet_tui.ui import common_dialogs
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.look import Look
from fleet_tui.ui.screens.overview import overview


class SessionList(BaseApp):
    def __init__(self, verb: str, listings: Listings, look: Look) -> None:
        super().__init__(look)
        self._verb = verb
        self._listings = listings

    def on_mount(self) -> None:
        self.push_screen(overview(self, f"{self._verb} which session?", self._listings), self.exit)

    def action_help(self) -> None:
        common_dialogs.open_help(self)

    def action_palette(self) -> None:
        common_dialogs.open_palette(self)

    def action_theme(self) -> None:
        common_dialogs.open_themes(self)
