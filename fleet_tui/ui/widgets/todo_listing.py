"""What the pane of the todos lists, and in which order: its view, its filter and the graph's layout."""

from itertools import islice

from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Graph
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.graph.lanes import Layout, lay_out
from fleet_tui.ui.rows import size, width_of
from fleet_tui.ui.views import graph, marks

MOST_MEASURED = 100
"""The graph's width is worked out for each frame, so only this many todos of a plan count."""
LONGEST_ALIGNED = 36
"""A longer id pushes its own row's detail aside, and not every row's."""


class Geometry:
    """The layout and the width of the ids. They change with the graph alone, never with a state."""

    def __init__(self, plan_graph: Graph) -> None:
        self.graph = plan_graph
        self.layout: Layout = lay_out(plan_graph)
        widest_id = max((size(one_line(todo)) for todo in plan_graph.ids), default=0)
        self.id_width = min(LONGEST_ALIGNED, widest_id)


class TodoListing:
    def __init__(self, fleet: FleetView) -> None:
        self.filter = ""
        self.chosen_view = "graph"
        self._fleet = fleet
        self._last_geometry: Geometry | None = None

    @property
    def geometry(self) -> Geometry:
        plan_graph = facts(self._fleet.run).shown_plan.graph
        last = self._last_geometry
        if last is not None and (last.graph is plan_graph or last.graph == plan_graph):
            last.graph = plan_graph  # Next time, the cheap test of identity is enough.
            return last
        self._last_geometry = Geometry(plan_graph)
        return self._last_geometry

    @property
    def widest_title(self) -> int:
        return max((size(todo.title[:200]) for todo in facts(self._fleet.run).shown_plan.todos.values()), default=0)

    @property
    def widest_in_the_plan(self) -> int:
        """Under review, a row of the graph shows its todo's checks, or else its title."""
        run = self._fleet.run
        measured = islice(facts(run).shown_plan.todos, MOST_MEASURED)
        return max((width_of(graph.planned(run, todo)) for todo in measured), default=0)

    @property
    def view(self) -> str:
        """The view that is drawn. While a filter is set, the list stands in for the graph."""
        if self.chosen_view == "graph" and self.filter:
            return "list"
        return self.chosen_view

    def choose_next_view(self) -> None:
        if self.chosen_view == "graph":
            self.chosen_view = "list"
        elif self.chosen_view == "list" and self._fleet.run.carrying_out:
            self.chosen_view = "timeline"
        else:
            self.chosen_view = "graph"

    def ids(self) -> list[str]:
        """Return the ids of the todos, or in the timeline of the workers, from the top down."""
        run = self._fleet.run
        if self.view == "timeline":
            workers = run.workers.values()
            return [worker.id for worker in workers if self._matches(worker.state, worker.label, worker.name)]
        order = self.geometry.layout.order
        if not self.filter:
            return order
        states = facts(run).states
        matching = []
        for todo_id in order:
            todo = run.plan.todos[todo_id]
            if self._matches(states[todo.id], todo.status, todo.id, todo.title, todo.description):
                matching.append(todo.id)
        return matching

    def _matches(self, state: str, *texts: str) -> bool:
        if self.filter in marks.MARKS:
            return self.filter == state
        searched = " ".join([state, *texts]).lower()
        return all(word in searched for word in self.filter.split())

    @property
    def selected_todo(self) -> str:
        return self._fleet.selection.todo_in(self._fleet.run) or ""

    def selected_place(self, listed: list[str]) -> int:
        """Return the place of the selected todo or worker in the list, or -1 if it is not there."""
        selected = self.selected_todo
        if self.view == "timeline":
            agent = self._fleet.selection.agent_in(self._fleet.run)
            if agent is None:
                return -1
            selected = agent.id
        return listed.index(selected) if selected in listed else -1
