"""The dashboard's grid of logs: a pane for each worker that runs or needs the user, and one for the parent."""

from textual.containers import Container

from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.facts import facts
from fleet_tui.ui import pane_allocator
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.widgets.log import LogPane

LAST_NUMBER_KEY = 9


class PaneGrid(Container):
    def __init__(self, fleet: FleetView) -> None:
        self._worker_panes = [LogPane(fleet) for _ in range(pane_allocator.MOST_PANES)]
        self._parent_pane = LogPane(fleet)
        super().__init__(*self._worker_panes, self._parent_pane, id="panes")
        self.fleet = fleet
        self.allocator = pane_allocator.PaneAllocator()

    def pane_of(self, agent: Agent) -> LogPane:
        """Return the pane of an agent that has one now."""
        if agent.id == PARENT:
            return self._parent_pane
        return self._worker_panes[self.allocator.seats.index(agent.id)]

    def has_room_to_pin(self) -> bool:
        """Return whether one more pane can be pinned, and one still stay free."""
        columns, rows = pane_allocator.most_panes(*self.size)
        return len(self.allocator.pinned) + 1 < columns * rows

    def fill(self, width: int, height: int) -> None:
        """Choose the agents that have a pane in this much room, and lay their panes out."""
        run = self.fleet.run
        selection = self.fleet.selection
        follows_the_work = selection.following and facts(run).running
        selected = None if follows_the_work else selection.agent_in(run)
        most_columns, most_rows = pane_allocator.most_panes(width, height)
        self.allocator.fill(run, most_columns * most_rows, selected)

        shown = self.allocator.shown
        columns, rows = pane_allocator.grid(len(shown), width, height)
        if (self.styles.grid_size_columns, self.styles.grid_size_rows) != (columns, rows):
            self.styles.grid_size_columns = columns
            self.styles.grid_size_rows = rows
        panes = [*self._worker_panes, self._parent_pane]
        for pane, agent in zip(panes, [*self.allocator.seats, PARENT], strict=True):
            pane.set_class(agent not in shown, "-hidden")
            if agent is not None and agent in shown:
                self._show_in(pane, agent, spare_cells=columns * rows - len(shown))

    def _show_in(self, pane: LogPane, agent: str, spare_cells: int) -> None:
        """Show an agent in a pane. The last pane takes the spare cells, and counts the workers that have no pane."""
        run = self.fleet.run
        shown = self.allocator.shown
        pane.show(agent)
        pane.number = self._key_of(agent)
        pane.pinned = agent in self.allocator.pinned
        pane.selected = pane.agent is self.fleet.selection.agent_in(run)
        if agent == shown[-1]:
            pane.unseen = len([worker for worker in facts(run).working if worker.id not in shown])
            span = 1 + spare_cells
        else:
            pane.unseen = 0
            span = 1
        if pane.styles.column_span != span:
            pane.styles.column_span = span

    def _key_of(self, agent: str) -> str:
        if agent == PARENT:
            return "0"
        number = self.allocator.shown.index(agent) + 1
        return str(number) if number <= LAST_NUMBER_KEY else ""
