"""Whether a plan suits a fleet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fleet_tui.core.plan import Plan, ring
from fleet_tui.core.text import listing, plural

_WORD = re.compile(r"[\w./\\@~:-]+")
_FILE = re.compile(r"(?:[\w.@~-]+/)*(?:[\w-]{2,}|[\w-]*(?:\.[\w-]+)+|(?<=/)\w)\.[A-Za-z][A-Za-z0-9]{0,7}")
_BARE_FILES = {"Makefile", "Dockerfile", "Gemfile", ".env", ".gitignore"}
_SHORT_FILE = re.compile(r"\w\.(?:py|js|ts|rs|go|c|h|md|txt)")
_NOT_FILES = re.compile(r"(?:node|next|vue|react|express|three)\.js|.*\.(?:com|org|net|io|dev)", re.IGNORECASE)


class Advice(NamedTuple):
    sentence: str
    feedback: str
    """What to ask of the agent."""


def shape_line(plan: Plan) -> str:
    shape = plan.graph.shape
    if not plan.todos:
        return "no todos"
    return f"{plural(len(plan.todos), 'todo')} · up to {shape.width} at once · longest chain {len(shape.chain)}"


def advise(plan: Plan, cap: int) -> list[Advice]:
    return list(_advice(plan, cap))


def _advice(plan: Plan, cap: int) -> Iterator[Advice]:
    graph, count = plan.graph, len(plan.todos)
    if not count:
        yield Advice(
            "The plan has no todos, so a fleet has nothing to hand out.",
            "Split the plan into todos, with their dependencies.",
        )
    for cycle in graph.walk.cycles:
        yield Advice(f"A cycle can never finish: {ring(cycle)}.", f"Break this dependency cycle: {ring(cycle)}.")
    for todo, needed in graph.missing:
        yield Advice(
            f"{todo} depends on {needed}, which is missing, so it can never finish.",
            f"{todo} depends on {needed}, which is not a todo. Add it, or drop the dependency.",
        )
    if count and len(graph.shape.chain) == count:
        what = "A single todo gains" if count == 1 else "These todos form one chain, which gains"
        yield Advice(
            f"{what} nothing from a fleet; autopilot does the same for less.",
            "Split the work into todos that can run in parallel, if it allows that.",
        )
    for path, todos in _shared_files(plan):
        yield Advice(
            f"{listing(todos)} can run together and name the same file, {path}.",
            f"{listing(todos, 50)} can run together and all name {path}. Give it to one of them, or order them.",
        )
    if graph.shape.width > cap:
        yield Advice(
            f"{graph.shape.width} todos can run at once, but the cap is {cap} workers, and more are refused.",
            f"At most {cap} workers can run at once. Merge todos, or plan to start them in batches.",
        )
    if bare := [todo.id for todo in plan.todos.values() if not todo.description.strip()]:
        verb = "has" if len(bare) == 1 else "have"
        yield Advice(
            f"{listing(bare)} {verb} no description, and a worker starts with no context.",
            f"Give {listing(bare, 50)} a description that a worker with no context can act on.",
        )


def files_named(text: str) -> list[str]:
    words = (word.rstrip(".:").replace("\\", "/").removeprefix("./") for word in _WORD.findall(text[:20_000]))
    return [
        word
        for word in dict.fromkeys(words)
        if len(word) < 200
        and (word in _BARE_FILES or _FILE.fullmatch(word) or _SHORT_FILE.fullmatch(word))
        and not _NOT_FILES.fullmatch(word)
    ]


def _shared_files(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    graph = plan.graph
    naming: dict[str, list[str]] = defaultdict(list)
    for row in plan.todos.values():
        if row.status != "done":
            for path in files_named(f"{row.title} {row.description}"):
                naming[path].append(row.id)
    # Each todo's ancestors and descendants, as bits: two todos can run together when neither is among the other's.
    bit = {todo: 1 << number for number, todo in enumerate(graph.ids)}
    before, after = dict(bit), dict(bit)
    for todo in graph.walk.order:
        for needed in graph.needs[todo]:
            before[todo] |= before.get(needed, 0)
    for todo in reversed(graph.walk.order):
        for waiting in graph.needed_by[todo]:
            after[todo] |= after[waiting]
    for path, todos in naming.items():
        group = sum(bit[todo] for todo in todos)
        if together := [todo for todo in todos if group & ~(before[todo] | after[todo])]:
            yield path, together
