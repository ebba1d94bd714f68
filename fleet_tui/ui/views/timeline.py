"""A bar for each worker over time."""

import bisect
from collections.abc import Sequence

from fleet_tui.core.state import Agent, Run
from fleet_tui.core.text import clock, one_line
from fleet_tui.ui.rows import Row, fit, size, spread
from fleet_tui.ui.views import marks


def waited_on(workers: Sequence[Agent], now: float) -> set[str]:
    """The worker that ended last, the one that ended last before that one started, and so on back."""
    by_end = sorted(workers, key=lambda worker: worker.ended or now)
    ends = [worker.ended or now for worker in by_end]
    chain, place = set(), len(by_end) - 1
    while place >= 0:
        chain.add(by_end[place].id)
        place = min(place, bisect.bisect_right(ends, by_end[place].started)) - 1
    return chain


class Timeline:
    def __init__(self, run: Run, width: int, now: float) -> None:
        self._run, self._now = run, now
        workers = list(run.workers.values())
        self._start = min(worker.started for worker in workers)
        self._span = max(1, max(worker.ended or now for worker in workers) - self._start)
        self._name = min(max(22, width - 32), max(size(worker.label) for worker in workers))
        self._worded = width - self._name > 50
        self._room = max(4, width - self._name - 10 - 12 * self._worded)
        self._chain = waited_on(workers, now)

    def axis(self) -> Row:
        return ((" " * (self._name + 3), ""), *spread((("0:00", "dim"),), ((clock(self._span), "dim"),), self._room))

    def bar(self, worker: Agent) -> Row:
        state, end = marks.outcome(self._run, worker), worker.ended or self._now
        left = min(self._room - 1, round((worker.started - self._start) / self._span * self._room))
        length = max(1, min(self._room, round((end - self._start) / self._span * self._room)) - left)
        return (
            marks.glyph(state),
            *fit(((one_line(worker.label), ""),), self._name),
            (" " + "·" * left, "faint"),
            (("▆" if worker.id in self._chain else "━") * length, marks.MARKS[state][1]),
            (" " * (self._room - left - length) + f" {clock(end - worker.started):>5} ", "dim"),
            *[marks.word(state)] * self._worded,
        )
