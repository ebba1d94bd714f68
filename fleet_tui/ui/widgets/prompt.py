"""Where the user types: several lines, pasted text, and a history."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Protocol

from rich.text import Text
from textual import events, getters
from textual.actions import SkipAction
from textual.message import Message
from textual.widgets import TextArea

from fleet_tui.core.text import clean, one_line
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.keyboard import typed_text
from fleet_tui.ui.keys import bind


@dataclass
class Question(Message):
    """Asks the screen to open its prompt. What is typed and not sent comes back when the same `draft` is asked for."""

    label: str
    then: Callable[[str], object]
    draft: Hashable = None
    text: str = ""
    empty: bool = False
    """An empty answer means something."""
    preview: Callable[[str], object] = lambda text: None
    """Told the text as it is typed, and the old text again if it is put aside."""
    completes: bool = False
    """It is for the parent, which takes `@path` and `/`."""


class Completer(Protocol):
    def accept(self, *, unless_whole: bool = False) -> bool: ...

    def move(self, step: int) -> bool: ...


def as_shown(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    return "\t".join(map(clean, lines.split("\t")))


class Field(TextArea):
    app = getters.app(BaseApp)
    BINDINGS = [*bind("newline", show=True), *bind("quit", "app.", show=True), *bind("back", "screen.back", show=True)]
    ABOUT = "Type here. Pasted text keeps its lines."

    def __init__(self, label: str = "", *, id: str) -> None:
        super().__init__(id=id, soft_wrap=True, highlight_cursor_line=False)
        self.cursor_blink = False  # a blinking cursor would keep an idle screen painting
        self._label = ""
        self.relabel(label)

    def relabel(self, label: str) -> None:
        if label != self._label:
            self._label, self.border_title = label, Text(f" {one_line(label)} ")

    def type(self, text: str) -> None:
        self.replace(as_shown(text), *self.selection, maintain_selection_offset=False)

    def put(self, text: str) -> None:
        self.load_text("")
        self.type(text)

    def on_key(self, event: events.Key) -> None:
        event.prevent_default()  # Enter, too, is left to the bindings
        if text := typed_text(event):
            event.stop()
            self.type(text)

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.type(event.text)

    def action_newline(self) -> None:
        self.type("\n")

    def action_cursor_up(self, select: bool = False) -> None:
        if not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            self.leave(-1)
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.leave(1)
        else:
            super().action_cursor_down(select)

    def leave(self, step: int) -> None:
        """What ↑ and ↓ do where the cursor cannot move."""
        raise SkipAction


class Prompt(Field):
    BINDINGS = [*bind("submit", show=True), *bind("complete")]
    ABOUT = f"{Field.ABOUT} ↑ on the first line recalls what you sent before."

    @dataclass
    class Submitted(Message):
        prompt: "Prompt"

        @property
        def control(self) -> "Prompt":
            return self.prompt

    completer: Completer | None = None
    _recalled, _unsent = 0, ""

    def take(self) -> str:
        """Empty it, and keep its text in the history."""
        text, self._recalled = self.text.strip(), 0
        self.app.history += [text] * bool(text)
        self.put("")
        return text

    def action_submit(self) -> None:
        if not (self.completer and self.completer.accept(unless_whole=True)):
            self.post_message(self.Submitted(self))

    def action_complete(self) -> None:
        if not (self.completer and self.completer.accept()):
            raise SkipAction

    def action_cursor_up(self, select: bool = False) -> None:
        if self._recalled or not (self.completer and self.completer.move(-1)):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self._recalled or not (self.completer and self.completer.move(1)):
            super().action_cursor_down(select)

    def leave(self, step: int) -> None:
        history, back = self.app.history, self._recalled - step
        if 0 <= back <= len(history):
            self._unsent = self._unsent if self._recalled else self.text
            self._recalled = back
            self.put(history[-back] if back else self._unsent)
