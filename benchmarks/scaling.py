"""How much longer each action takes with ten times the todos and workers."""

import gc
import statistics
import time

import anyio

from benchmarks.fleets import PROSE, staggered_needs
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

FEW = 300
MANY = 3000
TRIES = 3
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
    """Record a run with twenty workers at once. The last todo but one ends blocked."""
    record = Record()
    needs = staggered_needs(count)
    if one_by_one:
        for todo, needed in needs.items():
            record.plan(**{todo: needed})
    else:
        record.plan(**needs)
    todos = list(needs)
    for first in range(0, count, 20):
        wave = todos[first : first + 20]
        for todo in wave:
            record.start(todo)
        for todo in wave:
            status = "blocked" if todo == todos[-2] else "done"
            record.say(PROSE, todo).write(f"{todo}.py", todo).shell("pytest -q", 0, todo)
            record.mark(todo, status, todo).end(todo)
    return record.turn()


def _session(scratch, count, one_by_one):
    folder = _record(count, one_by_one).save(scratch / f"{count}-{one_by_one}")
    return Folder.at(folder)


async def _timed(work, *given):
    gc.collect()
    start = time.process_time()
    await work(*given)
    return time.process_time() - start


async def _report(folder):
    gc.disable()  # The command does so too.
    run = await read_whole(folder, Secrets({}))
    as_json(run)
    as_markdown(run)
    gc.enable()


async def _layout(graph):
    fresh = Graph(graph.ids, graph.edges)  # A graph keeps what it has worked out.
    return lay_out(fresh).wires


async def _ratio(work, few, many, pairs=TRIES):
    """Return how many times as long the work takes on `many` as on `few`.

    The small one runs ten times, so that the machine's noise has as long to act on each.
    """

    async def ten_times():
        for _ in range(10):
            await work(few)

    ratios = []
    for _ in range(pairs):
        on_many = await _timed(work, many)
        on_few = await _timed(ten_times) / 10
        ratios.append(on_many / on_few)
    return statistics.median(ratios)


async def _watching(folder):
    """Return the CPU seconds that it takes to open a session, and the least that each action on it takes."""
    costs = {}
    start = time.process_time()
    source = FolderSource(folder, Secrets({}))
    async with driving(source, size=(200, 50)) as ui:
        await ui.until(lambda: facts(ui.run).ended)
        await ui.settle()
        costs["opening it in watch"] = time.process_time() - start

        async def press(keys):
            for key in keys.split():
                await ui.press(key)
                await ui.until(lambda: source._wanted_moment is None)
                await ui.settle()

        for _ in range(TRIES):
            for name, keys in KEYS.items():
                seconds = await _timed(press, keys)
                costs[name] = min(seconds, costs.get(name, seconds))
    return costs


def scaling(scratch):
    gc.set_threshold(20_000)  # The product does so too.
    few_at_once = _session(scratch, FEW, one_by_one=False)
    many_at_once = _session(scratch, MANY, one_by_one=False)
    few_one_by_one = _session(scratch, FEW, one_by_one=True)
    many_one_by_one = _session(scratch, MANY, one_by_one=True)
    layout_pairs = 25  # One layout is too short to trust.
    ratios = {
        "report": anyio.run(_ratio, _report, few_at_once, many_at_once),
        "report, todos added one by one": anyio.run(_ratio, _report, few_one_by_one, many_one_by_one),
        "layout": anyio.run(_ratio, _layout, layered(FEW).graph, layered(MANY).graph, layout_pairs),
    }
    costs_of_few = anyio.run(_watching, few_one_by_one)
    costs_of_many = anyio.run(_watching, many_one_by_one)
    for name in costs_of_few:
        ratios[name] = costs_of_many[name] / costs_of_few[name]
    return {f"{name}, times": ratio for name, ratio in ratios.items()}
