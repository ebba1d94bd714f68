"""The help: what the focused pane is, and the keys of the screen below."""

from collections.abc import Iterable
from typing import Any

from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from fleet_tui.ui.bindings import bindings_by_id
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.rows import Block, Lines, Para, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.pager import Text


class Help(Page[None], ModalScreen[None]):
    def __init__(self, subject: Screen[Any]) -> None:
        super().__init__()
        descriptions = [getattr(node, "ABOUT", "") for node in (subject.focused, subject)]
        self._blocks: list[Block] = [Lines("\n\n".join(text for text in descriptions if text))]
        bindings = bindings_by_id(subject)
        self._add_section("In this pane", [bound.name for bound in bindings if bound.node is subject.focused])
        self._add_section("On this screen", [bound.name for bound in bindings if bound.node is not subject.focused])

    def _add_section(self, title: str, names: list[str]) -> None:
        if names:
            self._blocks.append(marks.section(title) + [self._explain(name) for name in names])

    def _explain(self, name: str) -> Para:
        keys = self.app.keymap.shown(name, every=True)
        return para(KEYS[name].help, "", ((f"{keys:<11} ", "run bold"),))

    def body(self) -> Iterable[Widget]:
        yield Text("Help", lambda: self._blocks)
