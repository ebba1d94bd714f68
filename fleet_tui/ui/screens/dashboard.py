"""The graph, and a pane for each worker."""

from collections.abc import Hashable, Iterable
from itertools import pairwise

from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Agent
from fleet_tui.ui import pane_allocator
from fleet_tui.ui.screens.base import RunPage
from fleet_tui.ui.widgets.inspector import Account, Glance
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.todos import Todos

TALL = 32


class Dashboard(RunPage):
    ABOUT = "Selecting a todo brings its worker's pane into view, and selecting a pane selects its todo."
    HINTS = (
        "go_on",
        "reconcile",
        "earlier",
        "later",
        "next_problem",
        "inbox",
        "problems",
        "next_pane",
        "message",
        "next_worker",
        "zoom",
        "stop",
        "account",
        "run_diff",
        "plan",
        "palette",
    )

    def __init__(self) -> None:
        super().__init__()
        self.todos, self.account = Todos(), Account(id="account")
        self.panes = [LogPane() for _ in range(pane_allocator.MOST_ACROSS * pane_allocator.MOST_DOWN)]
        self.slots = pane_allocator.PaneAllocator()
        self._grid = Container(*self.panes, id="panes")
        self._arranged: Hashable = None
        self._graph_height = 0
        self._focused: Widget | None = None

    def body(self) -> Iterable[Widget]:
        return self.todos, self.account, Glance(), self._grid

    def hints(self) -> list[tuple[str, str, str]]:
        """What needs the user comes first, so that a narrow footer keeps it."""
        hidden = len(self.run.agents) - sum(agent is not None for agent in self.slots.shown)
        self.LABELS = {"next_worker": f"{hidden} more"}
        pressing = (
            "move",
            "open",
            "go_on",
            "reconcile",
            "inbox",
            "problems",
            "earlier",
            "later",
            "retry",
            "next_worker",
        )
        return sorted(super().hints(), key=lambda hint: hint[0] not in pressing)

    def arrange_panes(self) -> None:
        run, desk, focused = self.run, self.desk, self.focused
        if focused is not self._focused and isinstance(focused, LogPane) and focused.agent_id is not None:
            desk.select_agent(focused.agent)
        self._focused = focused
        state = run, run.version, desk.todo, desk.agent, self.app.size, self.todos.view, focused, len(self.slots.pinned)
        if state != self._arranged:
            self._arranged = state
            self._arrange()

    def _arrange(self) -> None:
        run, (width, height) = self.run, self.app.size
        graph_width, top = self.todos.wanted(width if self.narrow else width * 3 // 5, height * 2 // 5)
        top = max(top, 3 if self.narrow else 8 if height >= TALL else 6)
        if self.todos.view != "timeline" and (self.todos.view == "graph" or not self._graph_height):
            self._graph_height = top  # another view borrows height, but does not change which panes show
        self._fill(width, height - 3 - self._graph_height)
        ended = facts(run).ended and not run.fault and not run.resumed
        beside = ended and not self.narrow and height >= TALL
        reading = isinstance(self.focused, LogPane) or (self.question and isinstance(self.question.came_from, LogPane))
        instead = ended and not beside and not reading and not self.fleet.source.traits.read_only
        self.only(account=beside or instead, glance=not (self.narrow or instead), panes=not instead)
        self.set_class(beside, "-account-beside")
        right = max(width * 2 // 5, min(width // 2 if beside else width * 9 // 20, width - graph_width))
        rows: list[int | str] = [top, max(6, height * 9 // 20 - top), "1fr"] if beside else [top, "1fr"]
        self.lay(self.get_widget_by_id("body"), ["1fr"] if self.narrow or instead else ["1fr", right], rows)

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
        selected = self.desk.selected_agent(run)
        # The first todo counts as selected from the start; it holds a pane only once the user has chosen it.
        self.slots.fill(run, count, selected if (self.desk.todo, self.desk.agent) != (None, None) else None, upcoming)
        self.lay(self._grid, ["1fr"] * across, ["1fr"] * down)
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
            self.unzoom()
            self.set_focus(self.todos)

    def stops(self) -> list[Widget]:
        panes = [pane for pane in self.panes if pane.can_focus]
        return [self.todos, *[self.account] * (not self.account.has_class("-hidden")), *panes]

    async def leave(self) -> None:
        self.set_focus(self.todos)

    def show(self, agent: Agent, place: int | None = None) -> None:
        """Focus an agent's pane, at a place in its log or at its end."""
        self.put_aside()
        zoomed = isinstance(self.zoomed, LogPane)
        self.unzoom()
        self.desk.select_agent(agent)
        self._arrange()
        pane = self.panes[self.slots.shown.index(agent.id)]
        self.set_focus(pane)
        if zoomed:
            self.do_zoom()
        if place is not None:
            pane.reveal((place, 0, 0))

    def do_view(self) -> None:
        self.todos.do_view()

    def do_worker_pane(self) -> None:
        workers, number = [agent for agent in self.slots.shown if agent != ""], self.shell.number
        if number >= len(workers) or (worker := workers[number]) is None:
            raise Failure(f"No worker has the pane {number + 1}.")
        self.show(self.run.workers[worker])

    def do_parent_pane(self) -> None:
        self.show(self.run.parent)

    def can_next_worker(self) -> bool:
        return len(self.run.agents) > len(self.slots.shown)

    def _step(self, step: int) -> None:
        agents, selected = self.run.agents, self.desk.selected_agent(self.run)
        if not isinstance(self.focused, LogPane) and step > 0:  # from the graph, straight to one that does not show
            selected = next((a for a, b in pairwise(agents) if b.id not in self.slots.shown), selected)
        self.show(agents[(agents.index(selected or agents[0]) + step) % len(agents)])

    def do_next_worker(self) -> None:
        self._step(1)

    def do_previous_worker(self) -> None:
        self._step(-1)

    def do_pin(self) -> None:
        agent = self.desk.selected_agent(self.run)
        if agent is None:
            raise Failure("The selected todo has no worker, and so no pane to pin.")
        if agent.id not in self.slots.pinned and len(self.slots.pinned) + 1 >= len(self.slots.shown) > 1:
            raise Failure("One pane has to stay free for the other workers.")
        self.desk.select_agent(agent)
        self.slots.pinned ^= {agent.id}
