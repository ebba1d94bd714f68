"""How much longer each action takes with ten times the todos and workers."""

import gc
import statistics
import time

import anyio

from benchmarks.fleets import PROSE
from benchmarks.screens import layered
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Graph
from fleet_tui.core.secrets import Secrets
from fleet_tui.output.report import as_json, as_markdown
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.record import read_whole
from fleet_tui.session.folder.source import FolderSource
from fleet_tui.ui.graph.lanes import lay_out
from tests.support.driver import driving
from tests.support.record import Record

FEW, MANY, TRIES = 300, 3000, 3
KEYS = {
    "the next problem": "< >",
    "a step back": ",",
    "a step forward": ".",
    "to the end": ">",
    "a move": "g down G up",
    "a filter": "/ t 2 9 enter escape",
    "the list and the timeline": "v v v",
    "the inspector": "i escape",
    "the problems": "! escape",
    "the summary": "A escape",
    "the changes": "D escape",
    "the plan": "P escape",
    "the palette": ": t 2 9 escape",
    "the next worker": "] [",
}


def _record(count, one_by_one):
    """Twenty workers at once. The last but one todo ends blocked."""
    record, needs = Record(), {f"t{n}": f"t{n - 20}" * (n >= 20) for n in range(count)}
    for part in [{todo: needed} for todo, needed in needs.items()] if one_by_one else [needs]:
        record.plan(**part)
    for first in range(0, count, 20):
        for n in range(first, first + 20):
            record.start(f"t{n}")
        for n, name in ((n, f"t{n}") for n in range(first, first + 20)):
            record.say(PROSE, name).write(f"{name}.py", name).shell("pytest -q", 0, name)
            record.mark(name, "blocked" if n == count - 2 else "done", name).end(name)
    return record.turn()


async def _timed(work, *given):
    gc.collect()
    start = time.process_time()
    await work(*given)
    return time.process_time() - start


async def _report(folder):
    gc.disable()  # as the command does
    as_json(run := await read_whole(folder, Secrets({})))
    as_markdown(run)
    gc.enable()


async def _layout(graph):
    return lay_out(Graph(graph.ids, graph.edges)).wires  # a new one, for a graph keeps what it has worked out


async def _ratio(work, few, many, pairs=TRIES):
    """The small one runs ten times, so that the machine's noise has as long to act on each."""

    async def ten_times():
        for _ in range(10):
            await work(few)

    return statistics.median([10 * await _timed(work, many) / await _timed(ten_times) for _ in range(pairs)])


async def _watching(folder):
    costs, start = {}, time.process_time()
    async with driving(source := FolderSource(folder, Secrets({})), size=(200, 50)) as ui:
        await ui.until(lambda: facts(ui.run).ended)
        await ui.settle()
        costs["opening it in watch"] = time.process_time() - start

        async def press(keys):
            for key in keys.split():
                await ui.press(key)
                await ui.until(lambda: source._wanted is None)
                await ui.settle()

        for name, keys in [*KEYS.items()] * TRIES:
            costs[name] = min(costs.get(name, 1e9), await _timed(press, keys))
    return costs


def scaling(scratch):
    gc.set_threshold(20_000)  # as the product does
    whole, single = (
        [Folder.at(_record(count, way).save(scratch / f"{count}-{way}")) for count in (FEW, MANY)]
        for way in (False, True)
    )
    ratios = {
        "report": anyio.run(_ratio, _report, *whole),
        "report, todos added one by one": anyio.run(_ratio, _report, *single),
        "layout": anyio.run(_ratio, _layout, layered(FEW).graph, layered(MANY).graph, 25),  # each is too short to trust
    }
    few, many = (anyio.run(_watching, folder) for folder in single)
    ratios |= {name: many[name] / few[name] for name in few}
    return {f"{name}, times": ratio for name, ratio in ratios.items()}
