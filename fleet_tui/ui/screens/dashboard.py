"""The graph, and a pane for each worker."""

from collections.abc import Hashable, Iterable
from itertools import pairwise

from textual.containers import Container, Horizontal
from textual.widget import Widget

from fleet_tui.core.facts import facts
from fleet_tui.core.state import Agent
from fleet_tui.ui import pane_allocator
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.steering import Steering
from fleet_tui.ui.widgets.inspector import Glance, Summary
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.todos import Todos


class Dashboard(Steering):
    BINDINGS = [
        *bind("earlier later next_problem inbox problems", "app.", show=True),
        *bind("next_pane message next_worker zoom stop", show=True),
        *bind("account run_diff plan palette", "app.", show=True),
        *bind("back view worker_pane parent_pane previous_worker pin"),
    ]
    ABOUT = "Selecting a todo brings its worker's pane into view, and selecting a pane selects its todo."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.todos, self.summary = Todos(fleet), Summary(fleet)
        self.panes = [LogPane(fleet) for _ in range(pane_allocator.MOST_ACROSS * pane_allocator.MOST_DOWN)]
        self.slots = pane_allocator.PaneAllocator()
        self._grid = Container(*self.panes, id="panes")
        self._arranged: Hashable = None
        self._focused: Widget | None = None

    def body(self) -> Iterable[Widget]:
        yield Horizontal(self.todos, Glance(self.fleet), id="top")
        yield Horizontal(self._grid, self.summary)

    def idle_keys(self) -> set[str]:
        return super().idle_keys() | ({"next_worker"} if len(self.run.agents) <= len(self.slots.shown) else set())

    def follow_state(self) -> None:
        run, selection, focused = self.run, self.fleet.selection, self.focused
        if focused is not self._focused and isinstance(focused, LogPane) and focused.agent_id is not None:
            selection.select_agent(focused.agent)
        self._focused = focused
        state = run, run.version, selection.todo, selection.agent, self.app.size, focused, len(self.slots.pinned)
        if state != self._arranged:
            self._arranged = state
            self._arrange()

    def _arrange(self) -> None:
        run, (width, height) = self.run, self.app.size
        ended = facts(run).ended and not run.fault and not run.resumed
        beside = ended and width >= 110 and height >= 32
        reading = isinstance(self.asked_from if self.question else self.focused, LogPane)
        instead = ended and not beside and not reading and not self.fleet.session.traits.read_only
        top = max(3 if width < 110 else 8, min(self.todos.wanted_height(), height * 2 // 5))
        self._fill(width * 3 // 5 if beside else width, height - 3 - top)
        self.show_if(self.summary, beside or instead)
        self.show_if(self._grid, not instead)

    def _fill(self, width: int, height: int) -> None:
        run, known = self.run, facts(self.run)
        expected = run.stage == "autopilot_fleet" and (known.running or not run.workers)
        upcoming = [todo.id for todo in run.plan.todos.values() if todo.id not in known.attempts and expected]
        upcoming = [todo for todo in upcoming if run.plan.status(todo) != "done"]
        upcoming.sort(key=lambda todo: run.plan.graph.shape.rounds.get(todo, len(run.plan.todos)))
        wanted = 1 + len(run.workers) + len(upcoming)
        across, down = pane_allocator.grid(
            max(wanted, len(self.slots.shown)) if known.running else wanted, width, height
        )
        count = min(across * down, max(wanted, len(self.slots.shown)) if known.running else wanted)
        selected = self.fleet.selection.agent_in(run)
        # The first todo counts as selected from the start; it holds a pane only once the user has chosen it.
        self.slots.fill(
            run, count, selected if (self.selection.todo, self.selection.agent) != (None, None) else None, upcoming
        )
        if (self._grid.styles.grid_size_columns, self._grid.styles.grid_size_rows) != (across, down):
            self._grid.styles.grid_size_columns, self._grid.styles.grid_size_rows = across, down
        number = 0
        for slot, pane in enumerate(self.panes):
            agent = self.slots.shown[slot] if slot < count else None
            pane.set_class(slot >= count, "-hidden")
            pane.show(agent)
            number += agent != ""
            pane.number = "0" if agent == "" else str(number) * (number <= 9)
            pane.upcoming = self.slots.reserved.get(slot)
            pane.can_focus, pane.pinned = agent is not None, agent in self.slots.pinned
            pane.selected = selected is not None and agent == selected.id
            if pane.styles.column_span != (span := 1 + (across * down - count) * (slot == count - 1)):
                pane.styles.column_span = span
        if isinstance(self.focused, LogPane) and not self.focused.can_focus:
            self.minimize()
            self.set_focus(self.todos)

    def leave(self) -> None:
        self.set_focus(self.todos)

    def show(self, agent: Agent, place: int | None = None) -> None:
        """Focus an agent's pane, at a place in its log or at its end."""
        self.put_aside()
        zoomed = isinstance(self.maximized, LogPane)
        self.fleet.selection.select_agent(agent)
        self._arrange()
        self.show_if(self._grid, True)
        pane = self.panes[self.slots.shown.index(agent.id)]
        self.set_focus(pane)
        self.maximized = pane if zoomed else None
        if place is not None:
            pane.reveal((place, 0, 0))

    def action_view(self) -> None:
        self.todos.action_view()

    def action_worker_pane(self, number: int) -> None:
        workers = [agent for agent in self.slots.shown if agent != ""]
        if number >= len(workers) or (worker := workers[number]) is None:
            self.app.say(f"No worker has the pane {number + 1}.", "bad")
        else:
            self.show(self.run.workers[worker])

    def action_parent_pane(self) -> None:
        self.show(self.run.parent)

    def _step(self, step: int) -> None:
        agents, selected = self.run.agents, self.fleet.selection.agent_in(self.run)
        if not isinstance(self.focused, LogPane) and step > 0:  # from the graph, straight to one that does not show
            selected = next((a for a, b in pairwise(agents) if b.id not in self.slots.shown), selected)
        self.show(agents[(agents.index(selected or agents[0]) + step) % len(agents)])

    def action_next_worker(self) -> None:
        self._step(1)

    def action_previous_worker(self) -> None:
        self._step(-1)

    def cannot_pin(self) -> str:
        agent = self.fleet.selection.agent_in(self.run)
        if agent is None:
            return "The selected todo has no worker, and so no pane to pin."
        full = agent.id not in self.slots.pinned and len(self.slots.pinned) + 1 >= len(self.slots.shown) > 1
        return "One pane has to stay free for the other workers." * full

    def action_pin(self) -> None:
        if agent := self.fleet.selection.agent_in(self.run):
            self.fleet.selection.select_agent(agent)
            self.slots.pinned ^= {agent.id}
