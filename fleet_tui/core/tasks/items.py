"""A task file's items, whatever its format, and what is known of the file once it has been read."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from fleet_tui.core.plan import Plan
from fleet_tui.core.text import listing, one_line

LONGEST_TITLE = 200


class Mark(NamedTuple):
    """A box or a status in a file's text."""

    start: int
    end: int
    when_open: str
    when_done: str
    is_set: bool


@dataclass(eq=False)
class Item:
    """A task or, with children, a group of them."""

    id: str
    title: str
    text: str
    line: int
    done: bool
    marks: list[Mark] = field(default_factory=list)
    file: str = ""
    """In a plan that is a folder, this names the file that holds it."""
    optional: bool = False
    cancelled: bool = False
    """It is left out, and what depended on it runs without it."""
    held_as: str = ""
    """With this status it cannot be worked on, and neither can what waits for it."""
    children: list["Item"] = field(default_factory=list)
    has_own_work: bool = False
    """It is a todo although it has children."""
    needs: list["Item | str"] = field(default_factory=list)
    """A dependency stands here as an id until its item is found."""

    def __post_init__(self) -> None:
        self.title = one_line(self.title or self.id, LONGEST_TITLE)

    def walk(self) -> Iterator["Item"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def is_todo(self) -> bool:
        return self.has_own_work or not self.children

    @property
    def todos(self) -> list["Item"]:
        """Return the todos under it, and then itself if it is one."""
        found = [todo for child in self.children for todo in child.todos]
        if self.is_todo:
            found.append(self)
        return found

    @property
    def place(self) -> str:
        return one_line(self.file, 120) or f"line {self.line}"

    @property
    def has_only_optional_parts(self) -> bool:
        """Tell whether it describes real work, with nothing but optional parts under it, as Kiro's tasks often do."""
        if self.optional or self.done or self.is_todo:
            return False
        has_description = "\n" in self.text
        return has_description and all(child.optional for child in self.children)


class Parsed(NamedTuple):
    """What a reader makes of a file."""

    format: str
    items: list[Item]
    notes: Sequence[str] = ()
    title: str = ""
    text: str = ""
    """The plan as Markdown."""
    needs_a_list: bool = False
    """The text does not show the tasks, so a list of them is added to it."""
    has_documents: bool = False
    """The files beside it are its design documents, and not other plans."""
    tag: str = ""
    why_no_ticks: str = ""


class TaskFile(NamedTuple):
    path: str
    format: str
    tag: str
    title: str
    text: str
    plan: Plan
    titles: dict[str, str]
    """The title of each todo in the file, also of those that are not in the plan."""
    optional: tuple[str, ...]
    notes: tuple[str, ...]
    faults: tuple[str, ...]
    """Why it could never finish, each with its line."""
    part: tuple[str, ...] = ()
    """The user has chosen these tasks and groups. It is empty for the whole file."""
    held: tuple[str, ...] = ()
    """These open todos are not in the plan, because they cannot be worked on yet."""
    why_no_ticks: str = ""
    members: tuple[str, ...] = ()
    """If the path is a folder, these are the names of its task files."""
    has_documents: bool = False
    documents: tuple[str, ...] = ()
    original: str = ""
    """The file is a copy in a worktree, and the user's own lies here."""

    @property
    def name(self) -> str:
        """Return what the user is shown for the path. A folder is often called `tasks`, which says little."""
        parts = PurePath(self.path).parts
        return one_line("/".join(parts[-2:] if self.members else parts[-1:]), 120)

    @property
    def paths(self) -> list[str]:
        """Return the files that hold the tasks."""
        return [str(PurePath(self.path, name)) for name in self.members] or [self.path]


def titles_on_resuming(in_the_file: dict[str, str], plan: Plan) -> dict[str, str]:
    """Return the titles of a file's todos under the ids that a session knows. The file may have been renumbered."""
    known = set(in_the_file.values())
    ours = {todo.id: todo.title for todo in plan.todos.values() if todo.id in in_the_file or todo.title in known}
    our_titles = set(ours.values())
    others = {todo: title for todo, title in in_the_file.items() if title not in our_titles}
    return others | ours


def every(items: Iterable[Item]) -> list[Item]:
    """Return these items and all that are under them, in the file's order."""
    return [descendant for item in items for descendant in item.walk()]


def todos_in(items: Iterable[Item]) -> list[Item]:
    return [todo for item in items for todo in item.todos]


def id_from(title: str) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", title).lower())
    if not words:
        return "task"
    return "-".join(words[:8])[:60].strip("-")


def keep_open_parents(items: list[Item]) -> None:
    """Make a todo of each open item whose parts are all done. As a mere group it would count as done too."""
    for item in reversed(every(items)):
        if item.children and not item.done and all(todo.done for todo in item.todos):
            item.has_own_work = True


def make_ids_unique(items: list[Item]) -> list[str]:
    """Add a number to each id that an earlier item has too. Return a note for each id that repeats."""
    taken = {item.id for item in items}
    items_of: dict[str, list[Item]] = {}
    for item in items:
        namesakes = items_of.setdefault(item.id, [])
        namesakes.append(item)
        if len(namesakes) > 1:
            number = len(namesakes)
            while f"{item.id}-{number}" in taken:
                number += 1
            item.id = f"{item.id}-{number}"
            taken.add(item.id)
    notes = []
    for name, namesakes in items_of.items():
        if len(namesakes) > 1:
            notes.append(f"The id {one_line(name, 60)} is {_where(namesakes)}. Each is kept, with a number added.")
    return notes


def _where(items: list[Item]) -> str:
    if items[0].file:
        return f"in {listing(item.place for item in items)}"
    return f"on the lines {listing(str(item.line) for item in items)}"
