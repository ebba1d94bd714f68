"""What the widgets and screens of a run share."""

from typing import TYPE_CHECKING, cast

from textual.dom import DOMNode

from fleet_tui.core.state import Run
from fleet_tui.ui.desk import Desk

if TYPE_CHECKING:
    from fleet_tui.ui.app import FleetApp


class Bound:
    """Looks the run up each time, because scrubbing and a replaced file swap it."""

    @property
    def fleet(self) -> "FleetApp":
        return cast("FleetApp", cast(DOMNode, self).app)

    @property
    def run(self) -> Run:
        return self.fleet.source.run

    @property
    def desk(self) -> Desk:
        return self.fleet.desk
