"""What has gone wrong, what waits behind it, and what the user can do."""

from dataclasses import dataclass

from textual.geometry import Offset
from textual.message import Message

from fleet_tui.core.facts import facts
from fleet_tui.core.problems import REMEDIES, Problem
from fleet_tui.core.text import listing, one_line
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Para, Row, para
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.pager import Chooser


class Problems(Chooser):
    ABOUT = "Each problem is worked out from the todos and the events, and is gone once it is fixed."
    BINDINGS = bind("open", show="go to the log")

    @dataclass
    class Opened(Message):
        problem: Problem

    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet
        self._found: list[Problem] = []

    @property
    def chosen(self) -> Problem | None:
        return self._found[min(self.cursor, len(self._found) - 1)] if self._found else None

    def count(self) -> int:
        found, chosen = facts(self.fleet.run).causes, self.chosen
        if found is not self._found:
            self._found = found
            self.cursor = next((n for n, one in enumerate(found) if chosen and one.key == chosen.key), self.cursor)
        return len(found)

    def block(self, index: int) -> Block:
        problem = self._found[index]
        todos = tuple(filter(None, (problem.todo, *problem.also)))
        held_up = facts(self.fleet.run).held_up(problem.holds_up)
        about = listing(todos) or (self.fleet.run.agent(problem.worker).label if problem.worker else "")
        indent = (("  ", ""),)
        return [
            Para((("! ", "bad bold"), (problem.kind, "bad bold"), (f"  {one_line(about)}", "bold"))),
            para(problem.message, "", indent),
            *([para(f"Holding {len(held_up)}: {listing(held_up, 20)}", "warn", indent)] * bool(held_up)),
            para(REMEDIES[problem.kind], "dim", indent),
            *[marks.BLANK] * (index + 1 < len(self._found)),
        ]

    @property
    def selection(self) -> Selection:
        """What retry and the other keys act on here."""
        chosen = self.chosen if self.count() else None
        todo = chosen and chosen.todo
        return Selection(todo or None, None if todo else (chosen and chosen.worker) or "", following=False)

    def heading(self) -> Row:
        return ((facts(self.fleet.run).trouble or "Problems", "bold"),)

    def nothing(self) -> Block:
        return [para(self.app.keymap.fill_in("No problems. Any that arise appear here; {back} goes back."), "dim")]

    def action_open(self) -> None:
        if self.chosen:
            self.post_message(self.Opened(self.chosen))

    def clicked(self, at: Offset, times: int) -> None:
        super().clicked(at, times)
        if times == 2:
            self.action_open()
