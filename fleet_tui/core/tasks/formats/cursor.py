"""Reads Cursor's .plan.md, which has its todos in the front matter and the plan below it."""

from fleet_tui.core.tasks import linking, ordering
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Parsed, every, id_from
from fleet_tui.core.tasks.markdown import plain_lines
from fleet_tui.core.tasks.records import Record
from fleet_tui.core.text import joined, one_line

_DONE = ("completed", "complete", "done")
_CANCELLED = ("cancelled", "canceled")


def read(document: Document) -> Parsed | None:
    matter = document.front_matter
    if not matter.has("todos"):
        return None
    top = matter.record()
    listed = [_item(todo) for todo in top.records("todos")]
    for number, phase in enumerate(top.records("phases"), 1):
        if todos := [_item(todo) for todo in phase.records("todos")]:
            listed.append(_group(phase, number, todos))
    has_dependencies = any(item.needs for item in every(listed))
    items, notes = linking.link(listed)
    if not has_dependencies:
        ordering.in_sequence(items)
    title = top.text("name")
    body = plain_lines(matter.body or "").strip()
    text = body or top.text("overview")
    if title and not text.startswith("# "):
        text = joined(f"# {one_line(title, 200)}", text)
    return Parsed("Cursor's .plan.md", items, notes, title, text, needs_a_list=not body)


def _group(phase: Record, number: int, todos: list[Item]) -> Item:
    name = phase.text("name")
    is_cancelled = all(todo.cancelled for todo in todos)
    return Item(f"phase-{number}", name, name, phase.line, done=False, cancelled=is_cancelled, children=todos)


def _item(todo: Record) -> Item:
    content = todo.text("content")
    status = todo.status()
    return Item(
        id=todo.id() if todo.text("id") else id_from(content),
        title=content.partition("\n")[0],
        text=content,
        line=todo.line,
        done=status in _DONE,
        marks=[todo.mark("status", "pending", "completed", is_set=status in _DONE)],
        cancelled=status in _CANCELLED,
        held_as=status if status == "blocked" else "",
        needs=[*todo.ids("dependencies")],
    )
