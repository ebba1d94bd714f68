"""task-master's tasks.json, with or without tags."""

import json
import re
from bisect import bisect
from typing import Any

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks.items import Item, Parsed, every, make_ids_unique
from fleet_tui.core.text import joined, listing, one_line

LEFT_OUT = ("cancelled", "canceled", "deferred")
DONE = ("done", "completed")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}:]|null')
_Places = tuple[int, tuple[int, int] | None]


def _places(text: str) -> list[_Places]:
    """Where each object starts, and where the value of its `status` stands, in the order in which the objects end."""
    found, inside, last = list[_Places](), list[_Places](), ("", "")
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            inside.append((token.start(), None))
        elif token[0] == "}":
            found.append(inside.pop())
        elif last == ('"status"', ":") and token[0] != ":":
            inside[-1] = inside[-1][0], token.span()
        last = last[1], token[0]
    return found


class _Reader:
    def __init__(self, text: str) -> None:
        self._objects: list[dict[str, Any]] = []
        try:
            self.whole = json.loads(
                text.replace("\ufeff", " ", 1), object_hook=self._keep, parse_float=str, parse_int=str
            )
        except json.JSONDecodeError as error:
            raise BadInput(f"line {error.lineno}: it is not valid JSON: {error.msg}.") from error
        except RecursionError as error:
            raise BadInput("it is nested too deeply.") from error
        self._places = dict(zip(map(id, self._objects), _places(text), strict=True))
        self._breaks = [match.start() for match in re.finditer("\n", text)]
        self.wanted: dict[Item, list[str]] = {}
        self.left_out: dict[str, list[str]] = {}
        """With what each depended on."""

    def _keep(self, found: dict[str, Any]) -> dict[str, Any]:
        self._objects.append(found)
        return found

    def items(self, tasks: Any, parent: str = "", *, dropped: bool = False) -> list[Item]:
        rows = [task for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
        siblings = {_text(task, "id") for task in rows}
        return [item for task in rows if (item := self._item(task, parent, siblings, dropped))]

    def _item(self, task: dict[str, Any], parent: str, siblings: set[str], dropped: bool) -> Item | None:
        start, span = self._places[id(task)]
        line, own, status = bisect(self._breaks, start) + 1, _text(task, "id"), _text(task, "status").lower()
        if not own:
            raise BadInput(f"line {line}: this task has no id.")
        name = own if not parent or own.startswith(f"{parent}.") else f"{parent}.{own}"
        given = task.get("dependencies") or []
        listed = [str(one).strip() for one in (given if isinstance(given, list) else [given])]
        needs = [f"{parent}.{one}" if parent and one in siblings and "." not in one else one for one in listed]
        dropped = dropped or status in LEFT_OUT
        children = self.items(task.get("subtasks"), name, dropped=dropped)
        if dropped:
            self.left_out[name] = needs
            return None
        how = _text(task, "testStrategy") and f"Test strategy: {_text(task, 'testStrategy')}"
        title = _text(task, "title") or name
        text = joined(title, _text(task, "description"), _text(task, "details"), how)
        marks = ('"pending"', '"done"') if span else ("", '"status": "done", ')
        item = Item(
            name,
            one_line(title, 200),
            text,
            line,
            status in DONE,
            span or (start + 1, start + 1),
            marks,
            children=children,
        )
        for child in every(children) if item.done else ():  # task-master leaves a done task's subtasks as they were
            child.done = True
        self.wanted[item] = needs
        return item

    def through_left_out(self, names: list[str]) -> list[str]:
        """What waited for a task that is left out still waits for what that one waited for."""
        queue = list(dict.fromkeys(names))
        for name in queue:
            queue += [one for one in self.left_out.get(name, ()) if one not in queue]
        return [name for name in queue if name not in self.left_out]


def _text(task: dict[str, Any], key: str) -> str:
    return value.strip() if isinstance(value := task.get(key), str) else ""


def _tasks_of(whole: Any, tag: str) -> Any:
    tags = (
        {name: one["tasks"] for name, one in whole.items() if isinstance(one, dict) and "tasks" in one}
        if isinstance(whole, dict)
        else {}
    )
    if isinstance(whole, dict) and isinstance(whole.get("tasks"), list):
        tags.setdefault("master", whole["tasks"])
    if tags and (tag or "master") not in tags:
        raise BadInput(f"it has no tag {one_line(tag or 'master', 60)}. Choose one with --tag: {listing(tags, 12)}.")
    return tags.get(tag or "master", whole)


def parse(text: str, tag: str) -> Parsed:
    reader = _Reader(text)
    items = reader.items(_tasks_of(reader.whole, tag))
    named = {item.id: item for item in reversed(every(items))}
    notes = [f"Cancelled or deferred, and so left out: {listing(reader.left_out, 20)}."] * bool(reader.left_out)
    if waiting := [item.id for item, needs in reader.wanted.items() if not reader.left_out.keys().isdisjoint(needs)]:
        notes.append(f"{listing(waiting, 20)} depended on one of those, and will run without it.")
    for item, needs in reader.wanted.items():
        item.needs = [named.get(name, name) for name in reader.through_left_out(needs)]
    notes += make_ids_unique(every(items))
    rows = (
        f"{'  ' * (one is not item)}- [{' x'[one.done]}] {one.id} {one.title}" for item in items for one in item.walk()
    )
    return Parsed("", "\n".join(rows) + "\n", items, notes)
