"""A screen of a run."""

from collections.abc import Sequence

from textual.widget import Widget

from fleet_tui.ui.rows import Para, Row
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.views import header
from fleet_tui.ui.widgets.bound import Bound


class RunPage(Bound, Page):
    TAKES: tuple[str, ...] = ("todos", "fleet", "navigation")
    """Which of the app's groups of actions work here."""

    def __init__(self) -> None:
        super().__init__()
        self._grids: dict[Widget, tuple[str, str]] = {}

    def header(self, width: int) -> Row:
        return header.header(self.fleet.source, width, self.fleet.clock)

    def news(self) -> Sequence[Para]:
        return header.news(self.fleet.source, self._keyed, self.app.size.width)

    def _keyed(self, way: str) -> str:
        """In a prompt, letters are text."""
        return self.shell.keyed("{back}, then " * (self.focused is self.prompt and way.startswith("{")) + way)

    @property
    def narrow(self) -> bool:
        return self.has_class("-narrow")

    def lay(self, container: Widget, columns: Sequence[int | str], rows: Sequence[int | str]) -> None:
        """Size a grid. A layout is costly, so nothing is touched that is right already."""
        wanted = " ".join(map(str, columns)), " ".join(map(str, rows))
        if self._grids.get(container) != wanted:
            self._grids[container] = wanted
            styles = container.styles
            styles.grid_size_columns, styles.grid_size_rows = len(columns), len(rows)
            styles.grid_columns, styles.grid_rows = wanted

    def only(self, **shown: bool) -> None:
        """Show or hide the widgets with these ids."""
        for name, visible in shown.items():
            widget = self.get_widget_by_id(name)
            widget.set_class(not visible, "-hidden")
            if not visible and self.zoomed in (widget, *widget.children):
                self.unzoom()
            if not visible and self.focused in (widget, *widget.children):
                self.set_focus(next(iter(self.stops()), None))


class Viewing(RunPage):
    """One pane over the whole screen."""

    def __init__(self, pane: Widget) -> None:
        super().__init__()
        self.pane = pane

    def body(self) -> list[Widget]:
        return [self.pane]
