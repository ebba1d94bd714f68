"""The graph with a pane under it: on the left of a wide screen, and without that pane at the top of a narrow one."""

from textual.containers import Container
from textual.widget import Widget

from fleet_tui.ui.widgets.todos import Todos

LEAST_WIDTH = 48
LEAST_BELOW = 6


class Sidebar(Container):
    def __init__(self, todos: Todos, below: Widget) -> None:
        super().__init__(todos, below)
        self._todos = todos
        self._fitted: tuple[int, int] | None = None
        below.add_class("below")

    def fit(self, width: int, height: int, spared: int) -> tuple[int, int]:
        """Take a share of this room, on a narrow screen all but `spared` rows at most. Return the room that is left."""
        narrow, wanted = self.screen.has_class("-narrow"), self._todos.wanted_height()
        own = width if narrow else max(LEAST_WIDTH, width // 3, min(self._todos.wanted_width(), width // 2 + 2))
        rows = max(3, min(wanted, height - (spared if narrow else LEAST_BELOW)))
        if (own, rows) != self._fitted:
            self._fitted, self.styles.width, self._todos.styles.height = (own, rows), own, rows
        return (width, height - rows) if narrow else (width - own, height)
