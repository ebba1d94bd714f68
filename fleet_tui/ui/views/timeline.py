"""A bar for each worker over time."""

import bisect
from collections.abc import Sequence

from fleet_tui.core.agents import Agent
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock, one_line
from fleet_tui.ui.rows import Row, fit, phrase, size, spread
from fleet_tui.ui.views import marks

STATE_WIDTH = 12


def waited_on(workers: Sequence[Agent], now: float) -> set[str]:
    """Return the worker that ended last, the one that ended last before that one started, and so on back."""
    by_end = sorted(workers, key=lambda worker: worker.ended or now)
    ends = [worker.ended or now for worker in by_end]
    chain = set()
    place = len(by_end) - 1
    while place >= 0:
        worker = by_end[place]
        chain.add(worker.id)
        ended_before_its_start = bisect.bisect_right(ends, worker.started)
        place = min(place, ended_before_its_start) - 1
    return chain


class Timeline:
    def __init__(self, run: Run, width: int, now: float) -> None:
        self._run = run
        self._now = now
        workers = list(run.workers.values())
        self._waited_on = waited_on(workers, now)
        self._start = min(worker.started for worker in workers)
        end = max(worker.ended or now for worker in workers)
        self._duration = max(1, end - self._start)
        widest_name = max(size(worker.label) for worker in workers)
        self._name_width = min(max(22, width - 32), widest_name)
        self._names_states = width - self._name_width > 50
        room = width - self._name_width - 10
        if self._names_states:
            room -= STATE_WIDTH
        self._bar_width = max(4, room)

    def axis(self) -> Row:
        indent = (" " * (self._name_width + 3), "")
        return indent, *spread(phrase("0:00", "dim"), phrase(clock(self._duration), "dim"), self._bar_width)

    def _cell_at(self, time: float) -> int:
        return round((time - self._start) / self._duration * self._bar_width)

    def bar(self, worker: Agent) -> Row:
        state = marks.outcome(self._run, worker)
        end = worker.ended or self._now
        left = min(self._bar_width - 1, self._cell_at(worker.started))
        right = min(self._bar_width, self._cell_at(end))
        length = max(1, right - left)
        stroke = "▆" if worker.id in self._waited_on else "━"
        padding = " " * (self._bar_width - left - length)
        row = (
            marks.glyph(state),
            *fit(((one_line(worker.label), ""),), self._name_width),
            (" " + "·" * left, "faint"),
            (stroke * length, marks.tone(state)),
            (f"{padding} {clock(end - worker.started):>5} ", "dim"),
        )
        if self._names_states:
            return *row, marks.word(state)
        return row
