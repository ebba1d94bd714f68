"""A pager with one block under a cursor."""

from collections.abc import Hashable
from itertools import islice

from textual.geometry import Offset

from fleet_tui.ui.rows import Block, Row, fit, text_of, toned, wrap
from fleet_tui.ui.widgets.pager import START, Pager, Place


class Chooser(Pager):
    GUTTER = 2

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.cursor = 0
        self._revealed: Hashable = None
        """These are the cursor and the height for which the cursor's block was last scrolled into view."""

    def nothing(self) -> Block:
        """Return what to show in place of an empty list."""
        return ()

    def marked_para(self, index: int) -> int:
        """Return the paragraph of a block at which the cursor starts. Those before it are a heading."""
        return 0

    def draw(self, width: int, height: int) -> list[Row]:
        if not self.count():
            self.shown = []
            self.thumb = None
            return [row for paragraph in self.nothing() for row in wrap(paragraph, width)]
        self.cursor = max(0, min(self.cursor, self.count() - 1))
        window = self.window(height)
        if self._revealed != (self.cursor, height):
            self._revealed = self.cursor, height
            if top := self._top_that_shows_cursor(height):
                self.top = top
                window = self.window(height)
        return [self._with_gutter(place, row, width) for place, row in window]

    def _top_that_shows_cursor(self, height: int) -> Place | None:
        """Return where to scroll to see the cursor's block, or None if all of it is shown."""
        start = (self.cursor, 0, 0)
        if start < self.shown[0]:
            return start
        upward_from_end = [place for place, _ in islice(self._backward((self.cursor + 1, 0, 0)), height)]
        if upward_from_end[0] > self.shown[-1]:
            return min(start, upward_from_end[-1])
        return None

    def _with_gutter(self, place: Place, row: Row, width: int) -> Row:
        row = self._with_matches(row)
        if place[0] != self.cursor or not text_of(row):
            return ("  ", ""), *row
        start = (self.cursor, self.marked_para(self.cursor), 0)
        if place < start:
            return ("  ", ""), *row
        sign = "▸ " if place == start else "  "
        tone = "run bold" if self.active else "dim"
        return toned(fit(((sign, tone), *row), width), "lit")

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count() - 1))
        self._revealed = None

    def _step(self, step: int) -> None:
        # A block that is taller than the pane is read through before the cursor leaves it.
        if self._cursor_block_goes_on(step):
            self.scroll_by(step)
        else:
            self.move_to(self.cursor + step)

    def _cursor_block_goes_on(self, step: int) -> bool:
        """Say whether the cursor's block continues below the pane, or with a `step` of -1 above it."""
        shown = self.shown or [START]
        if step > 0:
            edge = shown[-1]
            hidden_rows = islice(self._forward(edge), 1, None)
            nearest = next(hidden_rows, None)
        else:
            edge = shown[0]
            nearest = next(self._backward(edge), None)
        if nearest is None:
            return False
        beyond_edge, _ = nearest
        return edge[0] == self.cursor and beyond_edge[0] == self.cursor

    def action_up(self) -> None:
        self._step(-1)

    def action_down(self) -> None:
        self._step(1)

    def _page(self, step: int) -> None:
        blocks_shown = len({block_index for block_index, _, _ in self.shown})
        self.move_to(self.cursor + step * max(1, blocks_shown - 1))

    def action_page_up(self) -> None:
        self._page(-1)

    def action_page_down(self) -> None:
        self._page(1)

    def action_top(self) -> None:
        self.move_to(0)

    def action_bottom(self) -> None:
        self.move_to(self.count() - 1)

    def reveal(self, place: Place) -> None:
        self.move_to(place[0])
        self._revealed = self.cursor, self.room[1]
        super().reveal(place)

    def clicked(self, at: Offset, times: int) -> None:
        if 0 <= at.y < len(self.shown):
            block_index, _, _ = self.shown[at.y]
            self.move_to(block_index)
