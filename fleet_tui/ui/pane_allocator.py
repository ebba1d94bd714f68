"""Which agents have a pane, and in what grid. A worker keeps its pane for as long as it runs."""

import math
from dataclasses import dataclass, field

from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run

MOST_PANES = 12
MOST_COLUMNS = 3
# These sizes of a pane include its frame.
LEAST_HEIGHT = 8
GOOD_HEIGHT = 14
LEAST_WIDTH = 40
GOOD_WIDTH = 56


def most_panes(width: int, height: int) -> tuple[int, int]:
    """Return the most columns and rows of panes that fit."""
    rows = max(1, height // LEAST_HEIGHT)
    pane_width = GOOD_WIDTH if rows > 1 and width > 100 else LEAST_WIDTH
    columns = max(1, min(MOST_COLUMNS, width // pane_width))
    return columns, min(rows, MOST_PANES // columns)


def grid(count: int, width: int, height: int) -> tuple[int, int]:
    """Return the columns and rows for this many panes. A column is added before a pane gets less than a good height."""
    most_columns, most_rows = most_panes(width, height)
    good_rows = min(most_rows, max(1, height // GOOD_HEIGHT))
    columns = min(most_columns, math.ceil(count / good_rows))
    return columns, math.ceil(count / columns)


@dataclass
class PaneAllocator:
    seats: list[str | None] = field(default_factory=lambda: [None for _ in range(MOST_PANES)])
    """For each pane, this has the id of its worker. A pane with none takes no room."""
    parent_shown: bool = True
    pinned: set[str] = field(default_factory=set)

    @property
    def workers(self) -> list[str]:
        return [worker for worker in self.seats if worker is not None]

    @property
    def shown(self) -> list[str]:
        if self.parent_shown:
            return [*self.workers, PARENT]
        return self.workers

    def fill(self, run: Run, room: int, selected: Agent | None) -> None:
        """Give panes to the `room` agents that matter most. Those that have a pane already keep their place."""
        self.pinned &= {PARENT, *run.workers}
        chosen = self._by_importance(run, selected)[:room]
        self.parent_shown = PARENT in chosen
        without_pane = set(chosen) - set(self.seats) - {PARENT}
        newcomers = iter(sorted(without_pane, key=lambda worker: run.workers[worker].started))
        self.seats = [worker if worker in chosen else next(newcomers, None) for worker in self.seats]

    def _by_importance(self, run: Run, selected: Agent | None) -> list[str]:
        known = facts(run)
        busy = sorted(known.active, key=lambda worker: (known.is_reporting(worker), worker.id not in self.seats))
        agents = [selected.id] if selected else []
        agents += sorted(self.pinned)
        agents += [request.agent for request in run.requests.values()]
        agents += [worker.id for worker in busy]
        agents.append(PARENT)
        return list(dict.fromkeys(agents))
