"""A todo's whole row, in the graph and in the list."""

from collections.abc import Container
from dataclasses import dataclass

from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.ui.graph.lanes import Layout
from fleet_tui.ui.rows import Row, Span, fit, size, width_of
from fleet_tui.ui.views import graph, marks

STATE_WIDTH = 12


@dataclass
class TodoRows:
    """Makes the rows of one frame."""

    run: Run
    layout: Layout
    id_width: int
    selected: str
    comments: Container[tuple[str, int]]
    has_wires: bool
    underlines_chain: bool

    def in_graph(self, rows: range, width: int) -> Row:
        """Return one line of the graph, which is a single row of the layout or a fold of several."""
        if len(rows) > 1:
            wires_width = self.layout.width if self.has_wires else 0
            return graph.fold(self.run, self.layout, rows, wires_width)
        todo = self.layout.order[rows[0]]
        node = marks.MARKS[self._state(todo)]
        wires = graph.wires(self.layout, rows[0], node, self.selected) if self.has_wires else (node,)
        arrow = self._arrow(todo)
        start = (*wires, (f" {arrow} ", "accent"), *self._padded_id(todo, is_neighbour=arrow != " "))
        notes = (*graph.undrawn(self.run, todo), *graph.detail(self.run, todo, width - width_of(start)))
        if not notes:
            return _without_blank_end(start)
        return *start, *notes

    def in_list(self, todo: str) -> Row:
        plan = self.run.plan
        state = self._state(todo)
        row = [
            marks.glyph(state),
            *self._padded_id(todo, is_neighbour=False),
            *fit((marks.word(state),), STATE_WIDTH),
            (one_line(plan.todos[todo].title, 200), ""),
        ]
        if needs := plan.graph.needs[todo]:
            row.append((f"  ← {one_line(listing(needs))}", "dim"))
        return tuple(row)

    def _state(self, todo: str) -> str:
        """Return the state as the legend counts it. In a fleet, a todo runs only while a worker is on it."""
        known = facts(self.run)
        state = known.states[todo]
        if state != "running" or not known.tally["in progress"]:
            return state
        has_a_worker = any(todo in worker.link.todos for worker in known.working)
        return state if has_a_worker else "in progress"

    def _arrow(self, todo: str) -> str:
        """Return ↑ if the selected todo waits for this one, ↓ if this one waits for it, or else a space."""
        needs = self.run.plan.graph.needs
        if todo in needs[self.selected]:
            return "↑"
        if self.selected in needs[todo]:
            return "↓"
        return " "

    def _padded_id(self, todo: str, *, is_neighbour: bool) -> Row:
        if todo == self.selected:
            tone = "bold"
        elif is_neighbour:
            tone = "accent"
        elif self.run.carrying_out and facts(self.run).states[todo] in ("waiting", "done", "dropped"):
            tone = "dim"
        else:
            tone = ""
        if self.underlines_chain and todo in facts(self.run).shown_plan.graph.shape.chain:
            tone += " underline"
        name = one_line(todo)
        padding = " " * max(1, self.id_width + 1 - size(name))
        return (name, tone), self._mark(todo), (padding, "")

    def _mark(self, todo: str) -> Span:
        if (todo, -1) in self.comments:
            return "✎", "accent"
        problems = facts(self.run).troubled.get(todo, ())
        if any(problem.kind != "stranded" for problem in problems):
            return "!", "bad bold"
        return " ", ""


def _without_blank_end(row: Row) -> Row:
    """Drop the padding, which would be shown as an ellipsis where it does not fit."""
    while row and row[-1][0].isspace():
        row = row[:-1]
    return row
