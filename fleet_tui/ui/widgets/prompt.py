"""Where the user types: several lines, pasted text, and a history."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from textual.widgets import TextArea

from fleet_tui.core.text import clean

if TYPE_CHECKING:
    from fleet_tui.ui.shell import Shell


class Prompt(TextArea):
    HINTS = ("submit", "newline", "back")
    ABOUT = "Type here. Pasted text keeps its lines. ↑ on the first line recalls what you sent before."

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id, soft_wrap=True, highlight_cursor_line=False, compact=True)
        self.cursor_blink = False  # a blinking cursor would keep an idle screen painting
        self.on_arrow: Callable[[int], None] | None = self._recall
        """What ↑ and ↓ do where the cursor cannot move."""
        self._recalled = 0
        self._unsent = ""

    @staticmethod
    def shown(text: str) -> str:
        lines = text.replace("\r\n", "\n").replace("\r", "\n")
        return "\t".join(map(clean, lines.split("\t")))

    def type(self, text: str) -> None:
        self.replace(self.shown(text), *self.selection, maintain_selection_offset=False)

    def put(self, text: str) -> None:
        self.load_text("")
        self.type(text)
        self._recalled = 0

    def do_newline(self) -> None:
        self.type("\n")

    def do_up(self) -> None:
        if self.on_arrow and self.navigator.is_first_wrapped_line(self.cursor_location):
            self.on_arrow(-1)
        else:
            self.action_cursor_up()

    def do_down(self) -> None:
        if self.on_arrow and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.on_arrow(1)
        else:
            self.action_cursor_down()

    def _recall(self, step: int) -> None:
        history, back = cast("Shell", self.app).history, self._recalled - step
        if 0 <= back <= len(history):
            self._unsent = self._unsent if self._recalled else self.text
            self.put(history[-back] if back else self._unsent)
            self._recalled = back
