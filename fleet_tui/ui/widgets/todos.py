"""The todos, as a graph, a list or a timeline."""

from collections.abc import Hashable
from typing import get_args

from textual.geometry import Offset
from textual.message import Message

from fleet_tui.core.advice import shape_line
from fleet_tui.core.facts import BUSY, State, facts
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.graph.folds import folded
from fleet_tui.ui.keys import MOVES, bind
from fleet_tui.ui.rows import Row, fit, joined, phrase, toned, width_of
from fleet_tui.ui.views import checks, graph, marks
from fleet_tui.ui.views.timeline import Timeline
from fleet_tui.ui.views.todo_rows import STATE_WIDTH, TodoRows
from fleet_tui.ui.widgets.panel import Panel
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.todo_listing import TodoListing

DETAIL_WIDTH = 24
"""A row would like this much room after its id."""
AROUND_THE_TEXT = 11
"""The frame, the cursor, the marks and the gaps take this many cells of a row."""
_NO_CURSOR = ("  ", "")
_TITLES = {"graph": "Todos", "list": "Todos, as a list", "timeline": "Timeline"}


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
        """The user wants all that is known of the selected todo."""

    def __init__(self, fleet: FleetView, *, reviewing: bool = False) -> None:
        super().__init__(id="todos")
        self.fleet = fleet
        self._listing = TodoListing(fleet)
        self._reviewing = reviewing
        self._first_line = 0
        self._line_count = 0
        self._click_targets: list[str] = []
        """A click on a line selects the id that stands at the same place here."""
        self._revealed: Hashable = None
        """These are the lines and the height for which the pane last scrolled by itself."""
        self._came_from: str | None = None
        """This is the todo that the user left by following an edge."""

    # Layout

    @property
    def _has_wires(self) -> bool:
        geometry = self._listing.geometry
        if not geometry.layout.wires:
            return False
        return geometry.layout.width + min(geometry.id_width, DETAIL_WIDTH) + 5 <= self.room[0]

    def wanted_width(self) -> int:
        geometry = self._listing.geometry
        if self.view == "list":
            return geometry.id_width + STATE_WIDTH + self._listing.widest_title + AROUND_THE_TEXT
        if self.fleet.run.carrying_out:
            detail_width = max(DETAIL_WIDTH, len(graph.WAITS_FOR) + geometry.id_width)
        else:
            detail_width = max(DETAIL_WIDTH, self._listing.widest_in_the_plan)
        return max(1, geometry.layout.width) + geometry.id_width + detail_width + AROUND_THE_TEXT

    def wanted_height(self) -> int:
        run = self.fleet.run
        lines = len(run.workers) + 1 if self.view == "timeline" else len(facts(run).shown_plan.todos)
        return max(1, lines) + 2

    @property
    def view(self) -> str:
        return self._listing.view

    # Drawing

    def stamp(self) -> Hashable:
        fleet = self.fleet
        second = int(fleet.clock) if self.view == "timeline" else 0
        settings = self._listing.chosen_view, self._listing.filter
        return fleet.run, fleet.run.version, fleet.selection.stamp, len(fleet.comments), settings, second

    def draw(self, width: int, height: int) -> list[Row]:
        self.thumb = None
        self._click_targets = []
        listed = self._listing.ids()
        if not listed:
            return [phrase(self._why_empty(), "dim")]
        if self.view == "graph":
            return self._draw_graph(width, height)
        if self.view == "list":
            return self._draw_list(listed, width, height)
        return self._draw_timeline(listed, width, height)

    def _why_empty(self) -> str:
        if self._listing.filter:
            return self.app.keymap.fill_in("Nothing matches. {back} clears the filter.")
        nothing = "No worker has started" if self.view == "timeline" else "No todos"
        return f"{nothing} yet." if facts(self.fleet.run).running else f"{nothing}."

    def _todo_rows(self) -> TodoRows:
        return TodoRows(
            run=self.fleet.run,
            layout=self._listing.geometry.layout,
            id_width=self._listing.geometry.id_width,
            selected=self._listing.selected_todo,
            comments=self.fleet.comments,
            has_wires=self._has_wires,
            underlines_chain=self._reviewing,
        )

    def _scroll(self, line_count: int, height: int, wanted: list[int]) -> None:
        """Bring the wanted lines into view, the last one at any rate, unless the wheel has moved away from them."""
        if self._revealed != (tuple(wanted), height):
            self._revealed = tuple(wanted), height
            for line in wanted:
                self._first_line = min(max(self._first_line, line + 1 - height), line)
        hidden = line_count - height
        self._line_count = line_count
        self._first_line = max(0, min(self._first_line, hidden))
        self.thumb = self._first_line / hidden if hidden > 0 else None

    def _with_cursor(self, rows: list[Row], cursor_line: int, width: int) -> list[Row]:
        """Indent the visible rows, and highlight the one under the cursor."""
        cursor = ("▸ ", "run bold" if self.active else "dim")
        drawn = []
        for line, row in enumerate(rows, self._first_line):
            if line == cursor_line:
                drawn.append(toned(fit((cursor, *row), width), "lit"))
            else:
                drawn.append((_NO_CURSOR, *row))
        return drawn

    def _draw_graph(self, width: int, height: int) -> list[Row]:
        run = self.fleet.run
        layout = self._listing.geometry.layout
        selected_row = layout.row[self._listing.selected_todo]
        worths = [graph.worth(run, todo) for todo in layout.order]
        worths[selected_row] = "kept"
        lines = folded(worths, height)
        cursor_line = next(number for number, rows in enumerate(lines) if selected_row in rows)
        wanted = [cursor_line + 1, cursor_line - 1] if height > 2 else []
        if self.fleet.selection.following:
            states = facts(run).states
            busy = [number for number, rows in enumerate(lines) if states[layout.order[rows[0]]] in BUSY]
            if busy:
                wanted += [busy[-1], busy[0]]
        self._scroll(len(lines), height, [*wanted, cursor_line])
        visible = lines[self._first_line : self._first_line + height]
        self._click_targets = [layout.order[rows[-1]] for rows in visible]
        todo_rows = self._todo_rows()
        return self._with_cursor([todo_rows.in_graph(rows, width - 2) for rows in visible], cursor_line, width)

    def _scroll_list(self, listed: list[str], cursor_line: int, height: int) -> list[str]:
        """Bring the cursor into view, and return the ids that are visible then."""
        wanted = [cursor_line] if cursor_line >= 0 else []
        self._scroll(len(listed), height, wanted)
        return listed[self._first_line : self._first_line + height]

    def _draw_list(self, todos: list[str], width: int, height: int) -> list[Row]:
        cursor_line = self._listing.selected_place(todos)
        visible = self._scroll_list(todos, cursor_line, max(1, height))
        self._click_targets = visible
        todo_rows = self._todo_rows()
        return self._with_cursor([todo_rows.in_list(todo) for todo in visible], cursor_line, width)

    def _draw_timeline(self, workers: list[str], width: int, height: int) -> list[Row]:
        run = self.fleet.run
        cursor_line = self._listing.selected_place(workers)
        visible = self._scroll_list(workers, cursor_line, max(1, height - 1))
        self._click_targets = [visible[0], *visible]  # the first line is the axis
        timeline = Timeline(run, width - 2, self.fleet.clock)
        bars = [timeline.bar(run.workers[worker]) for worker in visible]
        return [(_NO_CURSOR, *timeline.axis()), *self._with_cursor(bars, cursor_line, width)]

    def heading(self) -> Row:
        run = self.fleet.run
        parts = [phrase(_TITLES[self._listing.chosen_view], "bold")]
        if self._listing.filter:
            total = len(run.workers) if self.view == "timeline" else len(facts(run).shown_plan.todos)
            parts.append(phrase(f"/{one_line(self._listing.filter, 24)}", "warn"))
            parts.append(phrase(f"{len(self._listing.ids())} of {total}", "warn"))
        elif self.view == "graph" and facts(run).shown_plan.graph.edges and not self._has_wires:
            parts.append(phrase("too many lines to draw", "warn"))
        return joined(parts)

    def corner(self) -> Row:
        """Show the selected todo's title, where no pane beside the graph has it."""
        run = self.fleet.run
        todo = self._listing.selected_todo
        if todo and run.carrying_out and self.screen.has_class("-narrow"):
            return ((one_line(run.plan.todos[todo].title), "dim"),)
        return ()

    def footing(self) -> Row:
        run = self.fleet.run
        if run.carrying_out:
            return graph.legend(run, self.room[0])
        plan = facts(run).goal_plan
        if not plan.todos:
            return ()
        shape = shape_line(plan)
        if len(shape) >= self.room[0]:  # The header has the number of todos too.
            shape = shape.partition("up to ")[2]
        with_coverage = joined([phrase(shape, "bold"), phrase(checks.coverage(run), "dim")])
        if width_of(with_coverage) >= self.room[0]:  # The dialog's last line counts the checks too.
            return phrase(shape, "bold")
        return with_coverage

    # Keys and the mouse

    def _select(self, listed: list[str], place: int) -> None:
        self._came_from = None
        if not listed:
            return
        selected = listed[max(0, min(place, len(listed) - 1))]
        if self.view == "timeline":
            self.fleet.selection.select_agent(self.fleet.run.workers[selected])
        else:
            self.fleet.selection.select_todo(selected)

    def _move(self, rows: int) -> None:
        listed = self._listing.ids()
        self._select(listed, self._listing.selected_place(listed) + rows)

    def _follow_edge(self, edges: dict[str, list[str]]) -> None:
        """Move back along the edge that was just followed, or else along the one to the nearest row."""
        todo = self._listing.selected_todo
        row_of = self._listing.geometry.layout.row
        linked = [other for other in edges.get(todo, ()) if other in row_of and other != todo]
        if not linked:
            return
        if self._came_from in linked:
            target = self._came_from
        else:
            target = min(linked, key=lambda other: abs(row_of[other] - row_of[todo]))
        if target not in self._listing.ids():
            self.clear_filter()
        self._came_from = todo
        self.fleet.selection.select_todo(target)

    def action_up(self) -> None:
        self._move(-1)

    def action_down(self) -> None:
        self._move(1)

    def action_left(self) -> None:
        self._follow_edge(self.fleet.run.plan.graph.needs)

    def action_right(self) -> None:
        self._follow_edge(self.fleet.run.plan.graph.needed_by)

    def action_page_up(self) -> None:
        self._move(-self.room[1])

    def action_page_down(self) -> None:
        self._move(self.room[1])

    def action_top(self) -> None:
        self._select(self._listing.ids(), 0)

    def action_bottom(self) -> None:
        listed = self._listing.ids()
        self._select(listed, len(listed) - 1)

    def cannot_follow(self) -> bool:
        return self._reviewing or self.fleet.selection.following or not self.fleet.run.carrying_out

    def action_follow(self) -> None:
        self.clear_filter()
        self._revealed = None
        self.fleet.selection.follow_again(self.fleet.run)

    def action_view(self) -> None:
        self._listing.choose_next_view()

    def action_find(self) -> None:
        label = "Filter todos by text or state"
        current = self._listing.filter
        self.post_message(Question(label, self._filter_by, text=current, empty=True, preview=self._filter_by))

    def _filter_by(self, text: str) -> None:
        self._listing.filter = " ".join(text.lower().split())
        if self._listing.filter:
            listed = self._listing.ids()
            exact = [place for place, name in enumerate(listed) if name.lower() == self._listing.filter]
            self._select(listed, exact[0] if exact else self._listing.selected_place(listed))

    def clear_filter(self) -> None:
        self._listing.filter = ""

    def cannot_back(self) -> bool:
        return not self._listing.filter

    def action_back(self) -> None:
        self.clear_filter()

    def cannot_copy(self) -> str:
        return "" if self._listing.selected_todo else "No todo is selected."

    def action_copy(self) -> None:
        self.app.copy(self._listing.selected_todo, "the todo's id")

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
        elif 0 <= at.y < len(self._click_targets):
            self._select(self._click_targets, at.y)

    def scroll_by(self, rows: int) -> None:
        self._first_line += rows

    def scroll_to_share(self, share: float) -> None:
        self._first_line = round(share * (self._line_count - self.room[1]))
