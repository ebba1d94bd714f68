"""Reads task-master's tasks.json, with or without tags."""

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import linking
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Parsed, every, keep_open_parents
from fleet_tui.core.tasks.records import Record
from fleet_tui.core.text import joined, listing, one_line

FIRST_TAG = "master"
_CANCELLED = ("cancelled", "canceled", "deferred")
_HELD = ("review", "blocked")
_DONE = ("done", "completed")
_FIELDS_OF_OTHER_TOOLS = {"done", "completed", "depends_on", "dependsOn", "blockedBy"}


def read(document: Document) -> Parsed | None:
    lists = _lists_by_tag(document)
    if not lists:
        return None
    tag = document.tag or FIRST_TAG
    if tag not in lists:
        raise BadInput(f"it has no tag {one_line(tag, 60)}. Choose one with --tag: {listing(lists, 12)}.")
    tasks = lists[tag].records("tasks")
    if any(_is_another_tools(task) for task in tasks):
        return None
    items, notes = linking.link(_items(tasks, parent=""))
    keep_open_parents(items)
    name = "task-master's tasks.json"
    if len(lists) > 1:
        name += f", with the tag {one_line(tag, 60)}"
    return Parsed(name, items, notes, needs_a_list=True, has_documents=True, tag=tag)


def _lists_by_tag(document: Document) -> dict[str, Record]:
    """Return the record that holds each tag's tasks. A file with no tags may be a bare list of them."""
    if len(document.json) != 1:
        return {}
    top = document.json[0]
    if isinstance(top, list):
        top = Record(1, 0, "", {"tasks": top})
    lists = {name: value for name, value in top.fields.items() if isinstance(value, Record) and "tasks" in value.fields}
    if isinstance(top.fields.get("tasks"), list):
        lists.setdefault(FIRST_TAG, top)
    return lists


def _is_another_tools(task: Record) -> bool:
    """Tell whether a task says what is done or needed in words that this reader would overlook."""
    if not task.fields.keys() & {"id", "title"}:
        return True
    return bool(task.fields.keys() & _FIELDS_OF_OTHER_TOOLS) and not task.fields.keys() >= {"status", "dependencies"}


def _items(tasks: list[Record], parent: str) -> list[Item]:
    siblings = {task.id() for task in tasks}
    return [_item(task, parent, siblings) for task in tasks]


def _item(task: Record, parent: str, siblings: set[str]) -> Item:
    name = task.id()
    if parent and not name.startswith(f"{parent}."):
        name = f"{parent}.{name}"
    status = task.status()
    title = task.text("title") or name
    paragraphs = [title, task.text("description"), task.text("details")]
    if strategy := task.text("testStrategy"):
        paragraphs.append(f"Test strategy: {strategy}")
    item = Item(
        id=name,
        title=title,
        text=joined(*paragraphs),
        line=task.line,
        done=status in _DONE,
        marks=[task.mark("status", '"pending"', '"done"', is_set=status in _DONE)],
        cancelled=status in _CANCELLED,
        held_as=status if status in _HELD else "",
        children=_items(task.records("subtasks"), name),
    )
    for needed in task.ids("dependencies"):
        is_a_sibling = parent and needed in siblings and "." not in needed
        item.needs.append(f"{parent}.{needed}" if is_a_sibling else needed)
    if item.done:  # task-master leaves a done task's subtasks as they were.
        for child in every(item.children):
            child.done = True
    return item
