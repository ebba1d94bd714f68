"""The screen alone, fed with made-up events."""

import itertools
import random
import statistics
import sys
import time

import anyio

from benchmarks.fleets import PROSE
from benchmarks.terminal import Terminal, clean_env, now
from fleet_tui.commands import screen, sessions
from fleet_tui.core import events, fold
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.updates import TodosRead
from fleet_tui.session.session import Session
from fleet_tui.ui.look import Look
from tests.screens.scenes import approved
from tests.support.driver import driving
from tests.support.record import Record, Recording

WORKERS = 32


class Flood(Recording):
    """Every delta is parsed and folded on its own, with no merging."""

    def __init__(self, rate):
        names = [f"pkg-{number:02}" for number in range(WORKERS)]
        record = approved(Record().plan(**dict.fromkeys(names, "")))
        for name in names:
            record.start(name).emit("assistant.turn_start", name)
        super().__init__(record.run(alive=True))
        self._rate, self._names = rate, names

    async def serve(self):
        start, sent, words = now(), 0, itertools.cycle(PROSE.split(" "))
        while self._rate:
            while sent < (now() - start) * self._rate:
                sent, name = sent + 1, self._names[sent % WORKERS]
                data = {"parentToolCallId": f"call_{name}", "messageId": "m", "deltaContent": f"{next(words)} "}
                fold.apply(self.run, events.from_dict({"type": "assistant.message_delta", "data": data}))
                self.notify_change()
            await anyio.sleep(0.005)


def flood(scratch):
    figures = {}
    for name, rate in [("idle", 0), ("2,000 deltas a second", 2000)]:
        with Terminal([sys.executable, "-m", "benchmarks.screens", str(rate)], clean_env(scratch), scratch) as terminal:
            terminal.wait("32 running")
            terminal.send("m")
            time.sleep(2)
            cpu, start = terminal.cpu(), now()
            figures[f"{name}: key to screen p95, ms"] = terminal.key_delay(12)
            figures[f"{name}: CPU while typing, %"] = 100 * (terminal.cpu() - cpu) / (now() - start)
    quiet, _, busy, _ = figures.values()
    return figures | {"added by the flood, ms": busy - quiet}


def layered(count):
    dice, ids = random.Random(1), [f"todo-{number}" for number in range(count)]
    edges = {(ids[n], ids[n // 20 * 20 - dice.randint(1, 20)]) for n in range(20, count) for _ in range(2)}
    return Plan.of([Todo(todo, todo) for todo in ids], sorted(edges))


async def _graph():
    run = approved(Record()).run(alive=True)
    fold.apply(run, TodosRead(layered(2000)))
    async with driving(Recording(run), size=(200, 50)) as ui:
        await ui.see("0/2000 done")

        async def timed(action):
            """Up to the bytes for the terminal."""
            start = now()
            await action()
            ui.app.paint()
            ui.app.screen._compositor.render_full_update().render_segments(ui.app.console)
            took = 1000 * (now() - start)
            await ui.pilot.pause()
            return took

        async def change():
            rows = [
                todo._replace(status="done") if n <= run.plan.done else todo
                for n, todo in enumerate(run.plan.todos.values())
            ]
            fold.apply(run, TodosRead(Plan.of(rows, run.plan.graph.edges)))

        async def act(name):
            await ui.app.screen.todos.run_action(name)

        async def another_graph():
            fold.apply(run, TodosRead(layered(2001)))

        figures = {"laying the graph out, once, ms": await timed(another_graph)}
        assert "too many lines" not in ui.text
        moves = [await timed(lambda key=key: act(key)) for key in ["right", "right", "down"] * 15]
        changes = [await timed(change) for _ in range(45)]
        percentile = lambda times: statistics.quantiles(times, n=20)[-1]  # noqa: E731
        return figures | {"a move p95, ms": percentile(moves), "a change of state p95, ms": percentile(changes)}


def graph(scratch):
    return anyio.run(_graph)


if __name__ == "__main__":
    screen.show(Session(Flood(int(sys.argv[1]))), Look(), sessions.overview, "", send=False)
