"""The todos, as a graph, a list or a timeline."""

import bisect
from collections import Counter
from collections.abc import Hashable
from typing import get_args

from textual.geometry import Offset
from textual.message import Message

from fleet_tui.core.advice import shape_line
from fleet_tui.core.facts import State, facts
from fleet_tui.core.plan import Graph
from fleet_tui.core.text import listing, one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.graph import walk
from fleet_tui.ui.graph.layout import Drawing, Node, lay_out
from fleet_tui.ui.keys import MOVES, bind
from fleet_tui.ui.rows import Row, Span, fit, joined, size, split, toned, width_of
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.timeline import Timeline
from fleet_tui.ui.widgets.panel import Panel
from fleet_tui.ui.widgets.prompt import Question

BEST_AS_LIST = 100
_STAND_INS = {"cycle": "↻", "missing": "✗"}


class Todos(Panel):
    BINDINGS = [
        *MOVES,
        *bind("open", show="inspect"),
        *bind("view", show=True),
        *bind("find", show="filter"),
        *bind("left right copy back"),
    ]
    ABOUT = (
        "The todos. An arrow leads from a todo to one that waits for it; where two wires cross, the upright one is "
        "unbroken. ! marks a problem, ✎ a comment, ↻ a todo that closes a cycle. Under review, the longest chain is "
        "underlined. In the timeline, the thick bars are the workers that the run waited on.\n"
        + "   ".join(f"{marks.MARKS[state][0]} {state}" for state in get_args(State))
    )

    class Opened(Message):
        """The user wants to inspect the selected todo."""

    def __init__(self, fleet: FleetView, *, reviewing: bool = False) -> None:
        super().__init__(id="todos")
        self.fleet, self.filter = fleet, ""
        self._reviewing = reviewing
        self._view = ""
        self._drawn: tuple[Graph, tuple[int, int], Drawing | None] | None = None
        self._x = self._y = 0
        self._revealed: Hashable = None
        self._came_from: str | None = None

    # Layout

    def drawing(self) -> Drawing | None:
        """Laid out again only for another graph or another size of screen, never for a change of state."""
        graph, (width, height) = self.fleet.run.plan.graph, self.app.size
        bounds = width, height = (width if width < 110 else width * 3 // 5) - 4, height * 2 // 7 - 2
        if self._drawn is None or self._drawn[0] is not graph or self._drawn[1] != bounds:
            drawing = lay_out(graph, width)
            if drawing and graph.edges and len(drawing.lines) * 2 - 1 <= height and self.app.size.height >= 32:
                drawing = lay_out(graph, width, gap=2)
            self._drawn = graph, bounds, drawing
        return self._drawn[2]

    def wanted_height(self) -> int:
        if self.view == "graph" and (drawing := self.drawing()):
            return max(1, len(drawing.lines)) + 2
        run = self.fleet.run
        return max(1, len(run.workers) + 1 if self.view == "timeline" else len(run.plan.todos)) + 2

    @property
    def view(self) -> str:
        view = self._view or ("list" if len(self.fleet.run.plan.todos) > BEST_AS_LIST else "graph")
        return "list" if view == "graph" and (self.filter or self.drawing() is None) else view

    def _matches(self, *texts: str) -> bool:
        if self.filter in marks.MARKS:
            return self.filter == texts[0]
        return all(word in " ".join(texts).lower() for word in self.filter.split())

    def _listed(self) -> list[str]:
        """The ids on the rows of the list or the timeline."""
        run, known = self.fleet.run, facts(self.fleet.run)
        if self.view == "timeline":
            return [w.id for w in run.workers.values() if self._matches(w.state, w.label, w.name)]
        if not self.filter:
            return list(run.plan.todos)
        return [t.id for t in run.plan.todos.values() if self._matches(known.state(t.id), t.status, *t[:3])]

    def _place(self, listed: list[str]) -> int:
        agent = self.fleet.selection.agent_in(self.fleet.run)
        chosen = (agent and agent.id) if self.view == "timeline" else self.fleet.selection.todo_in(self.fleet.run)
        return listed.index(chosen) if chosen and chosen in listed else -1

    # Drawing

    def stamp(self) -> Hashable:
        run, selection = self.fleet.run, self.fleet.selection
        tick = int(self.fleet.clock) if self._view == "timeline" else 0
        return (
            run,
            run.version,
            selection.todo,
            selection.agent,
            len(self.fleet.comments),
            self._view,
            self.filter,
            tick,
        )

    def draw(self, width: int, height: int) -> list[Row]:
        self.thumb = None
        if self.view == "graph" and (drawing := self.drawing()) and drawing.nodes:
            return self._graph(drawing, width, height)
        if listed := self._listed():
            return self._rows(listed, width, height)
        if self.filter:
            return [((self.app.keymap.fill_in("Nothing matches. {back} clears the filter."), "dim"),)]
        nothing = "No worker has started yet." if self.view == "timeline" else "No todos yet."
        return [((nothing if facts(self.fleet.run).running else nothing.replace(" yet", ""), "dim"),)]

    def _mark(self, todo: str) -> Span:
        if (todo, -1) in self.fleet.comments:
            return "✎", "accent"
        return ("!", "bad bold") if todo in facts(self.fleet.run).troubled else (" ", "")

    def _node(self, node: Node, chain: set[str]) -> Row:
        todo, kind = node.key
        if kind != "todo":
            return ((f" {_STAND_INS[kind]} {node.label} ", "bad italic"),)
        state = facts(self.fleet.run).state(todo)
        tone = (
            "accent underline" if todo in chain else "" if state == "done" or self._reviewing else marks.MARKS[state][1]
        )
        row = ((" ", ""), marks.glyph(state), (node.label, tone), self._mark(todo))
        if todo != self.fleet.selection.todo_in(self.fleet.run):
            return row
        tone = f"{marks.MARKS[state][1].replace('dim', '')} reverse bold"
        return tuple((text, tone) for text, _ in row) if self.active else toned(row, "lit bold")

    def _graph(self, drawing: Drawing, width: int, height: int) -> list[Row]:
        here = drawing.nodes[self.fleet.selection.todo_in(self.fleet.run) or ""]
        if self._revealed != (here, width, height):
            self._revealed, margin = (here, width, height), max(0, min(16, (width - here.width) // 2))
            self._x = min(max(self._x, here.x + here.width + margin - width), here.x - margin)
            self._y = min(max(self._y, here.y + 1 + (height > 2) - height), here.y - (height > 2))
        self._x = max(0, min(self._x, drawing.width - width))
        self._scroll_within(len(drawing.lines), height)
        chain = set(self.fleet.run.plan.graph.shape.chain) if self._reviewing else set()
        rows = []
        for y in range(self._y, min(self._y + height, len(drawing.lines))):
            nodes, wires = drawing.rows.get(y, []), drawing.lines[y]
            spans, x = list[Span](), self._x
            for node in nodes[bisect.bisect_right(nodes, x, key=lambda node: node.x + node.width) :]:
                if node.x >= self._x + width:
                    break
                spans += [(wires[x : node.x], "dim"), *split(self._node(node, chain), max(0, x - node.x))[1]]
                x = node.x + node.width
            rows.append(split((*spans, (wires[x : self._x + width], "dim")), width)[0])
        return rows

    def _scroll_within(self, total: int, height: int) -> None:
        self._y = max(0, min(self._y, total - height))
        self.thumb = self._y / (total - height) if total > height else None

    def _rows(self, listed: list[str], width: int, height: int) -> list[Row]:
        run, place = self.fleet.run, self._place(listed)
        timeline = Timeline(run, width - 2, self.fleet.clock) if self.view == "timeline" else None
        height = max(1, height - bool(timeline))
        if self._revealed != (place, height) and place >= 0:
            self._revealed, self._y = (place, height), min(max(self._y, place + 1 - height), place)
        self._scroll_within(len(listed), height)
        shown = listed[self._y : self._y + height]
        name = min(26, max(size(one_line(todo, 30)) for todo in shown))
        rows: list[Row] = [(("  ", ""), *timeline.axis())] if timeline else []
        for number, key in enumerate(shown, self._y):
            row = timeline.bar(run.workers[key]) if timeline else self._list_row(key, name)
            cursor = ("▸ ", "run bold" if self.active else "dim")
            rows.append(toned(fit((cursor, *row), width), "lit") if number == place else (("  ", ""), *row))
        return rows

    def _list_row(self, todo: str, name_width: int) -> Row:
        plan, state = self.fleet.run.plan, facts(self.fleet.run).state(todo)
        tone = "accent underline" if self._reviewing and todo in plan.graph.shape.chain else "bold"
        needs = f"  ← {one_line(listing(plan.graph.needs[todo]))}" if plan.graph.needs[todo] else ""
        name = fit(((one_line(todo, 30), tone),), name_width)
        title = (one_line(plan.todos[todo].title, 200), "")
        return (
            marks.glyph(state),
            *name,
            self._mark(todo),
            (" ", ""),
            *fit((marks.word(state),), 10),
            title,
            (needs, "dim"),
        )

    def heading(self) -> Row:
        title = {"graph": "Todos", "list": "Todos, as a list", "timeline": "Timeline"}[self.view]
        return joined([((title, "bold"),), ((f"/{one_line(self.filter)}", "warn"),) if self.filter else ()])

    def corner(self) -> Row:
        """The selected todo, where no inspector stands beside the graph; and which way there is more."""
        todo, drawing = self.fleet.selection.todo_in(self.fleet.run), self.view == "graph" and self.drawing()
        more = "←" * (self._x > 0) + "→" * (drawing.width > self._x + self.room[0]) if drawing else ""
        title = (
            one_line(self.fleet.run.plan.todos[todo].title)
            if todo and drawing and self.screen.has_class("-narrow")
            else ""
        )
        return joined(((text, tone),) for text, tone in [(more and f"more {more}", "accent"), (title, "dim")] if text)

    def footing(self) -> Row:
        run = self.fleet.run
        if not run.carrying_out:
            return ((shape_line(run.plan), "bold"),) if run.plan.todos else ()
        counts = Counter[str](map(facts(run).state, run.plan.todos))
        states = [state for state in marks.MARKS if counts[state]]
        legend = joined(((marks.glyph(state), (f"{counts[state]} {state}", "dim")) for state in states), "  ")
        short = joined(((marks.glyph(state), (str(counts[state]), "dim")) for state in states), "  ")
        return legend if width_of(legend) < self.room[0] else short

    # Keys and the mouse

    def _select(self, listed: list[str], place: int) -> None:
        if listed and self.view == "timeline":
            self.fleet.selection.select_agent(self.fleet.run.workers[listed[max(0, min(place, len(listed) - 1))]])
        elif listed:
            self.fleet.selection.select_todo(listed[max(0, min(place, len(listed) - 1))])

    def _move(self, down: int = 0, right: int = 0) -> None:
        todo, drawing = self.fleet.selection.todo_in(self.fleet.run), self.view == "graph" and self.drawing()
        if drawing and todo is not None:
            target = walk.sideways(drawing, self.fleet.run.plan.graph, todo, right, self._came_from) if right else todo
            for _ in range(abs(down)):
                target = walk.upright(drawing, target, down)
            self._came_from = todo if right and target != todo else None
            self.fleet.selection.select_todo(target)
        elif right and todo is not None:
            graph = self.fleet.run.plan.graph
            linked = [other for other in (graph.needed_by if right > 0 else graph.needs)[todo] if other in graph.needs]
            self.fleet.selection.select_todo(next(iter(linked), todo))
        elif listed := self._listed():
            self._select(listed, self._place(listed) + down)

    def action_up(self) -> None:
        self._move(down=-1)

    def action_down(self) -> None:
        self._move(down=1)

    def action_left(self) -> None:
        self._move(right=-1)

    def action_right(self) -> None:
        self._move(right=1)

    def action_page_up(self) -> None:
        self._move(down=-self.room[1])

    def action_page_down(self) -> None:
        self._move(down=self.room[1])

    def _ends(self) -> list[str]:
        drawing = self.view == "graph" and self.drawing()
        return sorted(drawing.nodes, key=lambda todo: drawing.nodes[todo][:2]) if drawing else self._listed()

    def action_top(self) -> None:
        self._select(self._ends(), 0)

    def action_bottom(self) -> None:
        self._select(listed := self._ends(), len(listed))

    def action_view(self) -> None:
        views = ["graph", "list"] + ["timeline"] * self.fleet.run.carrying_out
        wanted = self._view = views[(views.index(self.view) + 1) % len(views)] if self.view in views else "graph"
        if self.view != wanted and not self.filter:
            self.app.say("This graph has too many long edges to draw; the inspector names each todo's.", "warn")

    def action_find(self) -> None:
        self.post_message(Question("Filter todos by text or state", self._filter_by, text=self.filter, empty=True))

    def _filter_by(self, text: str) -> None:
        self.filter = " ".join(text.lower().split())
        if self._place(listed := self._listed()) < 0:
            self._select(listed, 0)

    def cannot_back(self) -> bool:
        return not self.filter

    def action_back(self) -> None:
        self.filter = ""

    def cannot_copy(self) -> str:
        return "" if self.fleet.run.plan.todos else "No todo is selected."

    def action_copy(self) -> None:
        self.app.copy(self.fleet.selection.todo_in(self.fleet.run) or "", "the todo's id")

    def cannot_open(self) -> str:
        agent = self.fleet.selection.agent_in(self.fleet.run)
        if self.view == "timeline" and agent and not agent.link.todos:
            return f"{agent.label} works on no todo; its pane has its log."
        return self.cannot_copy()

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def clicked(self, at: Offset, times: int) -> None:
        x, y = at
        if times == 2 and self.can_focus and not self.cannot_open():
            self.action_open()
        if self.view == "graph" and (drawing := self.drawing()):
            for node in drawing.rows.get(y + self._y, ()):
                if node.x <= x + self._x < node.x + node.width and node.key.todo in drawing.nodes:
                    self.fleet.selection.select_todo(node.key.todo)
        elif y >= 0:
            self._select(self._listed(), self._y + y - (self.view == "timeline"))

    def scroll_by(self, rows: int) -> None:
        if self.thumb is None:
            self._x += rows * 4
        else:
            self._y += rows

    def scroll_to_share(self, share: float) -> None:
        self._y = round(share * (self.wanted_height() - self.size.height))
