"""The dialog that asks whether the folder's own hooks and MCP servers may run."""

from collections.abc import Iterable, Sequence

from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.core.commands import Trust
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Para, line, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.menu import Menu
from fleet_tui.ui.widgets.pager import Text

ANSWERS: dict[Trust, tuple[str, str]] = {
    "no": ("Do not trust it", "Continue with them switched off"),
    "session": ("Trust it this once", "They run in this session"),
    "user": ("Trust it from now on", "Also in Copilot CLI"),
}


class TrustDialog(Page[Trust], ModalScreen[Trust]):
    BINDINGS = [*bind("open", show="decide"), *bind("back", show="do not trust"), *bind("choose")]

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self.fleet = fleet
        self.answers = Menu("Your decision", id="answers")

    def body(self) -> Iterable[Widget]:
        return Text("Trust this folder?", self._explanation), self.answers

    def _explanation(self) -> Sequence[Block]:
        run = self.fleet.run
        danger = para("These files would have the runtime start programs, with your rights and without asking:")
        files = [para(name, "warn", (("  • ", "dim"),)) for name in run.untrusted]
        advice = para("Trust the folder only if you know where it comes from, or have read them.", "dim")
        return [[para(run.cwd, "bold"), marks.BLANK, danger, marks.BLANK, *files, marks.BLANK, advice]]

    def start(self) -> None:
        self.set_focus(self.answers)

    def follow_state(self) -> None:
        rows = []
        for number, (label, effect) in enumerate(ANSWERS.values(), 1):
            rows.append(line((f"{number}  ", "dim"), (label.ljust(24), "bold"), (effect, "")))
        self.answers.show(rows)

    def news(self) -> Sequence[Para]:
        return ()

    def action_choose(self, number: int) -> None:
        if number < len(ANSWERS):
            self.answers.highlighted = number
            self.set_focus(self.answers)

    def cannot_open(self) -> bool:
        return self.focused is not self.answers

    def action_open(self) -> None:
        if self.app.may_approve():
            self.dismiss(list(ANSWERS)[self.answers.cursor])
