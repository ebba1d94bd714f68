"""Which agent each pane shows. A pane changes hands only when its worker has ended and another needs it."""

import math
from dataclasses import dataclass, field

from fleet_tui.core.facts import facts
from fleet_tui.core.state import PARENT, Agent, Run

MOST_ACROSS = MOST_DOWN = 4
LEAST_WIDTH = 40


def grid(wanted: int, width: int, height: int) -> tuple[int, int]:
    """Columns and rows for as many of the wanted panes as stay readable."""
    most_across = max(1, min(MOST_ACROSS, width // LEAST_WIDTH))
    most_down = max(1, min(MOST_DOWN, height // (6 if height < 20 else 10)))
    across = min(most_across, math.ceil(math.sqrt(wanted)))
    down = min(most_down, math.ceil(wanted / across))
    return min(most_across, math.ceil(wanted / down)), down


@dataclass
class PaneAllocator:
    shown: list[str | None] = field(default_factory=lambda: [PARENT])
    pinned: set[str] = field(default_factory=set)
    reserved: dict[int, str] = field(default_factory=dict)
    """The todo whose worker each empty pane waits for."""

    def fill(self, run: Run, count: int, selected: Agent | None, upcoming: list[str]) -> None:
        kept = [agent if agent == PARENT or agent in run.workers else None for agent in self.shown]
        self.shown = (kept + [None] * count)[:count]
        for slot, todo in self.reserved.items():
            come = [worker.id for worker in facts(run).attempts.get(todo, ()) if worker.id not in self.shown]
            if come and slot < count and self.shown[slot] is None:
                self.shown[slot] = come[0]
        for agent in kept[count:]:
            if agent in self.pinned:
                self.bring(run, agent)
        self._seat(run, selected)
        empty = [slot for slot, agent in enumerate(self.shown) if agent is None]
        staying = {slot: todo for slot, todo in self.reserved.items() if slot in empty and todo in upcoming}
        new = (todo for todo in upcoming if todo not in staying.values())
        self.reserved = staying | dict(zip((slot for slot in empty if slot not in staying), new, strict=False))

    def _seat(self, run: Run, selected: Agent | None) -> None:
        if selected:
            self.bring(run, selected.id)
        hidden = [worker for worker in run.workers.values() if worker.id not in self.shown]
        for worker in hidden:
            running = worker.state == "running"
            if running or None in self.shown:
                slot = self._most_dispensable(run, selected.id if selected else None)
                holder = None if slot is None else self.shown[slot]
                if slot is None or (holder is not None and (holder == PARENT or run.agent(holder).state == "running")):
                    break
                self.shown[slot] = worker.id

    def bring(self, run: Run, agent: str) -> None:
        if agent not in self.shown:
            slot = 0 if agent == PARENT and self.shown[0] not in self.pinned else self._most_dispensable(run, None)
            self.shown[len(self.shown) - 1 if slot is None else slot] = agent

    def _most_dispensable(self, run: Run, kept: str | None) -> int | None:
        """An empty pane; else an ended worker's, the troubled ones last; else the last; the parent's at a pinch."""

        def worth(slot: int) -> tuple[int, float]:
            holder = self.shown[slot]
            if holder is None:
                return 0, -slot if self.reserved else slot
            ended = run.agent(holder).ended
            if holder == PARENT or ended is None:
                return (4, 0) if holder == PARENT else (3, -slot)
            return 1 + any(todo in facts(run).troubled for todo in run.agent(holder).link.todos), ended

        free = [n for n, holder in enumerate(self.shown) if holder is None or holder not in (*self.pinned, kept)]
        return min(free, key=worth, default=None)
