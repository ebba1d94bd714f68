"""A question that one key answers."""

from collections.abc import Sequence

from rich.text import Text
from textual import events, getters
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.screen import ModalScreen
from textual.widgets import Button, Label

from fleet_tui.core.text import one_line
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.rows import Row


class Confirm(ModalScreen[str | None], inherit_bindings=False):
    """Its result is the key of the answer. Any other key cancels it."""

    app = getters.app(BaseApp)
    AUTO_FOCUS = ""

    def __init__(self, question: str, also_yes: str = "", **answers: str) -> None:
        """Each answer is a key and its label. The key `also_yes` counts as `y`."""
        super().__init__()
        self._question = question
        self._answers = answers
        self._also_yes = also_yes
        self._details: Sequence[Row] = ()

    def ask(self, question: str, details: Sequence[Row], **answers: str) -> None:
        """Put another question in place of the first, with these rows below it."""
        self._question = question
        self._details = details
        self._answers = answers
        self.refresh(recompose=True)

    def cancel(self) -> None:
        self._answer(None)

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Label(Text(one_line(self._question)))
            if self._details:
                yield Label(self.app.tones.text(self._details), id="details")
            with HorizontalGroup():
                for key, label in {**self._answers, "esc": "cancel"}.items():
                    row = ((key, "run bold"), (f" {label}", ""))
                    yield Button(self.app.tones.text([row]), name=key, compact=True)

    def _answer(self, key: str | None) -> None:
        if self.is_active:
            self.dismiss(key if key in self._answers else None)

    def on_key(self, event: events.Key) -> None:
        event.stop()
        self._answer("y" if event.key == self._also_yes else event.key)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self._answer(event.button.name)
