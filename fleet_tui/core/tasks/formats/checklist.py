"""Reads Markdown with checkboxes, as written by hand, spec-kit, Kiro, OpenSpec and cc-sdd."""

import json
import re
import textwrap
from itertools import chain

from fleet_tui.core.tasks import ordering
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.items import Item, Parsed, every, id_from, keep_open_parents, make_ids_unique
from fleet_tui.core.tasks.markdown import Markdown
from fleet_tui.core.text import listing

_ID = re.compile(r"(?:\*\*|\[)?([A-Z]{1,6}-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)*[a-z]?)([.:)]?)(?:\*\*|\])?([.:]?)\s+")
_TAGS = re.compile(r"(?:(?:\[[\w :-]{1,24}\](?!\()|\(P\))\s*)*")
_PARALLEL = "(P)"
_DIALECTS = {
    "cc-sdd": re.compile(r"\] \d[\d.]* \(P\)|_Depends:|_Boundary:"),
    "Kiro": re.compile(r'_Requirements:|"waves"'),
    "spec-kit": re.compile(r"\] T\d{3} "),
    "OpenSpec": re.compile(r"^## \d+\. .*\s+- \[.\] \d+\.\d+ ", re.MULTILINE),
}


def read(document: Document) -> Parsed | None:
    markdown = document.markdown
    if not markdown.boxes:
        return None
    items, parallel_under = _items(markdown)
    items = _nested_by_number(items)
    keep_open_parents(items)
    all_items = every(items)
    # Waves and dependencies name an item by the id that the file gives it, even if that repeats.
    by_id: ordering.ItemsById = {}
    for item in all_items:
        by_id.setdefault(item.id, []).append(item)
    notes = notes_on_stray_boxes(markdown) + make_ids_unique(all_items)
    notes += _order(items, markdown, parallel_under, by_id)
    ordering.add_written_dependencies(all_items, by_id)
    return Parsed(_format(markdown), items, notes, markdown.title, markdown.text, has_documents=True)


def _format(markdown: Markdown) -> str:
    for dialect, sign in _DIALECTS.items():
        if sign.search(markdown.text):
            return f"a Markdown checklist in the style of {dialect}"
    return "a Markdown checklist"


def notes_on_stray_boxes(markdown: Markdown) -> list[str]:
    stray = [str(line + 1) for line in markdown.stray_boxes()]
    if not stray:
        return []
    return [f"A box that starts no list item is not a task. Check line {listing(stray, 8)}."]


def split_id(text: str) -> tuple[str, str]:
    """Split a task's line into the id that it starts with, if it has one, and the rest."""
    match = _ID.match(text)
    if match is None:
        return "", text
    name, inner_punctuation, outer_punctuation = match.groups()
    rest = text[match.end() :]
    is_bare_number = name.isdigit() and not inner_punctuation and not outer_punctuation
    if is_bare_number and not (rest[0].isupper() or rest.startswith(_PARALLEL)):
        return "", text  # It is the title's first word, as in "3 retries for each call".
    return name, rest


def _leading_tags(text: str) -> str:
    """Return the tags at the start of a text, such as `[P] [US1] `."""
    match = _TAGS.match(text)
    return match[0] if match else ""


def _is_parallel(text: str) -> bool:
    tags = _leading_tags(text)
    return "[P]" in tags or _PARALLEL in tags or text.endswith(f" {_PARALLEL}")


def _title(text: str) -> str:
    """Return a task's line without its tags and its dependencies, unless those are all that it has."""
    untagged = text.removeprefix(_leading_tags(text)).removesuffix(f" {_PARALLEL}")
    title = ordering.DEPENDS.sub("", untagged).strip() or text
    if title.count("**") % 2 == 1:  # The bold text began before the id.
        title = title.removesuffix("**")
    return title


def _items(markdown: Markdown) -> tuple[list[Item], dict[Item, int]]:
    """Return the items of the top level, and the section of each item that is marked as parallel."""
    top_level: list[Item] = []
    parallel_under = {}
    item_on: dict[int, Item] = {}
    # A line belongs to the innermost box around it, which is the last to claim it.
    owner_of = {line: box for box in markdown.boxes for line in box.lines}
    for box in markdown.boxes:
        own_id, text = split_id(box.text)
        title = _title(text)
        own_lines = [markdown.lines[line] for line in box.lines[1:] if owner_of[line] is box]
        description = textwrap.dedent("\n".join(own_lines))
        item = Item(
            id=own_id or id_from(title),
            title=title,
            text=f"{text}\n{description}".strip(),
            line=box.lines.start + 1,
            done=box.mark.is_set,
            marks=[box.mark],
            optional=box.is_optional,
        )
        if _is_parallel(text):
            parallel_under[item] = box.section
        siblings = top_level if box.parent is None else item_on[box.parent].children
        siblings.append(item)
        item_on[box.lines.start] = item
    return top_level, parallel_under


def _nested_by_number(items: list[Item]) -> list[Item]:
    """Put `1.1` under the `1.` that it follows, although it is not indented."""
    top_level: list[Item] = []
    for item in items:
        group_id, dot, _ = item.id.partition(".")
        if dot and group_id.isdigit() and top_level and top_level[-1].id == group_id:
            top_level[-1].children.append(item)
        else:
            top_level.append(item)
    return top_level


def _order(
    items: list[Item], markdown: Markdown, parallel_under: dict[Item, int], by_id: ordering.ItemsById
) -> list[str]:
    """Order the items by the file's last block of waves that can be read, or else by their places. Return notes."""
    notes = []
    waves: list[list[str]] = []
    waves_line = 0
    for lines, content in markdown.verbatim.items():
        if '"waves"' not in content:
            continue
        try:
            waves = _waves(content)
            waves_line = lines.start + 1
        except (ValueError, LookupError, TypeError, RecursionError):
            notes.append(f"The waves on line {lines.start + 1} cannot be read, so the file's own order holds.")
    if not waves:
        ordering.in_sequence(items, parallel_under)
        return notes
    ordering.by_waves(items, waves, by_id)
    if unknown := [name for name in chain.from_iterable(waves) if name not in by_id]:
        notes.append(f"The waves on line {waves_line} name {listing(unknown)}, which the file does not have.")
    return notes


def _waves(text: str) -> list[list[str]]:
    waves = []
    for wave in json.loads(text, parse_float=str)["waves"]:
        tasks = wave["tasks"] if isinstance(wave, dict) else wave
        waves.append([str(task) for task in tasks])
    return waves
