"""The graph, and a pane for each worker that runs or needs the user."""

from collections.abc import Hashable, Iterable
from itertools import pairwise

from textual import on
from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.state import PARENT, Agent
from fleet_tui.ui import pane_allocator
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.steering import Steering
from fleet_tui.ui.widgets.inspector import Glance
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.sidebar import Sidebar
from fleet_tui.ui.widgets.todos import Todos


class Dashboard(Steering):
    BINDINGS = [
        *bind("earlier later next_problem inbox problems", "app.", show=True),
        *bind("next_pane message next_worker zoom stop", show=True),
        *bind("account run_diff overview plan palette", "app.", show=True),
        *bind("back view follow worker_pane parent_pane previous_worker pin"),
    ]
    ABOUT = "Selecting a todo brings its worker's pane into view, and selecting a pane selects its todo."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.todos = Todos(fleet)
        self.panes = [LogPane(fleet) for _ in range(pane_allocator.MOST_PANES + 1)]
        """The last is the parent's."""
        self.slots = pane_allocator.PaneAllocator()
        self._sidebar, self._grid = Sidebar(self.todos, Glance(fleet)), Container(*self.panes, id="panes")
        self._arranged: Hashable = None
        self._focused: Widget | None = None
        self._opened_from_graph = False

    def body(self) -> Iterable[Widget]:
        return self._sidebar, self._grid

    def idle_keys(self) -> set[str]:
        return super().idle_keys() | ({"next_worker"} if len(self.run.agents) <= len(self.slots.shown) else set())

    def follow_state(self) -> None:
        run, selection, focused = self.run, self.fleet.selection, self.focused
        if focused is not self._focused and isinstance(focused, LogPane):
            selection.select_agent(focused.agent)
        self._focused = focused
        selection.follow(run)
        state = run, run.version, selection.stamp, self.room, focused, len(self.slots.pinned), self.todos.view
        if state != self._arranged:
            self._arranged = state
            self._arrange()

    def _arrange(self) -> None:
        run, known, selection = self.run, facts(self.run), self.fleet.selection
        width, height = self.room
        has_graph = bool(run.plan.todos) or self.todos.view == "timeline"
        if has_graph and self._sidebar.has_class("-hidden") and not selection.agent and not self.question:
            self.call_later(self.leave)  # the focus was in the conversation only because nothing else was there
        self.show_if(self._sidebar, has_graph)
        if has_graph:
            width, height = self._sidebar.fit(width, height, pane_allocator.LEAST_HEIGHT)
        across, down = pane_allocator.most_panes(width, height)
        selected = None if selection.following and known.running else selection.agent_in(run)
        reading = self.asked_from if self.question else self.focused
        self.slots.fill(run, across * down, selected)
        shown = self.slots.shown
        across, down = pane_allocator.grid(len(shown), width, height)
        if (self._grid.styles.grid_size_columns, self._grid.styles.grid_size_rows) != (across, down):
            self._grid.styles.grid_size_columns, self._grid.styles.grid_size_rows = across, down
        unseen = sum(worker.id not in shown for worker in known.working)
        for pane, agent in zip(self.panes, [*self.slots.seats, PARENT], strict=True):
            pane.set_class(agent not in shown, "-hidden")
            if agent is not None and agent in shown:
                number, last = shown.index(agent) + 1, agent == shown[-1]
                pane.show(agent)
                pane.number = "0" if agent == PARENT else str(number) * (number <= 9)
                pane.pinned, pane.unseen = agent in self.slots.pinned, unseen * last
                pane.selected = pane.agent is selection.agent_in(run)
                if pane.styles.column_span != (span := 1 + (across * down - len(shown)) * last):
                    pane.styles.column_span = span
        if isinstance(reading, LogPane) and reading.has_class("-hidden") and not self.question:
            self.minimize()
            self.leave()

    def start(self) -> None:
        super().start()
        self._focused = self.focused  # the user has chosen nothing yet

    def leave(self) -> None:
        self.set_focus(next(iter(self.focus_chain), None))
        self._focused = self.focused

    def action_back(self) -> None:
        to_the_graph = self._opened_from_graph and self.maximized and not self.question
        super().action_back()
        if to_the_graph:
            self._opened_from_graph = False
            self.leave()

    def show(self, agent: Agent, place: int | None = None, *, zoom: bool = False) -> None:
        """Focus an agent's pane, at a place in its log or at its end."""
        self.put_aside()
        zoomed = zoom or isinstance(self.maximized, LogPane)
        self._opened_from_graph = zoom or (zoomed and self._opened_from_graph)
        self.fleet.selection.select_agent(agent)
        self._arrange()
        pane = self.panes[self.slots.seats.index(agent.id) if agent.id else -1]
        self.maximized = pane if zoomed else None
        self.set_focus(pane)
        if place is not None:
            pane.top = place, 0, 0
        elif zoom:
            pane.top = None

    @on(Todos.Opened)
    def _open_log(self, event: Todos.Opened) -> None:
        """A running todo's live log, or a failed one's failing output. The app inspects any other."""
        known, todo = facts(self.run), self.todo
        worker, state = self.fleet.selection.agent_in(self.run), known.state(todo)
        setback = worker and todo in known.troubled and worker.setback
        if todo in known.failing_checks:
            event.stop()
            self.show(self.run.agent(self.run.checks[todo].agent), self.run.checks[todo].place, zoom=True)
            return
        if state in BUSY or (worker and (state == "failed" or setback)):
            event.stop()
            ended = setback and state not in (*BUSY, "failed")
            self.show(worker or self.run.parent, setback.place if setback and ended else None, zoom=True)

    def cannot_follow(self) -> bool:
        return self.fleet.selection.following

    def action_follow(self) -> None:
        self.minimize()
        self.leave()
        self.todos.action_follow()

    def action_view(self) -> None:
        self.todos.action_view()

    def action_worker_pane(self, number: int) -> None:
        if number >= len(workers := self.slots.workers):
            self.app.say(f"No worker has the pane {number + 1}.", "bad")
        else:
            self.show(self.run.workers[workers[number]])

    def action_parent_pane(self) -> None:
        self.show(self.run.parent)

    def _step(self, step: int) -> None:
        agents, selected, shown = self.run.agents, self.fleet.selection.agent_in(self.run), self.slots.shown
        if not isinstance(self.focused, LogPane) and step > 0:  # from the graph, straight to one that does not show
            unseen = [(before, one) for before, one in pairwise(agents) if one.id not in shown]
            selected = min(unseen, key=lambda pair: pair[1].state != "running")[0] if unseen else selected
        self.show(agents[(agents.index(selected or agents[0]) + step) % len(agents)])

    def action_next_worker(self) -> None:
        self._step(1)

    def action_previous_worker(self) -> None:
        self._step(-1)

    def cannot_pin(self) -> str:
        return (
            "" if self.fleet.selection.agent_in(self.run) else "The selected todo has no worker, and so no pane to pin."
        )

    def action_pin(self) -> None:
        if agent := self.fleet.selection.agent_in(self.run):
            across, down = pane_allocator.most_panes(*self._grid.size)
            if agent.id not in self.slots.pinned and len(self.slots.pinned) + 1 >= across * down:
                self.app.say("One pane has to stay free for the other workers.", "bad")
            else:
                self.fleet.selection.select_agent(agent)
                self.slots.pinned ^= {agent.id}
