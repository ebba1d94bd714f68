"""A list that narrows as the user types."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import NamedTuple

import anyio
from rich.text import Text
from textual import on, work
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList

from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para, text_of, wrap
from fleet_tui.ui.screens.page import Page

MOST_SHOWN = 200
"""Typing reaches the others."""


class Entry(NamedTuple):
    value: str
    line: Para
    hidden: str = ""
    """More words to be found by."""


class Choice(Page[str], ModalScreen[str]):
    BINDINGS = [
        *bind("submit", show="choose"),
        *bind("down", "move('cursor_down')", show="move"),
        *bind("up", "move('cursor_up')"),
        *bind("page_up", "move('page_up')"),
        *bind("page_down", "move('page_down')"),
    ]
    ABOUT = "Type to narrow the list; every word must occur."

    AGAIN_SECONDS: float | None = None
    """How often the entries are fetched anew."""

    def __init__(self, title: str, entries: Callable[[], AsyncIterator[Entry]], waiting: str, empty: str) -> None:
        super().__init__()
        self._source, self._empty = entries, empty
        self._entries: list[Entry] = []
        self._found: list[Entry] = []
        self._listed_for: tuple[object, ...] = (None,)
        self._news = para(waiting, "run")
        self._list, self._search = OptionList(), Input(select_on_focus=False)
        self._list.border_title, self._search.border_title = Text(one_line(title)), " Type to search "
        self._list.can_focus, self._search.cursor_blink = False, False

    def body(self) -> Iterable[Widget]:
        yield self._list

    def foot(self) -> Iterable[Widget]:
        yield self._search

    def news(self) -> Sequence[Para]:
        return [para("Nothing matches what you typed.", "dim") if self._entries and not self._found else self._news]

    def start(self) -> None:
        self.set_focus(self._search)
        self._load()

    @work
    async def _load(self) -> None:
        while True:
            try:
                self._entries = [entry async for entry in self._source()]
                self._news = para("" if self._entries else self._empty, "dim")
            except Failure as failure:
                self._news = para(str(failure), "bad")
            self.app.wake()
            if self.AGAIN_SECONDS is None:
                return
            await anyio.sleep(self.AGAIN_SECONDS)

    def follow_state(self) -> None:
        words, width = self._search.value.lower().split(), max(20, self._list.scrollable_content_region.width)
        if (words, width, self._entries) == self._listed_for:
            return
        kept = self._found[self._list.highlighted or 0].value if self._found and self._listed_for[0] == words else None
        texts = (f"{text_of((*e.line.lead, *e.line.body, *(e.line.tail or ())))} {e.hidden}" for e in self._entries)
        found = [e for e, text in zip(self._entries, texts, strict=True) if all(word in text.lower() for word in words)]
        self._listed_for, self._found = (words, width, self._entries), found[:MOST_SHOWN]
        self._list.set_options(self.app.tones.text(wrap(entry.line, width)) for entry in self._found)
        self._list.highlighted = (
            next((n for n, entry in enumerate(self._found) if entry.value == kept), 0) if found else None
        )

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def action_submit(self) -> None:
        self.follow_state()
        if self._list.highlighted is not None and self.is_active:
            self.dismiss(self._found[self._list.highlighted].value)

    async def action_move(self, how: str) -> None:
        await self._list.run_action(how)
