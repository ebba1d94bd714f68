"""A task file's items, whatever its format, and the plan that they make."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet_tui.core.plan import Edge, Plan, Todo, ring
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
    """A dependency on something that the file does not have stands here as its id."""

    def walk(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def leaves(self) -> list["Item"]:
        return [item for item in self.walk() if not item.children]

    @property
    def has_only_optional_parts(self) -> bool:
        """Tell whether it describes real work, with nothing but optional parts under it, as Kiro's tasks often do."""
        if self.optional or self.done or not self.children:
            return False
        has_description = "\n" in self.text
        return has_description and all(child.optional for child in self.children)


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
    original: str = ""
    """The file is a copy in a worktree, and the user's own lies here."""


def every(items: Iterable[Item]) -> list[Item]:
    """Return these items and all that are under them, in the file's order."""
    return [descendant for item in items for descendant in item.walk()]


def make_ids_unique(items: list[Item]) -> list[str]:
    """Add a number to each id that an earlier item has too. Return a note for each id that repeats."""
    taken = {item.id for item in items}
    lines_of: dict[str, list[int]] = {}
    for item in items:
        lines = lines_of.setdefault(item.id, [])
        lines.append(item.line)
        if len(lines) > 1:
            number = len(lines)
            while f"{item.id}-{number}" in taken:
                number += 1
            item.id = f"{item.id}-{number}"
            taken.add(item.id)
    notes = []
    for name, lines in lines_of.items():
        if len(lines) > 1:
            where = listing(map(str, lines))
            notes.append(f"The id {one_line(name, 60)} is on the lines {where}. Each is kept, with a number added.")
    return notes


class _PlanBuilder:
    """Makes a todo of each item that has no children. The todos of a group share its text and its dependencies."""

    def __init__(self) -> None:
        self.todos: list[Todo] = []
        self.edges: set[Edge] = set()
        self.line_of: dict[str, int] = {}
        self.optional: list[str] = []
        self.notes: list[str] = []
        self.faults: list[str] = []

    def add(self, item: Item, group_text: str, group_needs: list[str], in_optional_group: bool) -> None:
        needs = group_needs + self._own_needs(item)
        is_optional = in_optional_group or item.optional
        if not item.children:
            self._add_todo(item, group_text, needs, is_optional)
            return
        if item.has_only_optional_parts and not in_optional_group:
            self.notes.append(f"The optional parts of {item.id} are kept, since they alone carry its own work.")
            for child in item.children:
                child.optional = False
        text = joined(group_text, f"Part of {item.id}: {item.text}")
        for child in item.children:
            self.add(child, text, needs, is_optional)

    def _own_needs(self, item: Item) -> list[str]:
        """Return the ids of the todos that an item depends on, and note a fault for each that is missing."""
        ids = []
        for needed in item.needs:
            if isinstance(needed, Item):
                ids += [leaf.id for leaf in needed.leaves]
            else:
                ids.append(needed)
                fault = f"{item.id} depends on {one_line(needed, 60)}, which is not a task."
                self.faults.append(f"line {item.line}: {fault}")
        return ids

    def _add_todo(self, item: Item, group_text: str, needs: list[str], is_optional: bool) -> None:
        if len(self.edges) > MOST_EDGES:
            return
        status = "done" if item.done else "pending"
        self.todos.append(Todo(item.id, item.title, joined(item.text, group_text), status))
        self.edges.update((item.id, needed) for needed in needs)
        self.line_of[item.id] = item.line
        if is_optional and not item.done:
            self.optional.append(item.id)


def as_task_file(path: str, tag: str, parsed: Parsed) -> TaskFile:
    builder = _PlanBuilder()
    for item in parsed.items:
        builder.add(item, group_text="", group_needs=[], in_optional_group=False)
    plan = Plan.of(builder.todos, sorted(builder.edges))
    faults = list(builder.faults)
    if len(builder.edges) > MOST_EDGES:
        faults.append(f"it has more than {MOST_EDGES:,} dependencies.")
    for cycle in plan.graph.walk.cycles:
        first_line = min(builder.line_of[todo] for todo in cycle)
        faults.append(f"line {first_line}: these wait for each other: {ring(cycle)}.")
    return TaskFile(
        path=path,
        tag=tag,
        title=parsed.title,
        text=parsed.text,
        plan=plan,
        optional=tuple(builder.optional),
        notes=(*parsed.notes, *builder.notes),
        faults=tuple(faults),
    )
