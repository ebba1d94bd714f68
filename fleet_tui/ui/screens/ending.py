"""The summary, with the screen to itself."""

from functools import partial

from fleet_tui.core.state import Agent
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.steering import Viewer
from fleet_tui.ui.views.code import code_lines
from fleet_tui.ui.widgets.inspector import Summary


class Ending(Viewer):
    BINDINGS = [*bind("problems run_diff", "app.", show=True), *bind("commit message plan_again", show=True)]

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet, Summary(fleet))

    def start(self) -> None:
        super().start()
        if files := self.run.history.totals:  # the changes are read next, and a first highlighting takes long
            self.set_timer(0.2, partial(code_lines, "x", min(files).rpartition(".")[2].lower()))

    def addressee(self) -> Agent:
        return self.run.parent
