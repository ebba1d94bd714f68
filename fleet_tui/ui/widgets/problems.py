"""What has gone wrong, what waits behind it, and what the user can do."""

from collections.abc import Hashable

from fleet_tui.core.facts import facts
from fleet_tui.core.problems import REMEDIES, Problem
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.ui.rows import Para, Row, para
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.bound import Bound
from fleet_tui.ui.widgets.pager import Block, Chooser


class Problems(Bound, Chooser):
    HINTS = ("move", "open", "retry", "set_status", "edit")
    LABELS = {"open": "go to the log"}
    ABOUT = "Each problem is worked out from the todos and the events, and is gone once it is mended."

    def __init__(self) -> None:
        super().__init__()
        self._found: list[Problem] = []
        self._acted_on: Hashable = None

    @property
    def chosen(self) -> Problem | None:
        return self._found[min(self.cursor, len(self._found) - 1)] if self._found else None

    def count(self) -> int:
        found, chosen = facts(self.run).problems, self.chosen
        if found is not self._found:
            self._found = found
            self.cursor = next((n for n, one in enumerate(found) if chosen and one.key == chosen.key), self.cursor)
        return len(found)

    def block(self, index: int) -> Block:
        problem = self._found[index]
        todos = tuple(filter(None, (problem.todo, *problem.also)))
        held_up = facts(self.run).held_up(todos)
        about = listing(todos) or (self.run.agent(problem.worker).label if problem.worker else "")
        indent = (("  ", ""),)
        return [
            Para((("! ", "bad bold"), (problem.kind, "bad bold"), (f"  {one_line(about)}", "bold"))),
            para(problem.message, "", indent),
            *(
                [para(f"Holds up {plural(len(held_up), 'todo')}: {listing(held_up, 8)}", "warn", indent)]
                * bool(held_up)
            ),
            para(REMEDIES[problem.kind], "dim", indent),
            *[marks.BLANK] * (index + 1 < len(self._found)),
        ]

    def draw(self, width: int, height: int) -> list[Row]:
        rows, chosen = super().draw(width, height), self.chosen
        if chosen and chosen.key != self._acted_on:  # so that retry and the other keys act on it
            self._acted_on = chosen.key
            self.desk.todo, self.desk.agent = (
                chosen.todo or self.desk.todo,
                None if chosen.todo else chosen.worker or "",
            )
        return rows

    def heading(self) -> Row:
        return ((plural(len(self._found), "problem") if self._found else "Problems", "bold"),)

    def nothing(self) -> Block:
        return [para(self.shell.keyed("No problems. Any that arise appear here; {back} goes back."), "dim")]

    async def do_open(self) -> None:
        if chosen := self.chosen:
            in_a_log = chosen.worker is not None or chosen.place is not None
            agent = self.run.agent(chosen.worker or "") if in_a_log else None
            await self.fleet.navigation.go_to(agent, chosen.place)
