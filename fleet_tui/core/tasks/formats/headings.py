"""Reads Markdown with a heading such as `### Task 1: Add the API` for each task, as superpowers writes it."""

import re
from typing import NamedTuple

from fleet_tui.core.tasks import ordering
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.formats.checklist import split_id
from fleet_tui.core.tasks.items import Item, Parsed, make_ids_unique
from fleet_tui.core.tasks.markdown import Box, Heading, Markdown
from fleet_tui.core.text import joined, listing

FORMAT = "a plan with a heading for each task, in the style of superpowers"
_TASK = re.compile(
    r"(?:\[[ xX]\]|[\d.]++\s|\W)*+(?i:task)[\s#-]*+"
    r"(?P<id>[A-Z]{0,4}-?\d++(?:[.-]\d++)*+[A-Za-z]?\b|[A-Z](?=[:：]))"
    r"[*_]*+\s*+(?P<remark>\([^()]*+\))?\s*+(?P<colon>[:：.)–—-]*+)[*_]*+\s*+(?P<title>.*)",
    re.DOTALL,
)
_STEP = re.compile(r"\W*+step\b", re.IGNORECASE)
_FENCED_TASK = re.compile(r"^#+ Task (\d{1,6}):", re.MULTILINE)


class _Section(NamedTuple):
    id: str
    title: str
    level: int
    lines: range
    """They end where the next task begins, also one that is a part of it."""
    is_labelled: bool
    """A colon or the like follows its id."""


def read(document: Document) -> Parsed | None:
    markdown = document.markdown
    sections = _sections(markdown)
    boxes_of, outside = _share_out(markdown.boxes, sections)
    if not sections or _is_a_checklist(sections, boxes_of, outside):
        return None
    items = [_item(section, markdown, boxes_of[section]) for section in sections]
    top_level = _nested(items, sections)
    for item in top_level:
        if item.marks:
            item.has_own_work = True
        elif item.children:
            item.done = all(child.done for child in item.children)
    notes = _notes(markdown, items, outside) + make_ids_unique(items)
    ordering.in_sequence(top_level)
    return Parsed(FORMAT, top_level, notes, markdown.title, markdown.text)


def _share_out(boxes: list[Box], sections: list[_Section]) -> tuple[dict[_Section, list[Box]], list[Box]]:
    """Return the boxes of each task, and those of none. A task with no box under it can have one in an overview."""
    section_on = {line: section for section in sections for line in section.lines}
    boxes_of: dict[_Section, list[Box]] = {section: [] for section in sections}
    elsewhere = []
    for box in boxes:
        if section := section_on.get(box.lines.start):
            boxes_of[section].append(box)
        else:
            elsewhere.append(box)
    without_a_box = {section.id: section for section in sections if section.is_labelled and not boxes_of[section]}
    outside = []
    for box in elsewhere:
        match = _TASK.match(box.text)
        if match and match["id"] in without_a_box:
            boxes_of[without_a_box.pop(match["id"])].append(box)
        else:
            outside.append(box)
    return boxes_of, outside


def _is_a_checklist(sections: list[_Section], boxes_of: dict[_Section, list[Box]], outside: list[Box]) -> bool:
    """Tell whether the boxes are the tasks, and the headings only say more about some of them."""
    has_steps = any(boxes_of.values())
    if outside and not has_steps and not any(section.is_labelled for section in sections):
        return True
    numbered = [box for box in outside if split_id(box.text)[0] or _TASK.match(box.text)]
    return len(numbered) > len(sections)


def _sections(markdown: Markdown) -> list[_Section]:
    sections: list[_Section] = []
    ids: set[str] = set()
    end = len(markdown.lines)
    for heading in markdown.headings:
        section = _section_from(heading, end)
        if section and (_is_title(heading, markdown) or _is_about_tasks(section, ids)):
            section = None
        last_goes_on = sections and sections[-1].lines.stop == end
        if last_goes_on and (section or _ends(sections[-1], heading)):
            sections[-1] = sections[-1]._replace(lines=range(sections[-1].lines.start, heading.line))
        if section:
            sections.append(section)
            ids.add(section.id)
    return sections


def _is_about_tasks(section: _Section, ids: set[str]) -> bool:
    """Tell a heading such as "Task 1 notes" or "Task 3-4 dependencies" from that of a task."""
    if section.is_labelled:
        return False
    first, _, last = section.id.partition("-")
    return section.id in ids or ids.issuperset((first, last))


def _section_from(heading: Heading, end: int) -> _Section | None:
    match = _TASK.match(heading.text)
    if match is None:
        return None
    title = match["title"]
    if title.count("**") % 2 == 1:  # The bold text began before the id.
        title = title.removesuffix("**")
    title = f"{title} {match['remark'] or ''}".strip() or f"Task {match['id']}"
    return _Section(match["id"], title, heading.level, range(heading.line, end), bool(match["colon"]))


def _is_title(heading: Heading, markdown: Markdown) -> bool:
    """Tell whether a heading names the one task that the whole file is about."""
    if heading.level > 1 or heading is not markdown.headings[0]:
        return False
    return not any(other.level == 1 and _TASK.match(other.text) for other in markdown.headings[1:])


def _ends(section: _Section, heading: Heading) -> bool:
    return heading.level <= section.level and not _STEP.match(heading.text)


def _item(section: _Section, markdown: Markdown, boxes: list[Box]) -> Item:
    body = "\n".join(markdown.lines[section.lines.start + 1 : section.lines.stop]).strip()
    marks = [box.mark for box in boxes]
    return Item(
        id=section.id,
        title=section.title,
        text=joined(section.title, body.removesuffix("\n---").strip()),
        line=section.lines.start + 1,
        done=bool(marks) and all(mark.is_set for mark in marks),
        marks=marks,
    )


def _nested(items: list[Item], sections: list[_Section]) -> list[Item]:
    """Put `Task 1.1` under `Task 1`, if its heading is a lower one."""
    top_level: list[Item] = []
    top_heading = 0
    for item, section in zip(items, sections, strict=True):
        if top_level and section.level > top_heading and _is_numbered_within(item.id, top_level[-1].id):
            top_level[-1].children.append(item)
        else:
            top_level.append(item)
            top_heading = section.level
    return top_level


def _is_numbered_within(name: str, group: str) -> bool:
    rest = name.removeprefix(group)
    return rest not in (name, "") and not rest[0].isdigit()


def _notes(markdown: Markdown, items: list[Item], outside: list[Box]) -> list[str]:
    notes = []
    if open_lines := [str(box.lines.start + 1) for box in outside if not box.mark.is_set]:
        notes.append(f"A box under no task's heading is not a todo. Check line {listing(open_lines, 8)}.")
    ids = {item.id for item in items}
    for lines, content in markdown.verbatim.items():
        for number in _FENCED_TASK.findall(content):
            if number not in ids and str(int(number) - 1) in ids:
                where = f"the fence or comment that starts on line {lines.start + 1}"
                notes.append(f"Task {number} is not a todo, since it stands in {where}.")
                break
    return notes
