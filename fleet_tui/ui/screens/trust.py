"""Whether the folder's own hooks and MCP servers may run."""

from collections.abc import Iterable, Sequence

from textual.screen import ModalScreen
from textual.widget import Widget

from fleet_tui.core.commands import Trust
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Para, line, para
from fleet_tui.ui.screens.run_page import RunPage
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.menu import Menu
from fleet_tui.ui.widgets.pager import Text

ANSWERS: dict[Trust, tuple[str, str]] = {
    "no": ("Do not trust it", "Continue with them switched off"),
    "session": ("Trust it this once", "They run in this session"),
    "user": ("Trust it from now on", "Also in Copilot CLI"),
}


class TrustDialog(RunPage[Trust], ModalScreen[Trust]):
    BINDINGS = [*bind("open", show="decide"), *bind("back", show="do not trust"), *bind("choose")]

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.answers = Menu("Your decision", id="answers")

    def body(self) -> Iterable[Widget]:
        return Text("Trust this folder?", self._explanation), self.answers

    def _explanation(self) -> Sequence[Block]:
        why = "These files would have the runtime start programs, with your rights and without asking:"
        files = [para(name, "warn", (("  • ", "dim"),)) for name in self.run.untrusted]
        advice = para("Trust the folder only if you know where it comes from, or have read them.", "dim")
        return [[para(self.run.cwd, "bold"), marks.BLANK, para(why), marks.BLANK, *files, marks.BLANK, advice]]

    def start(self) -> None:
        self.set_focus(self.answers)

    def follow_state(self) -> None:
        rows = enumerate(ANSWERS.values(), 1)
        self.answers.show(
            [line((f"{n}  ", "dim"), (answer.ljust(24), "bold"), (does, "")) for n, (answer, does) in rows]
        )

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
