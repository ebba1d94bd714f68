"""The line at the foot of a screen on which the user answers a question."""

from typing import Any

from textual.screen import Screen
from textual.widget import Widget

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.widgets.prompt import Prompt, Question
from fleet_tui.ui.widgets.suggestions import Suggestions


class QuestionLine:
    def __init__(self, app: BaseApp, screen: Screen[Any], prompt: Prompt, suggestions: Suggestions | None) -> None:
        self._app = app
        self._screen = screen
        self._prompt = prompt
        self._suggestions = suggestions
        self._question: Question | None = None
        self._asked_from: Widget | None = None

    @property
    def widgets(self) -> list[Widget]:
        if self._suggestions is None:
            return [self._prompt]
        return [self._suggestions, self._prompt]

    @property
    def is_open(self) -> bool:
        return self._question is not None

    @property
    def pane_in_use(self) -> Widget | None:
        """The widget that has the focus or, while a question is open, the one that will get it back."""
        return self._asked_from if self.is_open else self._screen.focused

    def ask(self, question: Question) -> None:
        self.put_aside()
        self._question = question
        self._asked_from = self._screen.focused
        self._prompt.relabel(question.label)
        self._prompt.put(self._app.drafts.pop(question.draft, question.text))
        self._prompt.completer = self._suggestions if question.completes else None
        self._screen.add_class("-asking")
        self._screen.set_focus(self._prompt)

    def put_aside(self) -> None:
        """Close the question, if one is open, and keep what was typed as its draft."""
        question = self._question
        if question is None:
            return
        self._question = None
        if question.draft and self._prompt.text.strip():
            self._app.drafts[question.draft] = self._prompt.text
        self._screen.set_focus(self._asked_from)
        self._screen.remove_class("-asking")
        question.preview(question.text)

    def preview(self) -> None:
        if self._question:
            self._question.preview(self._prompt.text)

    def submit(self) -> None:
        question = self._question
        if question is None:
            return
        if self._prompt.text.strip() or question.empty:
            answer = self._prompt.take()
            self.put_aside()
            question.then(answer)

    def close_suggestions(self) -> bool:
        """Close the list of suggestions, and return whether it was open."""
        return self._suggestions is not None and self._suggestions.close()

    def unsent(self) -> list[str]:
        if self._question and self._question.draft:
            return [self._prompt.text]
        return []
