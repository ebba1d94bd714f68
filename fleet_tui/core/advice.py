"""Judges whether a plan suits a fleet."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fleet_tui.core.plan import Graph, Plan, ring
from fleet_tui.core.text import listing, plural

_WORD = re.compile(r"[\w./\\@~:-]+")
_FILE = re.compile(r"(?:[\w.@~-]+/)*(?:[\w-]{2,}|[\w-]*(?:\.[\w-]+)+|(?<=/)\w)\.[A-Za-z][A-Za-z0-9]{0,7}")
_BARE_FILES = {"Makefile", "Dockerfile", "Gemfile", ".env", ".gitignore"}
_SHORT_FILE = re.compile(r"\w\.(?:py|js|ts|rs|go|c|h|md|txt)")
_NOT_FILES = re.compile(r"(?:node|next|vue|react|express|three)\.js|.*\.(?:com|org|net|io|dev)", re.IGNORECASE)


class Advice(NamedTuple):
    sentence: str
    feedback: str
    """It is what the agent is asked, if the user takes the advice."""


def shape_line(plan: Plan) -> str:
    if not plan.todos:
        return "no todos"
    shape = plan.graph.shape
    return f"{plural(len(plan.todos), 'todo')} · up to {shape.width} at once · longest chain {len(shape.chain)}"


def advise(plan: Plan, cap: int) -> list[Advice]:
    """Return all the advice on a plan. At most `cap` workers can run at once."""
    return list(_advice(plan, cap))


def _advice(plan: Plan, cap: int) -> Iterator[Advice]:
    graph = plan.graph
    count = len(plan.todos)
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
        opening = "A single todo gains" if count == 1 else "These todos form one chain, which gains"
        yield Advice(
            f"{opening} nothing from a fleet; autopilot does the same for less.",
            "Split the work into todos that can run in parallel, if it allows that.",
        )
    for path, todos in _shared_files(plan).items():
        yield Advice(
            f"{listing(todos)} can run together and name the same file, {path}.",
            f"{listing(todos, 50)} can run together and all name {path}. Give it to one of them, or order them.",
        )
    if graph.shape.width > cap:
        yield Advice(
            f"{graph.shape.width} todos can run at once, but the cap is {cap} workers, and more are refused.",
            f"At most {cap} workers can run at once. Merge todos, or plan to start them in batches.",
        )
    undescribed = [todo.id for todo in plan.todos.values() if not todo.description.strip()]
    if undescribed:
        verb = "has" if len(undescribed) == 1 else "have"
        yield Advice(
            f"{listing(undescribed)} {verb} no description, and a worker starts with no context.",
            f"Give {listing(undescribed, 50)} a description that a worker with no context can act on.",
        )


def files_named(text: str) -> list[str]:
    """Return the words of a text that look like the paths of files."""
    words = _WORD.findall(text[:20_000])
    tidied = [word.rstrip(".:").replace("\\", "/").removeprefix("./") for word in words]
    return [word for word in dict.fromkeys(tidied) if _looks_like_a_file(word)]


def _looks_like_a_file(word: str) -> bool:
    if len(word) >= 200:
        return False
    if word in _BARE_FILES or _FILE.fullmatch(word) or _SHORT_FILE.fullmatch(word):
        return not _NOT_FILES.fullmatch(word)
    return False


def _shared_files(plan: Plan) -> dict[str, list[str]]:
    """Map each file to the todos that name it and that can run at the same time, if there are any."""
    named_by: dict[str, list[str]] = defaultdict(list)
    for row in plan.todos.values():
        if row.status != "done":
            for path in files_named(f"{row.title} {row.description}"):
                named_by[path].append(row.id)
    # A set of todos is held as the bits of a number, so that a large plan stays cheap.
    bit = {todo: 1 << number for number, todo in enumerate(plan.graph.ids)}
    ordered_with = _ancestors_and_descendants(plan.graph, bit)
    shared = {}
    for path, todos in named_by.items():
        group = sum(bit[todo] for todo in todos)
        # Two todos can run together when neither is an ancestor of the other.
        together = [todo for todo in todos if group & ~ordered_with[todo]]
        if together:
            shared[path] = together
    return shared


def _ancestors_and_descendants(graph: Graph, bit: dict[str, int]) -> dict[str, int]:
    """Return for each todo its own bit, and those of all that it waits for and all that wait for it."""
    ancestors = dict(bit)
    for todo in graph.walk.order:
        for needed in graph.needs[todo]:
            ancestors[todo] |= ancestors.get(needed, 0)
    descendants = dict(bit)
    for todo in reversed(graph.walk.order):
        for dependent in graph.needed_by[todo]:
            descendants[todo] |= descendants[dependent]
    return {todo: ancestors[todo] | descendants[todo] for todo in bit}
