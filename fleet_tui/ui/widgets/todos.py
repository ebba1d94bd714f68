"""The todos, as a graph, a list or a timeline."""

from collections.abc import Hashable
from typing import get_args

from textual.geometry import Offset
from textual.message import Message

from fleet_tui.core.advice import shape_line
from fleet_tui.core.facts import BUSY, State, facts
from fleet_tui.core.plan import Graph
from fleet_tui.core.text import listing, one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.graph.folds import folded
from fleet_tui.ui.graph.lanes import Layout, lay_out
from fleet_tui.ui.keys import MOVES, bind
from fleet_tui.ui.rows import Row, Span, fit, joined, size, toned, width_of
from fleet_tui.ui.views import checks, graph, marks
from fleet_tui.ui.views.timeline import Timeline
from fleet_tui.ui.widgets.panel import Panel
from fleet_tui.ui.widgets.prompt import Question

DETAIL = 24
"""The room that a row would like after its id."""
LONGEST_ALIGNED = 36
"""A longer id pushes its own row's detail aside, and not every row's."""


class Todos(Panel):
    BINDINGS = [
        *MOVES,
        *bind("open follow view", show=True),
        *bind("find", show="filter"),
        *bind("inspect left right copy back"),
    ]
    ABOUT = (
        "The todos, one to a row. A line runs down from a todo to those that wait for it; where two lines cross and "
        "do not join, the upright one is unbroken. → and ← feed a line that many share. ↑ marks what the selected "
        "todo waits for, ↓ what waits for it, ! a problem, ✎ a comment and ↻ a cycle. Under review, the longest chain "
        "is underlined. In the timeline, the thick bars are the workers that the run waited on.\n"
        + "   ".join(f"{marks.MARKS[state][0]} {state}" for state in get_args(State))
    )

    class Opened(Message):
        """The user wants what matters most about the selected todo now."""

    class Inspected(Message):
        """The user wants all that is known of it."""

    def __init__(self, fleet: FleetView, *, reviewing: bool = False) -> None:
        super().__init__(id="todos")
        self.fleet, self.filter = fleet, ""
        self._reviewing = reviewing
        self._view = "graph"
        self._laid_out: tuple[Graph, Layout, int] | None = None
        self._y = self._total = 0
        self._shown: list[str] = []
        """What a click on each line selects."""
        self._revealed: Hashable = None
        self._came_from: str | None = None

    # Layout

    def _measured(self) -> tuple[Layout, int]:
        """The layout and the width of the ids. They change with the graph alone, never with a state."""
        graph = self.fleet.run.plan.graph
        if self._laid_out is None or (self._laid_out[0] is not graph and self._laid_out[0] != graph):
            widths = [size(one_line(todo)) for todo in graph.ids]
            self._laid_out = graph, lay_out(graph), min(LONGEST_ALIGNED, max(widths, default=0))
        self._laid_out = graph, *self._laid_out[1:]
        return self._laid_out[1:]

    @property
    def _wired(self) -> bool:
        layout, ids = self._measured()
        return bool(layout.wires) and layout.width + min(ids, DETAIL) + 5 <= self.room[0]

    def wanted_width(self) -> int:
        layout, ids = self._measured()
        return max(1, layout.width) + ids + DETAIL + 11

    def wanted_height(self) -> int:
        run = self.fleet.run
        return max(1, len(run.workers) + 1 if self.view == "timeline" else len(run.plan.todos)) + 2

    @property
    def view(self) -> str:
        return "list" if self._view == "graph" and self.filter else self._view

    @property
    def _todo(self) -> str:
        return self.fleet.selection.todo_in(self.fleet.run) or ""

    def _matches(self, *texts: str) -> bool:
        if self.filter in marks.MARKS:
            return self.filter == texts[0]
        return all(word in " ".join(texts).lower() for word in self.filter.split())

    def _listed(self) -> list[str]:
        """The ids of the todos, or in the timeline of the workers, from the top down."""
        run, order = self.fleet.run, self._measured()[0].order
        if self.view == "timeline":
            return [w.id for w in run.workers.values() if self._matches(w.state, w.label, w.name)]
        if not self.filter:
            return order
        states, todos = facts(run).states, run.plan.todos
        return [todo for todo in order if self._matches(states[todo], todos[todo].status, *todos[todo][:3])]

    def _place(self, listed: list[str]) -> int:
        agent = self.fleet.selection.agent_in(self.fleet.run)
        chosen = (agent and agent.id) if self.view == "timeline" else self._todo
        return listed.index(chosen) if chosen is not None and chosen in listed else -1

    # Drawing

    def stamp(self) -> Hashable:
        run, tick = self.fleet.run, int(self.fleet.clock) if self._view == "timeline" else 0
        return run, run.version, self.fleet.selection.stamp, len(self.fleet.comments), self._view, self.filter, tick

    def draw(self, width: int, height: int) -> list[Row]:
        self.thumb, self._shown = None, []
        if listed := self._listed():
            return self._graph(width, height) if self.view == "graph" else self._rows(listed, width, height)
        if self.filter:
            return [((self.app.keymap.fill_in("Nothing matches. {back} clears the filter."), "dim"),)]
        nothing = "No worker has started yet." if self.view == "timeline" else "No todos yet."
        return [((nothing if facts(self.fleet.run).running else nothing.replace(" yet", ""), "dim"),)]

    def _scroll(self, total: int, height: int, *wanted: int) -> None:
        """Bring these lines into view, the last one at any rate, unless the wheel has moved away from them."""
        if self._revealed != (wanted, height):
            self._revealed = wanted, height
            for line in wanted:
                self._y = min(max(self._y, line + 1 - height), line)
        self._y, self._total = max(0, min(self._y, total - height)), total
        self.thumb = self._y / (total - height) if total > height else None

    def _with_cursor(self, row: Row, here: bool, width: int) -> Row:
        cursor = ("▸ ", "run bold" if self.active else "dim")
        return toned(fit((cursor, *row), width), "lit") if here else (("  ", ""), *row)

    def _graph(self, width: int, height: int) -> list[Row]:
        run, layout = self.fleet.run, self._measured()[0]
        here, worth = layout.row[self._todo], [graph.worth(run, todo) for todo in layout.order]
        worth[here] = "kept"
        lines = folded(worth, height)
        place = next(number for number, rows in enumerate(lines) if here in rows)
        around = [place + 1, place - 1] * (height > 2)
        if self.fleet.selection.following:
            states = facts(run).states
            busy = [n for n, rows in enumerate(lines) if states[layout.order[rows[0]]] in BUSY]
            around += busy[-1:] + busy[:1]
        self._scroll(len(lines), height, *around, place)
        lines, wires = lines[self._y : self._y + height], layout.width if self._wired else 0
        self._shown = [layout.order[rows[-1]] for rows in lines]
        drawn = (self._row(r[0], width - 2) if len(r) == 1 else graph.fold(run, layout, r, wires) for r in lines)
        return [self._with_cursor(row, here in rows, width) for row, rows in zip(drawn, lines, strict=True)]

    def _row(self, number: int, width: int) -> Row:
        run, (layout, ids) = self.fleet.run, self._measured()
        todo, needs = layout.order[number], run.plan.graph.needs
        node = marks.MARKS[facts(run).states[todo]]
        wires = graph.wires(layout, number, node, self._todo) if self._wired else (node,)
        arrow = "↑" if todo in needs[self._todo] else "↓" if self._todo in needs[todo] else " "
        start = (*wires, (f" {arrow} ", "accent"), *self._labelled(todo, ids, related=arrow != " "))
        return *start, *graph.undrawn(run, todo), *graph.detail(run, todo, width - width_of(start))

    def _labelled(self, todo: str, width: int, *, related: bool = False) -> Row:
        run, name = self.fleet.run, one_line(todo)
        quiet = run.carrying_out and facts(run).states[todo] in ("waiting", "done")
        tone = "bold" if todo == self._todo else "accent" if related else "dim" if quiet else ""
        chain = self._reviewing and todo in run.plan.graph.shape.chain
        return (name, tone + " underline" * chain), self._mark(todo), (" " * max(1, width + 1 - size(name)), "")

    def _mark(self, todo: str) -> Span:
        if (todo, -1) in self.fleet.comments:
            return "✎", "accent"
        troubles = facts(self.fleet.run).troubled.get(todo, ())
        return ("!", "bad bold") if any(problem.kind != "stranded" for problem in troubles) else (" ", "")

    def _rows(self, listed: list[str], width: int, height: int) -> list[Row]:
        run, place = self.fleet.run, self._place(listed)
        timeline = Timeline(run, width - 2, self.fleet.clock) if self.view == "timeline" else None
        height = max(1, height - bool(timeline))
        self._scroll(len(listed), height, *[place] * (place >= 0))
        shown = listed[self._y : self._y + height]
        self._shown = shown[:1] * bool(timeline) + shown
        rows = (timeline.bar(run.workers[key]) if timeline else self._list_row(key) for key in shown)
        axis = [(("  ", ""), *timeline.axis())] if timeline else []
        return [*axis, *(self._with_cursor(row, n == place, width) for n, row in enumerate(rows, self._y))]

    def _list_row(self, todo: str) -> Row:
        plan, state = self.fleet.run.plan, facts(self.fleet.run).states[todo]
        needs = f"  ← {one_line(listing(plan.graph.needs[todo]))}" if plan.graph.needs[todo] else ""
        about = (one_line(plan.todos[todo].title, 200), ""), (needs, "dim")
        return marks.glyph(state), *self._labelled(todo, self._measured()[1]), *fit((marks.word(state),), 10), *about

    def heading(self) -> Row:
        run, view = self.fleet.run, self._view
        title = (({"graph": "Todos", "list": "Todos, as a list", "timeline": "Timeline"}[view], "bold"),)
        if self.filter:
            matches = f"{len(self._listed())} of {len(run.workers if view == 'timeline' else run.plan.todos)}"
            return joined([title, ((f"/{one_line(self.filter, 24)}", "warn"),), ((matches, "warn"),)])
        unwired = view == "graph" and run.plan.graph.edges and not self._wired
        return joined([title, (("too many lines to draw", "warn"),) if unwired else ()])

    def corner(self) -> Row:
        """The selected todo's title, where no pane beside the graph has it."""
        run = self.fleet.run
        narrow = self._todo and run.carrying_out and self.screen.has_class("-narrow")
        return ((one_line(run.plan.todos[self._todo].title), "dim"),) if narrow else ()

    def footing(self) -> Row:
        run = self.fleet.run
        if not run.carrying_out:
            bare = checks.coverage(run)
            return joined([((shape_line(run.plan), "bold"),), ((bare, "dim"),) * bool(bare)]) if run.plan.todos else ()
        counts = facts(run).tally
        states = [state for state in marks.MARKS if counts[state]]
        legend = joined(((marks.glyph(state), (f"{counts[state]} {state}", "dim")) for state in states), "  ")
        short = joined(((marks.glyph(state), (str(counts[state]), "dim")) for state in states), "  ")
        return legend if width_of(legend) < self.room[0] else short

    # Keys and the mouse

    def _select(self, listed: list[str], place: int) -> None:
        self._came_from = None
        if listed and self.view == "timeline":
            self.fleet.selection.select_agent(self.fleet.run.workers[listed[max(0, min(place, len(listed) - 1))]])
        elif listed:
            self.fleet.selection.select_todo(listed[max(0, min(place, len(listed) - 1))])

    def _move(self, rows: int) -> None:
        self._select(listed := self._listed(), self._place(listed) + rows)

    def _walk(self, edges: dict[str, list[str]]) -> None:
        """Along an edge: back along the one just walked, or else to the nearest row."""
        todo, row = self._todo, self._measured()[0].row
        if linked := [other for other in edges.get(todo, ()) if other in row and other != todo]:
            target = min(linked, key=lambda other: (other != self._came_from, abs(row[other] - row[todo])))
            self._came_from, self.filter = todo, self.filter if target in self._listed() else ""
            self.fleet.selection.select_todo(target)

    def action_up(self) -> None:
        self._move(-1)

    def action_down(self) -> None:
        self._move(1)

    def action_left(self) -> None:
        self._walk(self.fleet.run.plan.graph.needs)

    def action_right(self) -> None:
        self._walk(self.fleet.run.plan.graph.needed_by)

    def action_page_up(self) -> None:
        self._move(-self.room[1])

    def action_page_down(self) -> None:
        self._move(self.room[1])

    def action_top(self) -> None:
        self._select(self._listed(), 0)

    def action_bottom(self) -> None:
        self._select(listed := self._listed(), len(listed))

    def cannot_follow(self) -> bool:
        return self._reviewing or self.fleet.selection.following or not self.fleet.run.carrying_out

    def action_follow(self) -> None:
        self.filter, self._revealed = "", None
        self.fleet.selection.follow_again(self.fleet.run)

    def action_view(self) -> None:
        views = ["graph", "list"] + ["timeline"] * self.fleet.run.carrying_out
        self._view = views[(views.index(self._view) + 1) % len(views)] if self._view in views else "graph"

    def action_find(self) -> None:
        label = "Filter todos by text or state"
        self.post_message(Question(label, self._filter_by, text=self.filter, empty=True, preview=self._filter_by))

    def _filter_by(self, text: str) -> None:
        self.filter = " ".join(text.lower().split())
        if self.filter:
            listed = self._listed()
            named = (number for number, key in enumerate(listed) if key.lower() == self.filter)
            self._select(listed, next(named, self._place(listed)))

    def cannot_back(self) -> bool:
        return not self.filter

    def action_back(self) -> None:
        self.filter = ""

    def cannot_copy(self) -> str:
        return "" if self.fleet.run.plan.todos else "No todo is selected."

    def action_copy(self) -> None:
        self.app.copy(self._todo, "the todo's id")

    def cannot_open(self) -> str:
        agent = self.fleet.selection.agent_in(self.fleet.run)
        if self.view == "timeline" and agent and not agent.link.todos:
            return f"{agent.label} works on no todo; its pane has its log."
        return self.cannot_copy()

    cannot_inspect = cannot_open

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def action_inspect(self) -> None:
        self.post_message(self.Inspected())

    def clicked(self, at: Offset, times: int) -> None:
        if times == 2 and self.can_focus and not self.cannot_open():
            self.action_open()
        elif 0 <= at.y < len(self._shown):
            self._select(self._shown, at.y)

    def scroll_by(self, rows: int) -> None:
        self._y += rows

    def scroll_to_share(self, share: float) -> None:
        self._y = round(share * (self._total - self.room[1]))
