"""Which agents have a pane, and in what grid. A worker keeps its pane for as long as it runs."""

import math
from dataclasses import dataclass, field

from fleet_tui.core.facts import facts
from fleet_tui.core.state import PARENT, Agent, Run

MOST_PANES = 12
LEAST_HEIGHT, GOOD_HEIGHT = 8, 14
LEAST_WIDTH, GOOD_WIDTH = 40, 56
"""Each with the frame."""


def most_panes(width: int, height: int) -> tuple[int, int]:
    """Columns and rows."""
    down = max(1, height // LEAST_HEIGHT)
    across = max(1, min(3, width // (GOOD_WIDTH if down > 1 and width > 100 else LEAST_WIDTH)))
    return across, min(down, MOST_PANES // across)


def grid(count: int, width: int, height: int) -> tuple[int, int]:
    across, down = most_panes(width, height)
    across = min(across, math.ceil(count / min(down, max(1, height // GOOD_HEIGHT))))
    return across, math.ceil(count / across)


@dataclass
class PaneAllocator:
    seats: list[str | None] = field(default_factory=lambda: [None] * MOST_PANES)
    """The worker in each pane. A pane with none takes no room."""
    parent_shown: bool = True
    pinned: set[str] = field(default_factory=set)

    @property
    def workers(self) -> list[str]:
        return [worker for worker in self.seats if worker is not None]

    @property
    def shown(self) -> list[str]:
        return self.workers + [PARENT] * self.parent_shown

    def fill(self, run: Run, room: int, selected: Agent | None) -> None:
        known, seated = facts(run), set(self.seats)
        self.pinned &= {PARENT, *run.workers}
        busy = sorted(known.active, key=lambda worker: (known.is_reporting(worker), worker.id not in seated))
        claims = [
            *([selected.id] if selected else []),
            *sorted(self.pinned),
            *(request.agent for request in run.requests.values()),
            *(worker.id for worker in busy),
            PARENT,
        ]
        chosen = list(dict.fromkeys(claims))[:room]
        self.parent_shown = PARENT in chosen
        new = iter(sorted(set(chosen) - seated - {PARENT}, key=lambda worker: run.workers[worker].started))
        self.seats = [worker if worker in chosen else next(new, None) for worker in self.seats]
