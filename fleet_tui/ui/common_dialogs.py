"""Opens the dialogs that both apps offer: the help, the command palette and the choice of theme."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.rows import Row
from fleet_tui.ui.screens.help import Help
from fleet_tui.ui.themes import THEMES


class TodoLink(NamedTuple):
    """A todo that the palette can go to."""

    todo: str
    row: Row
    go_there: Callable[[], None]


def open_help(app: BaseApp) -> None:
    if not isinstance(app.screen, Help):
        app.push_screen(Help(app.screen))


def open_palette(app: BaseApp, todos: Iterable[TodoLink] = ()) -> None:
    from fleet_tui.ui.screens.palette import Offer, Palette, action_offers  # The first screen does not need it.

    offers = action_offers(app)
    for link in todos:
        offers.append(Offer((("todo      ", "accent"), *link.row), link.go_there, link.todo))
    app.push_screen(Palette(app, offers, "Search for a command or a todo…"))


def open_themes(app: BaseApp) -> None:
    from fleet_tui.ui.screens.palette import Offer, Palette  # The first screen does not need it.

    offers = [Offer(((name, ""),), partial(app.use_theme, name), name) for name in THEMES]
    app.push_screen(Palette(app, offers, "A theme for this session…"))
