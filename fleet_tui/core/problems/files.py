"""Problems with files that several agents share."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fleet_tui.core import tools
from fleet_tui.core.agents import Agent
from fleet_tui.core.authorship import losses
from fleet_tui.core.problems.problem import Problem, Scene
from fleet_tui.core.text import listing


def work_lost(scene: Scene) -> Iterator[Problem]:
    for (todo, agent), wipes in losses(scene.run).items():
        whose = f"the changes of {todo}" if todo else "your own edits"
        paths = listing(dict.fromkeys(edit.path for edit in wipes), 8)
        message = f"A call of {scene.run.agent(agent).label} took back {whose} in {paths}."
        yield Problem("work_lost", todo, agent or None, message, path=wipes[0].path)


def collisions(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    writers: dict[str, dict[Agent, str]] = defaultdict(dict)
    for worker in run.workers.values():
        if worker.link.todos and all(map(run.is_dropped, worker.link.todos)):
            continue
        for path in worker.tried:
            writers[tools.identity(path, run.cwd)][worker] = path
    for _, spellings in sorted(writers.items()):
        if len(spellings) < 2:
            continue
        for group in _colliding(spellings):
            yield from _collision(scene, scene.in_plan_order(group), spellings)


def _collision(scene: Scene, colliding: list[Agent], spellings: dict[Agent, str]) -> Iterator[Problem]:
    last = colliding[-1]
    path = spellings[last]
    all_ended = max(worker.ended or math.inf for worker in colliding)
    if scene.run.parent.wrote_at.get(path, 0) > all_ended:  # The parent has reconciled the file.
        return
    names = listing(worker.label for worker in colliding)
    message = f"{names} ran at the same time and wrote, or tried to write, {path}"
    todo = next(iter(last.link.todos), None)
    others = tuple(other for worker in colliding for other in worker.link.todos if other != todo)
    yield Problem("file_collision", todo, last.id, message, last.tried[path].place, others, path)


class _Span(NamedTuple):
    start: float
    end: float
    worker: Agent


def _spans(worker: Agent, path: str) -> Iterator[_Span]:
    """Yield the times in which the worker had the file in hand: it ran, and had not yet made its last write to it."""
    last_write = worker.tried[path].at
    start = worker.started
    for rested, woken in [*worker.rests, (math.inf, math.inf)]:
        if start <= last_write:
            yield _Span(start, min(rested, last_write), worker)
        start = woken


def _colliding(spellings: dict[Agent, str]) -> list[list[Agent]]:
    """Return the workers that had the file in hand beside another, other than the one that started them.

    A new group begins after each time in which nobody had it in hand.
    """
    spans = [span for worker, path in spellings.items() for span in _spans(worker, path)]
    groups: list[dict[Agent, None]] = []
    open_spans: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        open_spans = [other for other in open_spans if other.end > span.start]
        if not open_spans:
            groups.append({})
        beside = [other.worker for other in open_spans if other.worker.id != span.worker.started_by]
        if beside:
            groups[-1].update(dict.fromkeys([*beside, span.worker]))
        open_spans.append(span)
    different = {frozenset(group): list(group) for group in groups if group}
    return list(different.values())
