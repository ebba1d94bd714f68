"""Screens that only show a text, or offer a list to pick from."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from textual.widget import Widget

from fleet_tui.ui.rows import Para, Row, para, text_of
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.shell import Action
from fleet_tui.ui.widgets.pager import Block, Chooser, Pager


class Text(Pager):
    def __init__(
        self,
        title: str,
        build: Callable[[], Sequence[Block]],
        version: Callable[[], Hashable] = lambda: None,
        copied: Callable[[], str] | None = None,
        *,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self._title, self._build, self._version, self._copied = title, build, version, copied

    def heading(self) -> Row:
        return ((self._title, "bold"),)

    def build(self) -> Sequence[Block]:
        return self._build()

    def version(self) -> Hashable:
        return self._version()

    def whole_text(self) -> str:
        return self._copied() if self._copied else super().whole_text()


class Over(Page):
    """A screen that opens over another, and keeps its header."""

    def header(self, width: int) -> Row:
        below = next(page for page in self.app.screen_stack if isinstance(page, Page))
        return super().header(width) if below is self else below.header(width)


class Reading(Over):
    def __init__(self, pane: Widget) -> None:
        super().__init__()
        self.pane = pane

    def body(self) -> Iterable[Widget]:
        yield self.pane


class Item(NamedTuple):
    line: Para
    action: Action
    hidden: str = ""
    """More words to be found by."""


class Items(Chooser):
    def __init__(self, picking: "Picking") -> None:
        super().__init__()
        self._picking = picking
        self.found: list[Item] = []

    def version(self) -> Hashable:
        return self._picking.prompt.text, len(self._picking.items)

    def build(self) -> Sequence[Block]:
        words = self._picking.prompt.text.lower().split()
        texts = (
            f"{text_of((*i.line.lead, *i.line.body, *(i.line.tail or ())))} {i.hidden}".lower()
            for i in self._picking.items
        )
        pairs = zip(self._picking.items, texts, strict=True)
        found = [item for item, text in pairs if all(word in text for word in words)]
        if found[: self.cursor + 1] != self.found[: self.cursor + 1]:
            self.move_to_start()
        self.found = found
        return [[item.line] for item in found]

    def move_to_start(self) -> None:
        self.cursor, self.top = 0, (0, 0, 0)

    def heading(self) -> Row:
        return ((self._picking.heading, "bold"),)

    def nothing(self) -> Block:
        return [para("Nothing matches what you typed." if self._picking.items else self._picking.empty, "dim")]

    async def do_open(self) -> None:
        if self.count():
            await self._picking.take(self.found[self.cursor])


class Picking(Over):
    """A list that narrows as the user types."""

    HINTS = ("move", "back")
    ABOUT = "Type to narrow the list; every word must occur."

    def __init__(self, heading: str, items: list[Item], empty: str = "") -> None:
        super().__init__()
        self.heading, self.items, self.empty = heading, items, empty
        self.list = Items(self)

    def body(self) -> Iterable[Widget]:
        yield self.list

    def start(self) -> None:
        self.add_class("-asking")
        self.prompt.on_arrow = lambda step: self.list.move_to(self.list.cursor + step)
        self.set_focus(self.prompt)

    def label(self) -> str:
        return "Type to search"

    def hints(self) -> list[tuple[str, str, str]]:
        key = self.shell.key
        return [("", "↑↓", "move"), ("submit", key("submit"), "choose"), ("back", key("back"), "back")]

    def stops(self) -> list[Widget]:
        return [self.prompt, self.list]

    async def do_submit(self) -> None:
        await self.list.do_open()

    async def take(self, item: Item) -> None:
        await self.leave()
        await self.shell.attempt(item.action)
