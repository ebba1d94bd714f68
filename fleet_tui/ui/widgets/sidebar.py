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
        self._fitted: tuple[int, int | str] | None = None
        below.add_class("below")

    def fit(self, width: int, height: int, spared: int) -> tuple[int, int]:
        """Take a share of this room, and return the room that is left.

        On a narrow screen, the graph leaves at least `spared` rows for what stands below it.
        """
        if self.screen.has_class("-narrow"):
            graph_height = self._graph_height(height - spared)
            self._resize(width, graph_height)
            return width, height - graph_height
        wanted_width = min(self._todos.wanted_width(), width // 2 + 2)
        own_width = max(LEAST_WIDTH, width // 3, wanted_width)
        self._resize(own_width, self._graph_height(height - LEAST_BELOW))
        return width - own_width, height

    def take_half(self, width: int) -> None:
        self._resize(min(self._todos.wanted_width(), width // 2), "100%")

    def _graph_height(self, room: int) -> int:
        return max(3, min(self._todos.wanted_height(), room))

    def _resize(self, width: int, graph_height: int | str) -> None:
        if (width, graph_height) != self._fitted:
            self._fitted = width, graph_height
            self.styles.width = width
            self._todos.styles.height = graph_height
