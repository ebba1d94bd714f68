"""An app with the help, the command palette and the choice of theme."""

from collections.abc import Callable
from functools import partial

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.rows import Row
from fleet_tui.ui.screens.help import Help
from fleet_tui.ui.themes import THEMES


class GuidedApp(BaseApp):
    def destinations(self) -> list[tuple[Row, str, Callable[[], None]]]:
        """The todos for the palette: each one's row, its id, and how to go there."""
        return []

    def action_help(self) -> None:
        if not isinstance(self.screen, Help):
            self.push_screen(Help(self.screen))

    def action_palette(self) -> None:
        from fleet_tui.ui.screens.palette import Offer, Palette, actions  # not needed for the first screen

        places = [Offer((("todo      ", "accent"), *row), go, name) for row, name, go in self.destinations()]
        self.push_screen(Palette(self, actions(self) + places, "Search for a command or a todo…"))

    def action_theme(self) -> None:
        from fleet_tui.ui.screens.palette import Offer, Palette

        offers = [Offer(((name, ""),), partial(self.use_theme, name), name) for name in THEMES]
        self.push_screen(Palette(self, offers, "A theme for this session…"))
