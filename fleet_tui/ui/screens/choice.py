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
"""The list shows this many entries at most. Typing reaches the others."""


class Entry(NamedTuple):
    value: str
    line: Para
    hidden: str = ""
    """More words by which it can be found."""

    def matches(self, words: Sequence[str]) -> bool:
        shown = text_of((*self.line.lead, *self.line.body, *(self.line.tail or ())))
        text = f"{shown} {self.hidden}".lower()
        return all(word in text for word in words)


class _Listed(NamedTuple):
    """What the list was last made from."""

    words: list[str]
    width: int
    entries: list[Entry]


class Choice(Page[str], ModalScreen[str]):
    """Its result is the value of the chosen entry."""

    BINDINGS = [
        *bind("submit", show="choose", priority=True),
        *bind("down", "move('cursor_down')", show="move"),
        *bind("up", "move('cursor_up')"),
        *bind("page_up", "move('page_up')"),
        *bind("page_down", "move('page_down')"),
    ]

    def __init__(
        self,
        title: str,
        entries: Callable[[], AsyncIterator[Entry]],
        *,
        waiting: str = "",
        empty: str = "",
        about: str = "Type to narrow the list; every word must occur.",
        reload_seconds: float | None = None,
        first: str | None = None,
    ) -> None:
        """The banner says `waiting` until the entries have come, and `empty` if there are none.

        The cursor starts on the entry whose value is `first`.
        """
        super().__init__()
        self.ABOUT = about
        self._fetch_entries = entries
        self._empty = empty
        self._first = first
        self._reload_seconds = reload_seconds
        self._entries: list[Entry] = []
        self._found: list[Entry] = []
        self._listed: _Listed | None = None
        self._news = para(waiting, "run")
        self._list = OptionList()
        self._list.border_title = Text(one_line(title))
        self._list.can_focus = False
        self._search = Input(select_on_focus=False)
        self._search.border_title = " Type to search "
        self._search.cursor_blink = False

    def body(self) -> Iterable[Widget]:
        yield self._list

    def foot(self) -> Iterable[Widget]:
        yield self._search

    def news(self) -> Sequence[Para]:
        if self._entries and not self._found:
            return [para("Nothing matches what you typed.", "dim")]
        return [self._news]

    def start(self) -> None:
        self.set_focus(self._search)
        self._load()

    @work
    async def _load(self) -> None:
        while True:
            try:
                self._entries = [entry async for entry in self._fetch_entries()]
                self._news = para("" if self._entries else self._empty, "dim")
            except Failure as failure:
                self._news = para(str(failure), "bad")
            self.app.wake()
            if self._reload_seconds is None:
                return
            await anyio.sleep(self._reload_seconds)

    def follow_state(self) -> None:
        words = self._search.value.lower().split()
        width = max(20, self._list.scrollable_content_region.width)
        wanted = _Listed(words, width, self._entries)
        if wanted == self._listed:
            return
        # The cursor stays on its entry when the entries change, and goes to the top when the search does.
        highlighted_value = None if words else self._first
        if self._found and self._listed and self._listed.words == words:
            highlighted_value = self._found[self._list.highlighted or 0].value
        self._listed = wanted
        self._found = [entry for entry in self._entries if entry.matches(words)][:MOST_SHOWN]
        self._list.set_options(self.app.tones.text(wrap(entry.line, width)) for entry in self._found)
        self._list.highlighted = self._row_of(highlighted_value)

    def _row_of(self, value: str | None) -> int | None:
        """Return the row of the entry with this value, or else the first row if there is one."""
        for row, entry in enumerate(self._found):
            if entry.value == value:
                return row
        return 0 if self._found else None

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def action_submit(self) -> None:
        self.follow_state()
        if self._list.highlighted is not None and self.is_active:
            self.dismiss(self._found[self._list.highlighted].value)

    async def action_move(self, list_action: str) -> None:
        await self._list.run_action(list_action)
