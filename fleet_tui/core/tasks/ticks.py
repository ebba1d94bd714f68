"""Sets and clears the marks in a task file's bytes, and changes nothing else."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import files
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Mark, every, todos_in

UNSAFE = "The mark cannot be written without changing what else the file says."


class Ticked(NamedTuple):
    changed: dict[str, bytes]
    """The new bytes of each file that changes."""
    missed: dict[str, str]
    """Why each of these todos is not marked as it should be."""


def ticked(content: files.Content, tag: str, titles: Mapping[str, str], wanted: Mapping[str, bool]) -> Ticked:
    """Mark each wanted todo as done or not. `titles` has the todos of the file as it was before any edits."""
    parsed = files.parse(content, tag)
    if parsed.why_no_ticks:
        raise BadInput(parsed.why_no_ticks)
    items = every(parsed.items)
    item_of = _find(items, titles)
    is_done: dict[Item, bool] = {}
    missed = {}
    for todo, done in wanted.items():
        item = item_of.get(todo)
        if item is None:
            missed[todo] = "no task there has its title any more"
        elif done and not item.marks:
            missed[todo] = "it has no box"
        else:
            is_done[item] = done
    known_as_todos = set(item_of.values())
    groups = [item for item in items if item.children and item not in known_as_todos and item.id not in titles]
    for group in reversed(groups):
        parts = todos_in(group.children)
        if any(part in is_done for part in parts):
            is_done[group] = all(is_done.get(part, part.done) for part in parts)

    changed = _rewritten(content, {item: done for item, done in is_done.items() if done or item.done})
    if changed:
        _require_no_other_effect({**content, **changed}, tag, items, is_done)
    return Ticked(changed, missed)


def _find(items: list[Item], titles: Mapping[str, str]) -> dict[str, Item]:
    """Find each todo by its id and title. One that has been renumbered is found if no other task had its title."""
    with_title: dict[str, list[Item]] = {}
    for item in items:
        with_title.setdefault(item.title, []).append(item)
    by_both = {(item.id, item.title): item for item in items}
    uses = Counter(titles.values())
    found = {}
    for todo, title in titles.items():
        if (todo, title) in by_both:
            found[todo] = by_both[todo, title]
        elif uses[title] == 1 and len(with_title.get(title, ())) == 1:
            found[todo] = with_title[title][0]
    return found


def _rewritten(content: files.Content, is_done: Mapping[Item, bool]) -> dict[str, bytes]:
    marks_in: dict[str, list[Mark]] = {}
    for item, done in is_done.items():
        for mark in item.marks:
            if mark.is_set != done:
                marks_in.setdefault(item.file, []).append(mark)
    return {name: _with_marks_turned(Document(content[name]), marks) for name, marks in marks_in.items()}


def _with_marks_turned(document: Document, marks: list[Mark]) -> bytes:
    pieces = []
    position = 0
    for mark in sorted(marks):
        pieces.append(document.text[position : mark.start])
        pieces.append(mark.when_open if mark.is_set else mark.when_done)
        position = mark.end
    pieces.append(document.text[position:])
    return "".join(pieces).encode(document.encoding)


def _require_no_other_effect(content: files.Content, tag: str, items: list[Item], is_done: Mapping[Item, bool]) -> None:
    """Read the result back. In YAML, several tasks can share one status through an alias."""
    try:
        now = every(files.parse(content, tag).items)
    except BadInput as error:
        raise BadInput(UNSAFE) from error
    if len(now) != len(items):
        raise BadInput(UNSAFE)
    for before, after in zip(items, now, strict=True):
        if before.is_todo and after.done and not is_done.get(before, before.done):
            raise BadInput(UNSAFE)
