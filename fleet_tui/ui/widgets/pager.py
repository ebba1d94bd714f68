"""Scrolling through blocks of paragraphs, of which only the visible ones are ever wrapped."""

import asyncio
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

from textual import work
from textual.geometry import Offset

from fleet_tui.ui.keys import MOVES, bind
from fleet_tui.ui.rows import Block, Row, fit, marked, size, text_of, toned, wrap
from fleet_tui.ui.widgets.panel import Panel
from fleet_tui.ui.widgets.prompt import Question

Place = tuple[int, int, int]
"""A block, a paragraph in it, and a row in that."""
START: Place = (0, 0, 0)


class Pager(Panel):
    BINDINGS = [*MOVES, *bind("next_match find", show=True), *bind("previous_match copy back")]
    GUTTER = 0

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.top: Place | None = START
        """The first row shown, or None to follow the end."""
        self.follows = False
        self.shown: list[Place] = []
        self.sought = ""
        self._match: tuple[int, int] | None = None
        self._blocks: Sequence[Block] = ()
        self._built: Hashable = object()

    # What there is to show: either `build` and `version`, or `count` and `block`

    def build(self) -> Sequence[Block]:
        return ()

    def version(self) -> Hashable:
        """`build` is called again when this changes."""
        return None

    def count(self) -> int:
        if (version := (self.version(), self.size.width)) != self._built:
            self._blocks, self._built = self.build(), version
        return len(self._blocks)

    def block(self, index: int) -> Block:
        return self._blocks[index]

    def content_height(self) -> int:
        """With the frame, and no more than the screen's."""
        return 2 + len(list(islice(self._forward(START), self.app.size.height))) if self.size.width else 3

    def wanted_height(self) -> int:
        return self.content_height() if self.styles.height and self.styles.height.is_auto else 3

    def whole_text(self) -> str:
        blocks = (self.block(index) for index in range(self.count()))
        return "\n".join(text_of((*one.lead, *one.body, *(one.tail or ()))) for block in blocks for one in block)

    # Rows

    def _forward(self, start: Place) -> Iterator[tuple[Place, Row]]:
        width = self.room[0] - self.GUTTER
        for b in range(start[0], self.count()):
            block = self.block(b)
            for p in range(start[1] if b == start[0] else 0, len(block)):
                rows = wrap(block[p], width)
                for r in range(start[2] if (b, p) == start[:2] else 0, len(rows)):
                    yield (b, p, r), rows[r]

    def _backward(self, end: Place | None) -> Iterator[tuple[Place, Row]]:
        """The rows before `end`, or before the very end, nearest first."""
        width, count = self.room[0] - self.GUTTER, self.count()
        end = end or (count, 0, 0)
        for b in reversed(range(min(end[0] + 1, count))):
            block = self.block(b)
            for p in reversed(range(min(end[1] + 1, len(block)) if b == end[0] else len(block))):
                rows = wrap(block[p], width)
                for r in reversed(range(min(end[2], len(rows)) if (b, p) == end[:2] else len(rows))):
                    yield (b, p, r), rows[r]

    def window(self, height: int) -> list[tuple[Place, Row]]:
        found = [] if self.top is None else list(islice(self._forward(self.top), height + 1))
        at_end = len(found) <= height
        if at_end:
            found = list(islice(self._backward(None), height + 1))[::-1]
            at_start, found = len(found) <= height, found[-height:]
            self.top = None if self.follows else found[0][0] if found else START
            self.thumb = None if at_start else 1
        else:
            b, p, _ = found[0][0]
            self.thumb = min(0.95, (b + p / len(self.block(b))) / self.count())
        self.shown = [place for place, _ in found[:height]]
        return found[:height]

    def draw(self, width: int, height: int) -> list[Row]:
        return [self._lit(row) for _, row in self.window(height)]

    def _lit(self, row: Row) -> Row:
        text = text_of(row) if self.sought else ""
        for match in re.finditer(re.escape(self.sought), text, re.IGNORECASE) if text else ():
            row = marked(row, size(text[: match.start()]), size(text[: match.end()]), "warn reverse")
        return row

    def footing(self) -> Row:
        return ((f"/{self.sought}", "warn"),) if self.sought else ()

    # Keys

    def scroll_by(self, rows: int) -> None:
        self.window(self.room[1])
        if self.shown:
            walk = self._forward(self.shown[0]) if rows > 0 else self._backward(self.shown[0])
            passed = list(islice(walk, abs(rows) + (rows > 0)))
            self.top = passed[-1][0] if passed else self.top

    def scroll_to_share(self, share: float) -> None:
        block, within = divmod(share * self.count(), 1)
        self.top = (int(block), int(within * len(self.block(int(block)))), 0) if block < self.count() else None

    def action_up(self) -> None:
        self.scroll_by(-1)

    def action_down(self) -> None:
        self.scroll_by(1)

    def action_page_up(self) -> None:
        self.scroll_by(-max(1, self.room[1] - 1))

    def action_page_down(self) -> None:
        self.scroll_by(max(1, self.room[1] - 1))

    def action_top(self) -> None:
        self.top = START

    def action_bottom(self) -> None:
        self.top = None

    def action_copy(self) -> None:
        self.app.copy(self.whole_text(), "this pane's text")

    def action_find(self) -> None:
        self.post_message(Question("Search", self._search_for, empty=True))

    def _search_for(self, text: str) -> None:
        self.sought, self._match = " ".join(text.split()), None
        if self.sought:
            self.action_next_match()

    def cannot_back(self) -> bool:
        return not self.sought

    def cannot_next_match(self) -> str:
        return "" if self.sought else self.app.keymap.fill_in("Nothing is being searched for; {find} starts a search.")

    cannot_previous_match = cannot_next_match

    def action_next_match(self) -> None:
        self._seek(1)

    def action_previous_match(self) -> None:
        self._seek(-1)

    def action_back(self) -> None:
        self.sought = ""

    def may_hold(self, index: int, sought: str) -> bool:
        """A quick look, before a block's paragraphs are made."""
        return True

    @work
    async def _seek(self, step: int) -> None:
        sought, count = self.sought.lower(), self.count()
        first, here = self._match or ((self.shown[0][0], self.shown[0][1] - 1) if self.shown else (0, -1))
        for turn in range(count + 1 if count else 0):  # round once, and through the first block again
            if turn % 2000 == 1999:
                await asyncio.sleep(0.001)
            b = (first + step * turn) % count
            if self.sought.lower() != sought or b >= self.count():
                return
            block = self.block(b) if self.may_hold(b, sought) else ()
            for p in range(len(block))[::step]:
                if (turn or (p - here) * step > 0) and sought in text_of(
                    (*block[p].body, *(block[p].tail or ()))
                ).lower():
                    rows = wrap(block[p], self.room[0] - self.GUTTER)
                    self._match = b, p
                    self.reveal((b, p, next((r for r, row in enumerate(rows) if sought in text_of(row).lower()), 0)))
                    self.repaint()
                    return
        self.app.say(f"“{self.sought}” is not in this pane.", "bad")

    def reveal(self, place: Place) -> None:
        context = list(islice(self._backward(place), min(2, self.room[1] // 3)))
        self.top = context[-1][0] if context else place
        self.invalidate()


class Text(Pager):
    """A title, and blocks from a function."""

    def __init__(
        self,
        title: str,
        build: Callable[[], Sequence[Block]],
        version: Callable[[], Hashable] = lambda: None,
        *,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self._title, self._build, self._version = title, build, version

    def heading(self) -> Row:
        return ((self._title, "bold"),)

    def build(self) -> Sequence[Block]:
        return self._build()

    def version(self) -> Hashable:
        return self._version()


class Chooser(Pager):
    """A pager with one block under a cursor."""

    GUTTER = 2

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.cursor = 0
        self._revealed: Hashable = None

    def nothing(self) -> Block:
        """What to show in place of an empty list."""
        return ()

    def draw(self, width: int, height: int) -> list[Row]:
        if not self.count():
            self.shown, self.thumb = [], None
            return [row for one in self.nothing() for row in wrap(one, width)]
        self.cursor = max(0, min(self.cursor, self.count() - 1))
        window = self.window(height)
        if self._revealed != (self.cursor, height):
            self._revealed, start = (self.cursor, height), (self.cursor, 0, 0)
            upto = list(islice(self._backward((self.cursor + 1, 0, 0)), height))
            if start < self.shown[0] or upto[0][0] > self.shown[-1]:
                self.top = start if start < self.shown[0] else min(start, upto[-1][0])
                window = self.window(height)
        rows: list[Row] = []
        for place, row in window:
            chosen = place[0] == self.cursor and any(text for text, _ in row)
            lead = ("▸ " if place[1:] == (0, 0) else "  ", "run bold" if self.active else "dim")
            rows.append(toned(fit((lead, *self._lit(row)), width), "lit") if chosen else (("  ", ""), *self._lit(row)))
        return rows

    def move_to(self, index: int) -> None:
        self.cursor, self._revealed = max(0, min(index, self.count() - 1)), None

    def _step(self, step: int) -> None:
        # A block that is taller than the pane is read through before the cursor leaves it.
        edge = self.shown[-1 if step > 0 else 0] if self.shown else START
        beyond = next(islice(self._forward(edge), 1, None) if step > 0 else self._backward(edge), None)
        if beyond and beyond[0][0] == edge[0] == self.cursor:
            self.scroll_by(step)
        else:
            self.move_to(self.cursor + step)

    def action_up(self) -> None:
        self._step(-1)

    def action_down(self) -> None:
        self._step(1)

    def _page(self, step: int) -> None:
        self.move_to(self.cursor + step * max(1, len({place[0] for place in self.shown}) - 1))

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
            self.move_to(self.shown[at.y][0])
