"""Whether the folder's own hooks and MCP servers may run."""

from collections.abc import Iterable, Sequence

from textual.widget import Widget

from fleet_tui.core import commands
from fleet_tui.core.commands import Trust
from fleet_tui.ui.rows import Para, Row, line, para
from fleet_tui.ui.screens.base import RunPage
from fleet_tui.ui.screens.simple import Text
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.pager import Block, Chooser

ANSWERS: dict[Trust, tuple[str, str]] = {
    "no": ("Do not trust it", "Go on with them switched off"),
    "session": ("Trust it this once", "They run in this session"),
    "user": ("Trust it from now on", "Also in Copilot CLI"),
}


class Answers(Chooser):
    LABELS = {"open": "decide"}

    def build(self) -> Sequence[Block]:
        rows = enumerate(ANSWERS.values(), 1)
        return [[line((f"{n}  ", "dim"), (answer.ljust(24), "bold"), (effect, ""))] for n, (answer, effect) in rows]

    def heading(self) -> Row:
        return (("Your decision", "bold"),)


class Trusting(RunPage):
    TAKES = ()
    HINTS = ("move", "open", "back")
    LABELS = {"back": "do not trust"}

    def __init__(self) -> None:
        super().__init__()
        self.answers = Answers(id="answers")

    def body(self) -> Iterable[Widget]:
        return Text("Trust this folder?", self._explanation), self.answers

    def _explanation(self) -> Sequence[Block]:
        why = "These files would have the runtime start programs, with your rights and without asking:"
        files = [para(name, "warn", (("  • ", "dim"),)) for name in self.run.untrusted]
        advice = para("Trust the folder only if you know where it comes from, or have read them.", "dim")
        return [[para(self.run.cwd, "bold"), marks.BLANK, para(why), marks.BLANK, *files, marks.BLANK, advice]]

    def start(self) -> None:
        self.set_focus(self.answers)

    def news(self) -> Sequence[Para]:
        return ()

    def do_choose(self) -> None:
        if self.shell.number < len(ANSWERS):
            self.answers.move_to(self.shell.number)
            self.set_focus(self.answers)

    async def do_open(self) -> None:
        if self.focused is self.answers:
            await self.leave(list(ANSWERS)[self.answers.cursor])

    async def leave(self, answer: Trust = "no") -> None:
        self.fleet.order(commands.DecideTrust(answer))
        await super().leave()
