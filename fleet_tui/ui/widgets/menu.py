"""A short list to choose from."""

from collections.abc import Sequence

from textual import events, getters
from textual.widgets import OptionList

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, Row, wrap


class Menu(OptionList, inherit_bindings=False):
    """A click only moves the cursor, because what is chosen here may approve something."""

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
        self.title = title
        self.ABOUT = about
        self._shown: object = None
        self._noted: object = None

    @property
    def cursor(self) -> int:
        return self.highlighted or 0

    def show(self, entries: Sequence[Para], cursor: int | None = None) -> None:
        """Show the entries. The cursor and the focus get a sign too, so that they show without colour."""
        if cursor is None:
            cursor = self.cursor
        cursor = max(0, min(cursor, len(entries) - 1))
        active = self.screen.focused is self
        width = max(8, self.scrollable_content_region.width or self.app.size.width - 4)
        wanted = entries, cursor, width, active, self.app.tones, self.title
        if wanted != self._shown:
            self._shown = wanted
            self._show_entries(entries, cursor, width, active)
            self._show_title(active)
        self.highlighted = cursor if entries else None

    def _show_entries(self, entries: Sequence[Para], cursor: int, width: int, active: bool) -> None:
        cursor_sign = ("▸ ", "run bold" if active else "dim")
        options = []
        for number, entry in enumerate(entries):
            sign = cursor_sign if number == cursor else ("  ", "")
            rows = wrap(entry._replace(lead=(sign, *entry.lead)), width)
            options.append(self.app.tones.text(rows))
        self.set_options(options)

    def _show_title(self, active: bool) -> None:
        sign = "▸ " if active else ""
        self.border_title = self.app.tones.text([((sign, "run"), (self.title, "bold"))])

    def note(self, row: Row) -> None:
        """Show a row in the bottom border."""
        tones = self.app.tones
        if (row, tones) != self._noted:
            self._noted = row, tones
            self.border_subtitle = tones.text([row])

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        self.highlighted = event.style.meta.get("option", self.highlighted)
        self.app.paint()

    def action_cursor_up(self) -> None:
        self.highlighted = max(0, self.cursor - 1)

    def action_cursor_down(self) -> None:
        self.highlighted = min(self.option_count - 1, self.cursor + 1)
