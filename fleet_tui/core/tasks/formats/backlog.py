"""Reads Backlog.md's tasks, each of which is a Markdown file with front matter."""

import re
from collections.abc import Collection, Mapping

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import limits, linking
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Parsed
from fleet_tui.core.tasks.markdown import plain_lines
from fleet_tui.core.tasks.records import Record
from fleet_tui.core.text import joined, listing, one_line

_DONE = ("done", "completed", "complete", "closed")
_CANCELLED = ("cancelled", "canceled", "won't do", "wont do", "won't fix", "wontfix", "archived")
_HELD = ("blocked", "on hold", "review", "in review", "deferred", "draft")
_OWN_FIELDS = ("dependencies", "created_date", "assignee", "parent_task_id")
_TASK_ID = re.compile(r"""^id:\s*["']?task-\d""", re.IGNORECASE | re.MULTILINE)
_BARE_HANDLE = re.compile(r"(?<=[\s\[,])@(?=[\w.-]+[ \t]*(?:[,\]\r\n]))")
_PEOPLE = re.compile(r"^(?:assignee|reporter):.*\n(?:[ \t]*- .*\n)*", re.MULTILINE)
_SECTION_MARKER = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE)
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


def read(document: Document) -> Parsed | None:
    """Read one task by itself."""
    matter = document.front_matter
    is_in_its_style = any(map(matter.has, _OWN_FIELDS)) or _TASK_ID.search(matter.source)
    if not (_is_a_task(document) and is_in_its_style):
        return None
    item = _item(_fields(document), document, file="")
    notes = []
    if item.needs and not item.done:
        needed = listing(map(str, item.needs), 12)
        notes.append(f"{item.id} depends on {needed}. To run what is still open first, give the folder and --only.")
    item.needs = []
    item.held_as = ""  # The user has asked for this very task.
    items, link_notes = linking.link([item])
    return Parsed("a task of Backlog.md", items, notes + link_notes, item.title, f"# {item.text}\n")


def read_folder(content: Mapping[str, bytes], put_away: Collection[str]) -> Parsed | None:
    if len(content) > limits.MOST_TASKS:
        raise BadInput(limits.TOO_MANY_TASKS)
    parent_of = {}
    others = []
    for name in sorted(content, key=_in_order_of_numbers):
        try:
            document = Document(content[name])
            if _is_a_task(document):
                fields = _fields(document)
                parent_of[_item(fields, document, name)] = fields.text("parent_task_id")
            elif name.lower() != "readme.md":
                others.append(one_line(name, 80))
        except BadInput as error:
            raise BadInput(f"{one_line(name, 120)}: {error}") from error
    if not parent_of:
        return None
    finished = {_spelling(name.partition(" ")[0].removesuffix(".md")) for name in put_away}
    finished -= {_spelling(item.id) for item in parent_of}
    for item in parent_of:
        item.needs = [needed for needed in item.needs if _spelling(str(needed)) not in finished]
    items, notes = linking.link(linking.nested(list(parent_of), parent_of, _spelling), _spelling)
    if others:
        notes.append(f"These files have no id and title in their front matter, and are no tasks: {listing(others, 8)}.")
    return Parsed("a folder of Backlog.md's tasks", items, notes, needs_a_list=True)


def _is_a_task(document: Document) -> bool:
    return document.front_matter.has("id") and document.front_matter.has("title")


def _fields(document: Document) -> Record:
    """Backlog.md accepts `assignee: @name`, which YAML does not. Another sign takes the place of the @."""
    matter = document.front_matter
    source = _PEOPLE.sub(lambda people: _BARE_HANDLE.sub("_", people[0]), matter.source)
    return matter._replace(source=source).record()


def _spelling(name: str) -> str:
    """TASK-007 and task-7 are the same id."""
    return _LEADING_ZEROS.sub("", name.casefold())


def _in_order_of_numbers(name: str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"\d+", name.partition(" ")[0])], name


def _item(fields: Record, document: Document, file: str) -> Item:
    name = fields.id()
    status = fields.status()
    body = _SECTION_MARKER.sub("", plain_lines(document.front_matter.body or "")).strip()
    prefix = name.rstrip("0123456789.")
    return Item(
        id=name,
        title=fields.text("title"),
        text=joined(one_line(fields.text("title")), body),
        line=fields.line,
        done=status in _DONE,
        marks=[fields.mark("status", "To Do", "Done", is_set=status in _DONE)],
        file=file,
        cancelled=status in _CANCELLED,
        held_as=status if status in _HELD else "",
        has_own_work=True,
        needs=[prefix + needed if needed[0].isdigit() else needed for needed in fields.ids("dependencies")],
    )
