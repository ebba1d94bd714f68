"""One pane over the whole screen, with the keys that steer the run."""

from textual.widget import Widget

from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.parts.part import Target
from fleet_tui.ui.screens.parts.steering import STEERING_BINDINGS, steering_parts
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.widgets.suggestions import Suggestions


class Viewer(Page[None]):
    BINDINGS = STEERING_BINDINGS

    def __init__(self, fleet: FleetView, pane: Widget) -> None:
        super().__init__(FleetStatus(self.app, self, fleet), Suggestions(fleet))
        self.parts = steering_parts(Target(self, fleet))
        self.pane = pane

    def body(self) -> list[Widget]:
        return [self.pane]
