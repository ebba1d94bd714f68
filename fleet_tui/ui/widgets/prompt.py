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
    """An empty answer means something, and is passed on."""
    preview: Callable[[str], object] = lambda text: None
    """This is called with the text as it is typed, and with the old text again if the prompt is put aside."""
    completes: bool = False
    """The answer is for the parent, so `@path` and `/` are completed."""


class Completer(Protocol):
    def accept(self, *, unless_whole: bool = False) -> bool: ...

    def move(self, step: int) -> bool: ...


def as_shown(text: str) -> str:
    """Clean the text for a field. It keeps its lines and its tabs."""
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
            self._label = label
            self.border_title = Text(f" {one_line(label)} ")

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
        """Handle ↑ or ↓ where the cursor cannot move any further."""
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
    _steps_back = 0
    """This says how far back in the history the text was taken from. It is 0 for a new text."""
    _unsent = ""
    """The new text is kept here while an earlier one is shown."""

    def take(self) -> str:
        """Empty the prompt, and return its text. The text is kept in the history."""
        text = self.text.strip()
        self._steps_back = 0
        if text:
            self.app.history.append(text)
        self.put("")
        return text

    def action_submit(self) -> None:
        if self.completer and self.completer.accept(unless_whole=True):
            return
        self.post_message(self.Submitted(self))

    def action_complete(self) -> None:
        if self.completer and self.completer.accept():
            return
        raise SkipAction

    def _move_in_suggestions(self, step: int) -> bool:
        """Move the cursor of the suggestions if they are open, and say whether it moved. The history comes first."""
        if self._steps_back or self.completer is None:
            return False
        return self.completer.move(step)

    def action_cursor_up(self, select: bool = False) -> None:
        if not self._move_in_suggestions(-1):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not self._move_in_suggestions(1):
            super().action_cursor_down(select)

    def leave(self, step: int) -> None:
        history = self.app.history
        steps_back = self._steps_back - step
        if not 0 <= steps_back <= len(history):
            return
        if self._steps_back == 0:
            self._unsent = self.text
        self._steps_back = steps_back
        self.put(history[-steps_back] if steps_back else self._unsent)
