"""The graph, and a pane for each worker that runs or needs the user."""

from collections.abc import Hashable, Iterable

from textual import on
from textual.widget import Widget

from fleet_tui.core.agents import Agent
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.ui import pane_allocator
from fleet_tui.ui.bindings import bind_to_part, combined
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.pane_grid import PaneGrid
from fleet_tui.ui.screens.parts.part import Target
from fleet_tui.ui.screens.parts.steering import STEERING_BINDINGS, steering_parts
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.widgets.inspector import Glance
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.sidebar import Sidebar
from fleet_tui.ui.widgets.suggestions import Suggestions
from fleet_tui.ui.widgets.todos import Todos


class Dashboard(Page[None]):
    BINDINGS = combined(
        STEERING_BINDINGS,
        bind("earlier later next_problem inbox problems", "app.", show=True),
        bind("next_pane next_worker zoom", show=True),
        bind_to_part("message stop", show=True),
        bind("account run_diff overview plan palette", "app.", show=True),
        bind("back view follow worker_pane parent_pane previous_worker pin"),
    )
    ABOUT = "Selecting a todo brings its worker's pane into view, and selecting a pane selects its todo."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet), Suggestions(fleet))
        self.fleet = fleet
        self.target = Target(self, fleet)
        self.parts = steering_parts(self.target)
        self.todos = Todos(fleet)
        self.grid = PaneGrid(fleet)
        self._sidebar = Sidebar(self.todos, Glance(fleet))
        self._arranged_for: Hashable = None
        self._last_focused: Widget | None = None
        self._opened_from_graph = False

    def body(self) -> Iterable[Widget]:
        return self._sidebar, self.grid

    def start(self) -> None:
        super().start()
        self._last_focused = self.focused  # The user has chosen nothing yet.

    def idle_keys(self) -> set[str]:
        idle = super().idle_keys()
        if len(self.fleet.run.agents) <= len(self.grid.allocator.shown):
            idle.add("next_worker")
        return idle

    def follow_state(self) -> None:
        run = self.fleet.run
        selection = self.fleet.selection
        focused = self.focused
        if focused is not self._last_focused and isinstance(focused, LogPane):
            selection.select_agent(focused.agent)
        self._last_focused = focused
        selection.follow(run)
        pinned = len(self.grid.allocator.pinned)
        state = (run, run.version, selection.stamp, self.room, focused, pinned, self.todos.view)
        if state != self._arranged_for:
            self._arranged_for = state
            self._arrange_panes()

    def _arrange_panes(self) -> None:
        has_graph = bool(self.fleet.run.plan.todos) or self.todos.view == "timeline"
        graph_appears = has_graph and self._sidebar.has_class("-hidden")
        if graph_appears and not self.fleet.selection.agent and not self.questions.is_open:
            # The focus was in the conversation only because nothing else was there.
            self.call_later(self.leave)
        width, height = self.room
        self.show_if(self._sidebar, has_graph)
        if has_graph:
            width, height = self._sidebar.fit(width, height, pane_allocator.LEAST_HEIGHT)
        focused = self.focused
        self.grid.fill(width, height)
        lost_its_pane = isinstance(focused, LogPane) and focused.has_class("-hidden")
        if lost_its_pane and not self.questions.is_open:
            self.minimize()
            self.leave()

    def leave(self) -> None:
        """Go back to the graph. The dashboard itself does not close."""
        self.focus_first_pane()
        self._last_focused = self.focused

    def action_back(self) -> None:
        to_the_graph = self._opened_from_graph and self.maximized and not self.questions.is_open
        super().action_back()
        if to_the_graph:
            self._opened_from_graph = False
            self.leave()

    def show(self, agent: Agent, place: int | None = None, *, zoom: bool = False) -> None:
        """Focus an agent's pane, at a place in its log or at its end."""
        self.questions.put_aside()
        zoomed = zoom or isinstance(self.maximized, LogPane)
        if zoom:
            self._opened_from_graph = True
        elif not zoomed:
            self._opened_from_graph = False
        self.fleet.selection.select_agent(agent)
        self._arrange_panes()
        pane = self.grid.pane_of(agent)
        self.maximized = pane if zoomed else None
        self.set_focus(pane)
        if place is not None:
            pane.top = place, 0, 0
        elif zoom:
            pane.top = None

    @on(Todos.Opened)
    def _open_log(self, event: Todos.Opened) -> None:
        """Show a running todo's live log, or a failed one's failing output. The app inspects any other."""
        run = self.fleet.run
        known = facts(run)
        todo = self.target.todo
        state = known.state(todo)
        worker = self.fleet.selection.agent_in(run)
        if todo in known.failing_checks:
            check = run.checks[todo]
            self.show(run.agent(check.agent), check.place, zoom=True)
        elif state in BUSY:
            self.show(worker or run.parent, zoom=True)
        elif worker and state == "failed":
            self.show(worker, zoom=True)
        elif worker and todo in known.troubled and worker.setback:
            self.show(worker, worker.setback.place, zoom=True)
        else:
            return
        event.stop()

    def cannot_follow(self) -> bool:
        return self.fleet.selection.following

    def action_follow(self) -> None:
        self.minimize()
        self.leave()
        self.todos.action_follow()

    def action_view(self) -> None:
        self.todos.action_view()

    def action_worker_pane(self, number: int) -> None:
        workers = self.grid.allocator.workers
        if number < len(workers):
            self.show(self.fleet.run.workers[workers[number]])
        else:
            self.app.say(f"No worker has the pane {number + 1}.", "bad")

    def action_parent_pane(self) -> None:
        self.show(self.fleet.run.parent)

    def action_next_worker(self) -> None:
        """From the graph, go straight to a worker that has no pane, and to a running one first."""
        shown = self.grid.allocator.shown
        unseen = [agent for agent in self.fleet.run.agents[1:] if agent.id not in shown]
        if unseen and not isinstance(self.focused, LogPane):
            running = [agent for agent in unseen if agent.state == "running"]
            self.show(running[0] if running else unseen[0])
        else:
            self._show_neighbour(1)

    def action_previous_worker(self) -> None:
        self._show_neighbour(-1)

    def _show_neighbour(self, step: int) -> None:
        agents = self.fleet.run.agents
        selected = self.fleet.selection.agent_in(self.fleet.run)
        index = agents.index(selected) if selected else 0
        self.show(agents[(index + step) % len(agents)])

    def cannot_pin(self) -> str:
        if self.fleet.selection.agent_in(self.fleet.run):
            return ""
        return "The selected todo has no worker, and so no pane to pin."

    def action_pin(self) -> None:
        agent = self.fleet.selection.agent_in(self.fleet.run)
        if agent is None:
            return
        pinned = self.grid.allocator.pinned
        if agent.id in pinned:
            pinned.remove(agent.id)
        elif self.grid.has_room_to_pin():
            pinned.add(agent.id)
        else:
            self.app.say("One pane has to stay free for the other workers.", "bad")
            return
        self.fleet.selection.select_agent(agent)
