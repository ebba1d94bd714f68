"""The summary, with the screen to itself."""

from fleet_tui.core.state import Agent
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.steering import Viewer
from fleet_tui.ui.widgets.inspector import Summary


class Ending(Viewer):
    BINDINGS = [*bind("problems run_diff", "app.", show=True), *bind("message plan_again", show=True)]

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet, Summary(fleet))

    def addressee(self) -> Agent:
        return self.run.parent
