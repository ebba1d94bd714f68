"""What has gone wrong, what waits behind it, and what the user can do."""

from dataclasses import dataclass

from textual.geometry import Offset
from textual.message import Message

from fleet_tui.core.agents import PARENT
from fleet_tui.core.facts import facts
from fleet_tui.core.problems import REMEDIES, Problem
from fleet_tui.core.text import listing, one_line
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Para, Row, para, phrase
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.inline import inline
from fleet_tui.ui.widgets.chooser import Chooser

_INDENT = (("  ", ""),)


class Problems(Chooser):
    ABOUT = "Each problem is worked out from the todos and the events, and is gone once it is fixed."
    BINDINGS = [
        *bind("open", show="go to the log"),
        *bind("run_diff", show="its changes"),
        *bind("dismiss_warning", show=True),
    ]

    @dataclass
    class Opened(Message):
        problem: Problem

    @dataclass
    class ChangesWanted(Message):
        problem: Problem | None

    @dataclass
    class Dismissed(Message):
        problem: Problem

    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet
        self._problems: list[Problem] = []

    @property
    def chosen(self) -> Problem | None:
        if not self._problems:
            return None
        return self._problems[min(self.cursor, len(self._problems) - 1)]

    def count(self) -> int:
        self._update()
        return len(self._problems)

    def _update(self) -> None:
        """Take the current problems. The cursor stays on its problem while that lasts."""
        current = facts(self.fleet.run).causes
        if current is self._problems:
            return
        chosen = self.chosen
        self._problems = current
        keys = [problem.key for problem in current]
        if chosen and chosen.key in keys:
            self.cursor = keys.index(chosen.key)

    def block(self, index: int) -> Block:
        problem = self._problems[index]
        subject = one_line(self._subject(problem))
        paras = [
            Para((("! ", "bad bold"), (problem.kind, "bad bold"), (f"  {subject}", "bold"))),
            Para(inline(one_line(problem.message)), _INDENT),
        ]
        if held_up := facts(self.fleet.run).held_up(problem.holds_up):
            paras.append(para(f"Holding {len(held_up)}: {listing(held_up, 20)}", "warn", _INDENT))
        paras.append(para(REMEDIES[problem.kind], "dim", _INDENT))
        if files := self._files_of(problem):
            way = self.app.keymap.fill_in("{run_diff} ")
            paras.append(
                Para(((way, "run bold"), (one_line(f"shows the changes to {listing(files)}"), "dim")), _INDENT)
            )
        if index < len(self._problems) - 1:
            paras.append(marks.BLANK)
        return paras

    def _files_of(self, problem: Problem) -> list[str]:
        if problem.path:
            return [problem.path]
        return [file.path for file in facts(self.fleet.run).work.get(problem.todo or "", ())]

    def _subject(self, problem: Problem) -> str:
        """Name the problem's todos or, if it has none, its worker."""
        todos = [todo for todo in (problem.todo, *problem.also) if todo]
        if todos:
            return listing(todos)
        if problem.worker:
            return self.fleet.run.agent(problem.worker).label
        return ""

    @property
    def selection(self) -> Selection:
        """The todo or the agent that retry and the other keys act on here."""
        self._update()
        chosen = self.chosen
        if chosen and chosen.todo:
            return Selection(todo=chosen.todo, following=False)
        if chosen and chosen.worker:
            return Selection(agent=chosen.worker, following=False)
        return Selection(agent=PARENT, following=False)

    def heading(self) -> Row:
        return phrase(facts(self.fleet.run).trouble or "Problems", "bold")

    def nothing(self) -> Block:
        return [para(self.app.keymap.fill_in("No problems. Any that arise appear here; {back} goes back."), "dim")]

    def action_open(self) -> None:
        if self.chosen:
            self.post_message(self.Opened(self.chosen))

    def action_run_diff(self) -> None:
        self.post_message(self.ChangesWanted(self.chosen))

    def cannot_dismiss_warning(self) -> str:
        if self.chosen and self.chosen.is_warning:
            return ""
        return "Only a warning can be dismissed: a problem that holds nothing up and fails no run."

    def action_dismiss_warning(self) -> None:
        if self.chosen:
            self.post_message(self.Dismissed(self.chosen))

    def clicked(self, at: Offset, times: int) -> None:
        super().clicked(at, times)
        if times == 2:
            self.action_open()
