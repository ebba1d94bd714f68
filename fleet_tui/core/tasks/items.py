"""A task file's items, whatever its format, and the plan that they make."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet_tui.core.plan import Plan, Todo, ring
from fleet_tui.core.text import joined, listing, one_line

MOST_EDGES = 200_000


@dataclass(eq=False)
class Item:
    """A task or, with children, a group of them."""

    id: str
    title: str
    text: str
    line: int
    done: bool
    mark: tuple[int, int]
    """Where in the file's text its box or status stands."""
    marks: tuple[str, str]
    """What stands there when it is not done, and when it is."""
    optional: bool = False
    children: list["Item"] = field(default_factory=list)
    needs: list["Item | str"] = field(default_factory=list)
    """An id where the file has no such item."""

    def walk(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def leaves(self) -> list["Item"]:
        return [item for item in self.walk() if not item.children]

    @property
    def has_only_optional_parts(self) -> bool:
        """Kiro often writes a task that describes real work, with nothing but optional tests under it."""
        described = "\n" in self.text and not (self.optional or self.done)
        return described and bool(self.children) and all(child.optional for child in self.children)


class Parsed(NamedTuple):
    title: str
    text: str
    """The plan as Markdown."""
    items: list[Item]
    notes: list[str]


class TaskFile(NamedTuple):
    path: str
    tag: str
    title: str
    text: str
    plan: Plan
    optional: tuple[str, ...]
    notes: tuple[str, ...]
    faults: tuple[str, ...]
    """Why it could never finish, each with its line."""
    documents: tuple[str, ...] = ()


def every(items: Iterable[Item]) -> list[Item]:
    return [one for item in items for one in item.walk()]


def make_ids_unique(items: list[Item]) -> list[str]:
    """Return a note for each id that repeats."""
    taken, lines = {item.id for item in items}, dict[str, list[int]]()
    for item in items:
        lines.setdefault(name := item.id, []).append(item.line)
        number = len(lines[name])
        while len(lines[name]) > 1 and item.id in taken:
            item.id, number = f"{name}-{number}", number + 1
        taken.add(item.id)
    return [
        f"The id {one_line(name, 60)} is on the lines {listing(map(str, found))}. Each is kept, with a number added."
        for name, found in lines.items()
        if len(found) > 1
    ]


def as_task_file(path: str, tag: str, parsed: Parsed) -> TaskFile:
    todos, edges, lines = list[Todo](), dict[tuple[str, str], None](), dict[str, int]()
    optional, notes, faults = list[str](), list(parsed.notes), list[str]()

    def add(item: Item, around: str, inherited: list[str], may_go: bool) -> None:
        needs = [
            one for need in item.needs for one in ([need] if isinstance(need, str) else (n.id for n in need.leaves))
        ]
        for missing in (need for need in item.needs if isinstance(need, str)):
            faults.append(f"line {item.line}: {item.id} depends on {one_line(missing, 60)}, which is not a task.")
        if item.has_only_optional_parts and not may_go:
            notes.append(f"The optional parts of {item.id} are kept, since they alone carry its own work.")
            for child in item.children:
                child.optional = False
        for child in item.children:
            add(child, joined(around, f"Part of {item.id}: {item.text}"), inherited + needs, may_go or item.optional)
        if not item.children and len(edges) <= MOST_EDGES:
            todos.append(Todo(item.id, item.title, joined(item.text, around), "done" if item.done else "pending"))
            edges.update(dict.fromkeys((item.id, need) for need in inherited + needs))
            lines[item.id] = item.line
            optional.extend([item.id] * ((may_go or item.optional) and not item.done))

    for item in parsed.items:
        add(item, "", [], False)
    plan = Plan.of(todos, sorted(edges))
    faults += [f"it has more than {MOST_EDGES:,} dependencies."] * (len(edges) > MOST_EDGES)
    for cycle in plan.graph.walk.cycles:
        faults.append(f"line {min(lines[todo] for todo in cycle)}: these wait for each other: {ring(cycle)}.")
    return TaskFile(path, tag, parsed.title, parsed.text, plan, tuple(optional), tuple(notes), tuple(faults))
