"""Paints the canvases of a screen."""

import time
from typing import Any

from textual.screen import Screen

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.widgets.panel import Canvas, Panel
from fleet_tui.ui.widgets.prompt import Field

TYPING_SECONDS = 1
"""For this long after a key in a field, the user counts as typing."""
PANES_WHILE_TYPING = 3


class Painter:
    def __init__(self, app: BaseApp, screen: Screen[Any]) -> None:
        self._app = app
        self._screen = screen
        self._canvases: list[Canvas] = []
        self._next_pane = 0

    def find_canvases(self) -> None:
        self._canvases = list(self._screen.query(Canvas))

    def paint(self) -> None:
        typing = self._user_is_typing()
        panes: list[Panel] = []
        for canvas in self._canvases:
            if typing and isinstance(canvas, Panel):
                panes.append(canvas)
            else:
                canvas.paint()
        self._paint_in_turns(panes)

    def _user_is_typing(self) -> bool:
        since_last_key = time.monotonic() - self._app.keyboard.last_used
        return isinstance(self._screen.focused, Field) and since_last_key < TYPING_SECONDS

    def _paint_in_turns(self, panes: list[Panel]) -> None:
        """Paint a few panes now and the others at the next ticks. The next letter would wait for the whole painting."""
        self._next_pane %= max(1, len(panes))
        changed = 0
        for pane in panes[self._next_pane :] + panes[: self._next_pane]:
            if changed == PANES_WHILE_TYPING:
                self._app.wake()
                return
            self._next_pane += 1
            old_rows = pane.rows
            pane.paint()
            if pane.rows != old_rows:
                changed += 1
