"""The screen alone, fed with made-up events."""

import itertools
import random
import sys
import time

import anyio

from benchmarks.fleets import PROSE
from benchmarks.terminal import Terminal, clean_env, now, percentile_95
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
    """A source that streams `rate` deltas a second. Each is parsed and folded on its own, with no merging."""

    def __init__(self, rate):
        names = [f"pkg-{number:02}" for number in range(WORKERS)]
        record = approved(Record().plan(**dict.fromkeys(names, "")))
        for name in names:
            record.start(name).emit("assistant.turn_start", name)
        super().__init__(record.run(alive=True))
        self._rate = rate
        self._names = names

    async def serve(self):
        start = now()
        sent = 0
        words = itertools.cycle(PROSE.split(" "))
        while self._rate:
            while sent < (now() - start) * self._rate:
                name = self._names[sent % WORKERS]
                sent += 1
                data = {"parentToolCallId": f"call_{name}", "messageId": "m", "deltaContent": f"{next(words)} "}
                fold.apply(self.run, events.from_dict({"type": "assistant.message_delta", "data": data}))
                self.notify_change()
            await anyio.sleep(0.005)


def flood(scratch):
    figures = {}
    delays = {}
    for name, rate in [("idle", 0), ("2,000 deltas a second", 2000)]:
        with Terminal([sys.executable, "-m", "benchmarks.screens", str(rate)], clean_env(scratch), scratch) as terminal:
            terminal.wait("32 running")
            terminal.send("m")
            time.sleep(2)
            cpu_before = terminal.cpu()
            start = now()
            delays[rate] = terminal.key_delay(12)
            figures[f"{name}: key to screen p95, ms"] = delays[rate]
            figures[f"{name}: CPU while typing, %"] = 100 * (terminal.cpu() - cpu_before) / (now() - start)
    figures["added by the flood, ms"] = delays[2000] - delays[0]
    return figures


def layered(count):
    """Return a plan in layers of twenty, where each todo waits for one or two of the layer before it."""
    dice = random.Random(1)
    ids = [f"todo-{number}" for number in range(count)]
    edges = set()
    for number in range(20, count):
        layer_start = number // 20 * 20
        for _ in range(2):
            needed = layer_start - dice.randint(1, 20)
            edges.add((ids[number], ids[needed]))
    return Plan.of([Todo(todo, todo) for todo in ids], sorted(edges))


async def _graph():
    run = approved(Record()).run(alive=True)
    fold.apply(run, TodosRead(layered(2000)))
    async with driving(Recording(run), size=(200, 50)) as ui:
        await ui.see("0/2000 done")

        async def timed(action, *arguments):
            """Return the milliseconds from the start of an action until the bytes for the terminal are ready."""
            start = now()
            await action(*arguments)
            ui.app.paint()
            ui.app.screen._compositor.render_full_update().render_segments(ui.app.console)
            took = 1000 * (now() - start)
            await ui.pilot.pause()
            return took

        async def finish_next_todo():
            rows = list(run.plan.todos.values())
            rows[run.plan.done] = rows[run.plan.done]._replace(status="done")
            fold.apply(run, TodosRead(Plan.of(rows, run.plan.graph.edges)))

        async def act(name):
            await ui.app.screen.todos.run_action(name)

        async def another_graph():
            fold.apply(run, TodosRead(layered(2001)))

        layout = await timed(another_graph)
        assert "too many lines" not in ui.text
        moves = [await timed(act, key) for key in ["right", "right", "down"] * 15]
        changes = [await timed(finish_next_todo) for _ in range(45)]
        return {
            "laying the graph out, once, ms": layout,
            "a move p95, ms": percentile_95(moves),
            "a change of state p95, ms": percentile_95(changes),
        }


def graph(scratch):
    return anyio.run(_graph)


if __name__ == "__main__":
    screen.show(Session(Flood(int(sys.argv[1]))), Look(), sessions.overview, "", send=False)
