"""Scrolling through blocks of paragraphs, of which only the visible ones are ever wrapped."""

import asyncio
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

from textual import work

from fleet_tui.ui.keys import MOVES, bind
from fleet_tui.ui.rows import Block, Para, Row, marked, phrase, size, text_of, wrap
from fleet_tui.ui.widgets.panel import Panel
from fleet_tui.ui.widgets.prompt import Question

Place = tuple[int, int, int]
"""A place is the number of a block, of a paragraph in that block, and of a row in that paragraph."""
START: Place = (0, 0, 0)
BLOCKS_SEARCHED_AT_ONCE = 2000
"""After this many blocks, a search lets the screen have a turn."""


class Pager(Panel):
    """A subclass says what there is to show either with `build` and `version`, or with `count` and `block`."""

    BINDINGS = [*MOVES, *bind("next_match find", show=True), *bind("previous_match copy back")]
    GUTTER = 0

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.top: Place | None = START
        """This is the first row shown, or None to show the end."""
        self.follows = False
        """Once it is scrolled to the end, the pager stays there as the content grows."""
        self.shown: list[Place] = []
        self.sought = ""
        self._match: tuple[int, int] | None = None
        """These are the block and the paragraph of the latest match."""
        self._blocks: Sequence[Block] = ()
        self._built_for: Hashable = object()

    # What there is to show

    def build(self) -> Sequence[Block]:
        return ()

    def version(self) -> Hashable:
        """`build` is called again when this changes."""
        return None

    def count(self) -> int:
        """Bring the blocks up to date, and return their number."""
        wanted = self.version(), self.size.width
        if wanted != self._built_for:
            self._blocks = self.build()
            self._built_for = wanted
        return len(self._blocks)

    def block(self, index: int) -> Block:
        return self._blocks[index]

    def content_height(self) -> int:
        """Return the height of the content and the frame. Rows beyond the screen's height are not counted."""
        if not self.size.width:
            return 3
        rows = list(islice(self._forward(START), self.app.size.height))
        return len(rows) + 2

    def wanted_height(self) -> int:
        if self.styles.height and self.styles.height.is_auto:
            return self.content_height()
        return 3

    def whole_text(self) -> str:
        lines = []
        for index in range(self.count()):
            for paragraph in self.block(index):
                lines.append(text_of(paragraph.lead) + _text_after_lead(paragraph))
        return "\n".join(lines)

    # Rows

    @property
    def text_width(self) -> int:
        return self.room[0] - self.GUTTER

    def _forward(self, start: Place) -> Iterator[tuple[Place, Row]]:
        """Yield the rows from `start` on."""
        width = self.text_width
        start_block, start_para, start_row = start
        for block_index in range(start_block, self.count()):
            block = self.block(block_index)
            in_start_block = block_index == start_block
            first_para = start_para if in_start_block else 0
            for para_index in range(first_para, len(block)):
                rows = wrap(block[para_index], width)
                first_row = start_row if in_start_block and para_index == start_para else 0
                for row_index in range(first_row, len(rows)):
                    yield (block_index, para_index, row_index), rows[row_index]

    def _backward(self, end: Place | None) -> Iterator[tuple[Place, Row]]:
        """Yield the rows before `end`, or before the very end, nearest first."""
        width = self.text_width
        block_count = self.count()
        end_block, end_para, end_row = end or (block_count, 0, 0)
        for block_index in reversed(range(min(end_block + 1, block_count))):
            block = self.block(block_index)
            in_end_block = block_index == end_block
            para_count = min(end_para + 1, len(block)) if in_end_block else len(block)
            for para_index in reversed(range(para_count)):
                rows = wrap(block[para_index], width)
                if in_end_block and para_index == end_para:
                    rows = rows[:end_row]
                for row_index in reversed(range(len(rows))):
                    yield (block_index, para_index, row_index), rows[row_index]

    def window(self, height: int) -> list[tuple[Place, Row]]:
        """Return the visible rows with their places, and bring `top`, `shown` and `thumb` up to date."""
        from_top = [] if self.top is None else list(islice(self._forward(self.top), height + 1))
        if len(from_top) > height:
            visible = from_top[:height]
            first_place, _ = from_top[0]
            self.thumb = min(0.95, self._share_before(first_place))
        else:
            visible = self._window_at_end(height)
        self.shown = [place for place, _ in visible]
        return visible

    def _share_before(self, place: Place) -> float:
        block_index, para_index, _ = place
        return (block_index + para_index / len(self.block(block_index))) / self.count()

    def _window_at_end(self, height: int) -> list[tuple[Place, Row]]:
        from_end = list(islice(self._backward(None), height + 1))
        visible = list(reversed(from_end[:height]))
        if self.follows:
            self.top = None
        elif visible:
            self.top, _ = visible[0]
        else:
            self.top = START
        self.thumb = 1 if len(from_end) > height else None
        return visible

    def draw(self, width: int, height: int) -> list[Row]:
        return [self._with_matches(row) for _, row in self.window(height)]

    def _with_matches(self, row: Row) -> Row:
        """Highlight what is being searched for."""
        if not self.sought:
            return row
        text = text_of(row)
        for match in re.finditer(re.escape(self.sought), text, re.IGNORECASE):
            row = marked(row, size(text[: match.start()]), size(text[: match.end()]), "warn reverse")
        return row

    def footing(self) -> Row:
        return phrase(f"/{self.sought}", "warn") if self.sought else ()

    # Scrolling

    def scroll_by(self, rows: int) -> None:
        self.window(self.room[1])
        if not self.shown:
            return
        if rows > 0:
            passed = list(islice(self._forward(self.shown[0]), rows + 1))
        else:
            passed = list(islice(self._backward(self.shown[0]), -rows))
        if passed:
            self.top, _ = passed[-1]

    def scroll_to_share(self, share: float) -> None:
        whole_blocks, share_of_block = divmod(share * self.count(), 1)
        block_index = int(whole_blocks)
        if block_index < self.count():
            para_index = int(share_of_block * len(self.block(block_index)))
            self.top = (block_index, para_index, 0)
        else:
            self.top = None

    def reveal(self, place: Place) -> None:
        """Scroll so that this place is near the top, with a little of what comes before it."""
        context = list(islice(self._backward(place), min(2, self.room[1] // 3)))
        if context:
            place, _ = context[-1]
        self.top = place
        self.invalidate()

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

    # Searching

    def action_find(self) -> None:
        self.post_message(Question("Search", self._search_for, empty=True))

    def _search_for(self, text: str) -> None:
        self.sought = " ".join(text.split())
        self._match = None
        if self.sought:
            self.action_next_match()

    def cannot_back(self) -> bool:
        return not self.sought

    def cannot_next_match(self) -> str:
        if self.sought:
            return ""
        return self.app.keymap.fill_in("Nothing is being searched for; {find} starts a search.")

    cannot_previous_match = cannot_next_match

    def action_next_match(self) -> None:
        self._seek(1)

    def action_previous_match(self) -> None:
        self._seek(-1)

    def action_back(self) -> None:
        self.sought = ""

    def may_hold(self, index: int, sought: str) -> bool:
        """Say quickly whether a block may hold the text, before its paragraphs are made."""
        return True

    def _search_origin(self) -> tuple[int, int]:
        """Return the block and the paragraph from which a search moves on."""
        if self._match:
            return self._match
        block_index, para_index, _ = self.shown[0] if self.shown else START
        return block_index, para_index - 1

    @work
    async def _seek(self, step: int) -> None:
        """Go to the next match, or with a `step` of -1 to the one before."""
        sought = self.sought.lower()
        block_count = self.count()
        origin_block, origin_para = self._search_origin()
        # The search goes round once, and then through the block where it began.
        turns = block_count + 1 if block_count else 0
        for turn in range(turns):
            if (turn + 1) % BLOCKS_SEARCHED_AT_ONCE == 0:
                await asyncio.sleep(0.001)
            block_index = (origin_block + step * turn) % block_count
            is_outdated = self.sought.lower() != sought or block_index >= self.count()
            if is_outdated:
                return
            beyond = origin_para if turn == 0 else None
            if place := self._find_in_block(block_index, sought, step, beyond):
                self._match = place[:2]
                self.reveal(place)
                self.repaint()
                return
        self.app.say(f"“{self.sought}” is not in this pane.", "bad")

    def _find_in_block(self, block_index: int, sought: str, step: int, beyond: int | None) -> Place | None:
        """Return the first match in the direction of `step`. If `beyond` is given, look only past that paragraph."""
        if not self.may_hold(block_index, sought):
            return None
        block = self.block(block_index)
        for para_index in range(len(block))[::step]:
            if beyond is not None and (para_index - beyond) * step <= 0:
                continue
            paragraph = block[para_index]
            if sought in _text_after_lead(paragraph).lower():
                rows = wrap(paragraph, self.text_width)
                matching_rows = (index for index, row in enumerate(rows) if sought in text_of(row).lower())
                return block_index, para_index, next(matching_rows, 0)
        return None


def _text_after_lead(paragraph: Para) -> str:
    if paragraph.tail:
        return text_of(paragraph.body + paragraph.tail)
    return text_of(paragraph.body)


class Text(Pager):
    """A pager with a title, whose blocks come from a function."""

    def __init__(
        self,
        title: str,
        build: Callable[[], Sequence[Block]],
        version: Callable[[], Hashable] = lambda: None,
        *,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self._title = title
        self._build = build
        self._version = version

    def heading(self) -> Row:
        return ((self._title, "bold"),)

    def build(self) -> Sequence[Block]:
        return self._build()

    def version(self) -> Hashable:
        return self._version()
