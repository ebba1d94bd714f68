"""Reads task-master's tasks.json, with or without tags."""

import json
import re
from bisect import bisect
from dataclasses import dataclass
from typing import Any

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks.items import Item, Parsed, every, make_ids_unique
from fleet_tui.core.text import joined, listing, one_line

LEFT_OUT = ("cancelled", "canceled", "deferred")
DONE = ("done", "completed")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}:]|null')


@dataclass
class _Position:
    """Where a JSON object stands in the text."""

    start: int
    status: tuple[int, int] | None = None
    """The span of the value of its `status`, if it has one."""


def _positions(text: str) -> list[_Position]:
    """Return the position of each object, in the order in which the objects end."""
    ended: list[_Position] = []
    still_open: list[_Position] = []
    previous = ""
    before_previous = ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "{":
            still_open.append(_Position(match.start()))
        elif token == "}":
            ended.append(still_open.pop())
        elif before_previous == '"status"' and previous == ":" and token != ":":
            still_open[-1].status = match.span()
        before_previous = previous
        previous = token
    return ended


class _Reader:
    def __init__(self, text: str) -> None:
        self._objects: list[dict[str, Any]] = []
        self.document = self._load(text)
        # The parser hands each object over as it ends, which is also the order of the positions.
        self._position_of = dict(zip(map(id, self._objects), _positions(text), strict=True))
        self._line_breaks = [match.start() for match in re.finditer("\n", text)]
        self.needs_of: dict[Item, list[str]] = {}
        self.left_out: dict[str, list[str]] = {}
        """The id of each task that is left out, and the ids that it depended on."""

    def _load(self, text: str) -> Any:
        # A space takes the place of the byte order mark, so that every position stays the same.
        text = text.replace("\ufeff", " ", 1)
        try:
            return json.loads(text, object_hook=self._keep, parse_float=str, parse_int=str)
        except json.JSONDecodeError as error:
            raise BadInput(f"line {error.lineno}: it is not valid JSON: {error.msg}.") from error
        except RecursionError as error:
            raise BadInput("it is nested too deeply.") from error

    def _keep(self, parsed: dict[str, Any]) -> dict[str, Any]:
        self._objects.append(parsed)
        return parsed

    def items(self, tasks: Any, parent: str = "", *, parent_left_out: bool = False) -> list[Item]:
        if not isinstance(tasks, list):
            return []
        tasks = [task for task in tasks if isinstance(task, dict)]
        siblings = {_text(task, "id") for task in tasks}
        items = []
        for task in tasks:
            if item := self._item(task, parent, siblings, parent_left_out):
                items.append(item)
        return items

    def _item(self, task: dict[str, Any], parent: str, siblings: set[str], parent_left_out: bool) -> Item | None:
        position = self._position_of[id(task)]
        line = bisect(self._line_breaks, position.start) + 1
        name = _text(task, "id")
        if not name:
            raise BadInput(f"line {line}: this task has no id.")
        if parent and not name.startswith(f"{parent}."):
            name = f"{parent}.{name}"
        needs = _dependencies(task, parent, siblings)
        status = _text(task, "status").lower()
        is_left_out = parent_left_out or status in LEFT_OUT
        children = self.items(task.get("subtasks"), name, parent_left_out=is_left_out)
        if is_left_out:
            self.left_out[name] = needs
            return None

        if position.status:
            mark = position.status
            marks = ('"pending"', '"done"')
        else:  # To tick a task that has no status, one is put in after its opening brace.
            mark = (position.start + 1, position.start + 1)
            marks = ("", '"status": "done", ')
        title = _text(task, "title") or name
        item = Item(
            id=name,
            title=one_line(title, 200),
            text=_full_text(task, title),
            line=line,
            done=status in DONE,
            mark=mark,
            marks=marks,
            children=children,
        )
        if item.done:  # task-master leaves a done task's subtasks as they were.
            for child in every(children):
                child.done = True
        self.needs_of[item] = needs
        return item

    def through_left_out(self, names: list[str]) -> list[str]:
        """Replace each task that is left out by those that it waited for."""
        queue = list(dict.fromkeys(names))
        for name in queue:
            queue += [needed for needed in self.left_out.get(name, ()) if needed not in queue]
        return [name for name in queue if name not in self.left_out]

    def notes_on_left_out(self) -> list[str]:
        if not self.left_out:
            return []
        notes = [f"Cancelled or deferred, and so left out: {listing(self.left_out, 20)}."]
        dependents = [item.id for item, needs in self.needs_of.items() if any(name in self.left_out for name in needs)]
        if dependents:
            notes.append(f"{listing(dependents, 20)} depended on one of those, and will run without it.")
        return notes


def _text(task: dict[str, Any], key: str) -> str:
    value = task.get(key)
    return value.strip() if isinstance(value, str) else ""


def _full_text(task: dict[str, Any], title: str) -> str:
    paragraphs = [title, _text(task, "description"), _text(task, "details")]
    if strategy := _text(task, "testStrategy"):
        paragraphs.append(f"Test strategy: {strategy}")
    return joined(*paragraphs)


def _dependencies(task: dict[str, Any], parent: str, siblings: set[str]) -> list[str]:
    """Return the full ids of what a task depends on. A subtask may name a sibling without their parent's id."""
    given = task.get("dependencies") or []
    if not isinstance(given, list):
        given = [given]
    names = []
    for dependency in given:
        name = str(dependency).strip()
        if parent and name in siblings and "." not in name:
            name = f"{parent}.{name}"
        names.append(name)
    return names


def _tasks_of(document: Any, tag: str) -> Any:
    """Return the tasks under a tag. A file with no tags may be a bare list of them."""
    if not isinstance(document, dict):
        return document
    tasks_by_tag = {}
    for name, value in document.items():
        if isinstance(value, dict) and "tasks" in value:
            tasks_by_tag[name] = value["tasks"]
    if isinstance(document.get("tasks"), list):
        tasks_by_tag.setdefault("master", document["tasks"])
    if not tasks_by_tag:
        return []
    tag = tag or "master"
    if tag not in tasks_by_tag:
        raise BadInput(f"it has no tag {one_line(tag, 60)}. Choose one with --tag: {listing(tasks_by_tag, 12)}.")
    return tasks_by_tag[tag]


def _as_checklist(tasks: list[Item]) -> str:
    lines = []
    for task in tasks:
        for item in task.walk():
            indent = "" if item is task else "  "
            box = "[x]" if item.done else "[ ]"
            lines.append(f"{indent}- {box} {item.id} {item.title}")
    return "\n".join(lines) + "\n"


def parse(text: str, tag: str) -> Parsed:
    reader = _Reader(text)
    items = reader.items(_tasks_of(reader.document, tag))
    first_with_id: dict[str, Item] = {}
    for item in every(items):
        first_with_id.setdefault(item.id, item)
    for item, needs in reader.needs_of.items():
        item.needs = [first_with_id.get(name, name) for name in reader.through_left_out(needs)]
    notes = reader.notes_on_left_out()
    notes += make_ids_unique(every(items))
    return Parsed("", _as_checklist(items), items, notes)
