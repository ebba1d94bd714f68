"""What the conversation shows before there is a goal."""

from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Para, Row, fit, para, wrap
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.panel import Canvas

_STEPS = {
    "Plan": "The agent reads the code, and writes a plan with todos.",
    "Review": "You comment, edit, and choose how it is carried out.",
    "Watch": "A live graph, and a log for each worker.",
    "Summary": "What got done, what did not, and why.",
}
_PLANNING_STEPS = ("Plan", "Review")
_LOGO = ("✓      ", "├─●    ", "├─│─●  ", "○─┴─╯  ")
_LOGO_TONES = {"✓": "ok", "●": "run"}
LABEL_WIDTH = 9
MOST_WIDTH = 70


def _logo() -> list[Para]:
    rows = [tuple((character, _LOGO_TONES.get(character, "dim")) for character in text) for text in _LOGO]
    rows[1] += (("  fleet-tui", "accent bold"),)
    return [Para(row) for row in rows]


class Welcome(Canvas):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="welcome")
        self.fleet = fleet

    def _steps(self) -> list[Para]:
        steps = []
        for name, text in _STEPS.items():
            if name in _PLANNING_STEPS and self.fleet.session.traits.skips_planning:
                continue
            steps.append(para(text, "", ((name.ljust(LABEL_WIDTH), "run bold"),)))
        return steps

    def _setting(self) -> list[Para]:
        """The rows of the model and the account stand there from the start, so that nothing moves when they fill."""
        run = self.fleet.run
        unknown = "not known" if run.fault else "…"
        model = run.current_model or unknown
        account = unknown
        if run.account and run.account.billing == "own provider":
            account = run.account.name
        elif run.account:
            account = f"{run.account.name}, billed in {run.account.billing}"
            model += self.app.keymap.fill_in(" ({back}, then {model} lists the others)")
        rows = {"Model": model, "Account": account}
        return [
            *self._place(),
            *(para(text, "dim", marks.labelled(label, LABEL_WIDTH)) for label, text in rows.items()),
        ]

    def _place(self) -> list[Para]:
        run = self.fleet.run
        label = "Worktree" if run.worktree else "Folder"
        rows = [para(run.cwd or "the runtime's folder", "dim", marks.labelled(label, LABEL_WIDTH))]
        if self.fleet.may_choose_a_worktree:
            box = "[x]" if run.wants_worktree else "[ ]"
            choice = self.app.keymap.fill_in(f"{box} work in a worktree, and leave this folder to me ({{worktree}})")
            rows.append(para(choice, "ok" if run.wants_worktree else "dim", marks.labelled("", LABEL_WIDTH)))
        return rows

    def picture(self, width: int, height: int) -> list[Row]:
        paragraphs = [*_logo(), marks.BLANK, *self._steps(), marks.BLANK, *self._setting()]
        if remark := self.fleet.session.traits.welcome:
            paragraphs += [marks.BLANK, para(remark, "warn")]
        if self.fleet.run.worktree:
            paragraphs += [marks.BLANK, *(para(notice, "warn") for notice in self.fleet.run.notices)]
        text_width = min(MOST_WIDTH, width - 4)
        text = [row for paragraph in paragraphs for row in wrap(paragraph, text_width)]
        text = text[-height:]

        indent = (" " * ((width - text_width) // 2), "")
        top_margin = (height - len(text)) // 2
        rows: list[Row] = [() for _ in range(height)]
        rows[top_margin : top_margin + len(text)] = text
        return [fit((indent, *row), width) for row in rows]
