"""Reads ralph's prd.json, whose user stories are worked through one at a time."""

import math
import re

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import linking, ordering
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Parsed, id_from
from fleet_tui.core.tasks.records import Record
from fleet_tui.core.text import joined, one_line

_STORIES = "userStories"
_NUMBER = re.compile(r"[pP]?(-?\d{1,9}(?:\.\d{1,9})?)")
_RANK_OF_WORD = {"critical": 0, "high": 1, "medium": 2, "low": 3}


def read(document: Document) -> Parsed | None:
    if len(document.json) != 1:
        return None
    top = document.json[0]
    if isinstance(top, list):
        top = Record(1, 0, "", {"stories": top})
    key = _key_of_the_stories(top)
    if key is None:
        return None
    by_priority, notes = linking.link([_item(story) for story in sorted(top.records(key), key=_priority)])
    items = ordering.dependencies_first(by_priority)
    ordering.in_sequence(items)
    title = top.text("project") or top.text("name")
    text = joined(f"# {one_line(title, 200)}" if title else "", top.text("description"))
    return Parsed("ralph's prd.json", items, notes, title, text, needs_a_list=True)


def _key_of_the_stories(top: Record) -> str | None:
    """People give the list other names too. What marks it is that its entries pass or do not."""
    if _STORIES in top.fields:
        return _STORIES
    for key, value in top.fields.items():
        if isinstance(value, list) and any(isinstance(entry, Record) and "passes" in entry.fields for entry in value):
            return key
    return None


def _priority(story: Record) -> float:
    written = story.text("priority").lower()
    if not written:
        return math.inf
    if number := _NUMBER.fullmatch(written):
        return float(number[1])
    if written in _RANK_OF_WORD:
        return _RANK_OF_WORD[written]
    raise BadInput(f"line {story.line}: the priority {one_line(written, 40)} is not a number.")


def _item(story: Record) -> Item:
    passes = story.text("passes").lower()
    if passes not in ("true", "false", ""):
        raise BadInput(f"line {story.line}: `passes` must be true or false, not {one_line(passes, 40)}.")
    is_done = passes == "true"
    title = story.text("title") or story.text("description")
    paragraphs = list(dict.fromkeys([title, story.text("description")]))
    criteria = story.texts("acceptanceCriteria") + story.texts("acceptance_criteria") + story.texts("steps")
    if criteria:
        paragraphs.append("\n".join(["Acceptance criteria:", *(f"- {criterion}" for criterion in criteria)]))
    if notes := story.text("notes"):
        paragraphs.append(f"Notes: {notes}")
    return Item(
        id=story.id() if story.text("id") else id_from(title),
        title=title,
        text=joined(*paragraphs),
        line=story.line,
        done=is_done,
        marks=[story.mark("passes", "false", "true", is_set=is_done)],
        needs=[*story.ids("dependsOn"), *story.ids("depends_on"), *story.ids("dependencies")],
    )
