"""The one place that shows how a fleet will run, and changes it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.widgets.menu import Menu

LABEL_WIDTH = 10


class Setting(NamedTuple):
    label: str
    value: str
    change: Callable[[], object]
    is_on: bool | None = None
    """It is None for a setting that is no switch."""
    why_fixed: str = ""


class Arrangement(Page[None], ModalScreen[None]):
    BINDINGS = [*bind("open", show="change"), *bind("toggle_file", "open"), *bind("arrangement", "back")]
    ABOUT = "How the fleet will run. None of it takes effect until you approve the plan."

    def __init__(self, fleet: FleetView, settings: Callable[[], list[Setting]]) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self._settings = settings
        self._menu = Menu("How the fleet will run", self.ABOUT, id="arrangement")

    def body(self) -> Iterable[Widget]:
        yield self._menu

    def follow_state(self) -> None:
        self._menu.show([_row(setting) for setting in self._settings()])

    def state_news(self) -> Sequence[Para]:
        return [para(self.app.keymap.fill_in("Nothing starts until you approve. {back} returns to the plan."), "dim")]

    def action_open(self) -> None:
        settings = self._settings()
        setting = settings[min(self._menu.cursor, len(settings) - 1)]
        if setting.why_fixed:
            self.app.say(setting.why_fixed, "bad")
        else:
            setting.change()


def _row(setting: Setting) -> Para:
    box = {True: "[x] ", False: "[ ] ", None: "    "}[setting.is_on]
    tone = "dim" if setting.why_fixed else ""
    lead = (setting.label.ljust(LABEL_WIDTH), "bold"), (box, "ok bold" if setting.is_on else "bold")
    return Para(((setting.value, tone),), lead)
