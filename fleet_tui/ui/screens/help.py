"""The help: what the focused pane is, and the keys of the screen below."""

from collections.abc import Iterable
from typing import Any

from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from fleet_tui.ui.bindings import bindings_by_id
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.rows import Block, Lines, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.pager import Text


class Help(Page[None], ModalScreen[None]):
    def __init__(self, about: Screen[Any]) -> None:
        super().__init__()
        focused, keymap, bindings = about.focused, self.app.keymap, bindings_by_id(about)
        self._blocks: list[Block] = [
            Lines("\n\n".join(filter(None, (getattr(n, "ABOUT", "") for n in (focused, about)))))
        ]
        for title, here in (("In this pane", True), ("On this screen", False)):
            names = [bound.name for bound in bindings if (bound.node is focused) == here]
            keys = [para(KEYS[n].help, "", ((keymap.shown(n, every=True).ljust(11) + " ", "run bold"),)) for n in names]
            self._blocks += [marks.section(title) + keys] * bool(keys)

    def body(self) -> Iterable[Widget]:
        yield Text("Help", lambda: self._blocks)
