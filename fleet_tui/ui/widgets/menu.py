"""A short list to choose from."""

from collections.abc import Sequence

from textual import events, getters
from textual.widgets import OptionList

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, Row, wrap


class Menu(OptionList, inherit_bindings=False):
    """A click only moves its cursor: what is chosen here may approve something."""

    app = getters.app(BaseApp)
    BINDINGS = [
        *bind("down", "cursor_down", show="move"),
        *bind("up", "cursor_up"),
        *bind("top", "first"),
        *bind("bottom", "last"),
        *bind("page_up page_down"),
    ]

    def __init__(self, title: str, about: str = "", *, id: str) -> None:
        super().__init__(id=id)
        self.title, self.ABOUT = title, about
        self._shown: object = None
        self._noted: object = None

    @property
    def cursor(self) -> int:
        return self.highlighted or 0

    def show(self, entries: Sequence[Para], cursor: int | None = None) -> None:
        """The cursor and the focus are marked too, so that they show without colour."""
        cursor = max(0, min(self.cursor if cursor is None else cursor, len(entries) - 1))
        tones, active = self.app.tones, self.screen.focused is self
        width = max(8, self.scrollable_content_region.width or self.app.size.width - 4)
        if (wanted := (entries, cursor, width, active, tones, self.title)) != self._shown:
            self._shown, mark = wanted, ("▸ ", "run bold" if active else "dim")
            marked = (one._replace(lead=(mark if n == cursor else ("  ", ""),)) for n, one in enumerate(entries))
            self.set_options(tones.text(wrap(one, width)) for one in marked)
            self.border_title = tones.text([(("▸ " * active, "run"), (self.title, "bold"))])
        self.highlighted = cursor if entries else None

    def note(self, row: Row) -> None:
        """In the bottom border."""
        if (row, self.app.tones) != self._noted:
            self._noted, self.border_subtitle = (row, self.app.tones), self.app.tones.text([row])

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        self.highlighted = event.style.meta.get("option", self.highlighted)
        self.app.paint()

    def action_cursor_up(self) -> None:
        self.highlighted = max(0, self.cursor - 1)

    def action_cursor_down(self) -> None:
        self.highlighted = min(self.option_count - 1, self.cursor + 1)
