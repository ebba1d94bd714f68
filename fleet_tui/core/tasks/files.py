"""Reads a task file's bytes as a plan, and ticks the boxes in them."""

import codecs
from collections.abc import Mapping

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import checklist, task_master
from fleet_tui.core.tasks.items import Item, Parsed, TaskFile, as_task_file, every

MOST_BYTES = 5 << 20
MOST_TASKS = 5000
_ENCODING_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_JSON_STARTS = ("{", "//", "/*", "[{", "[\n", "[\r")


def _encoding(raw: bytes) -> str:
    return _ENCODING_BY_MARK.get(raw[:2], "utf-8")


def _decoded(raw: bytes) -> str:
    """Return the file's text, with its line ends and its byte order mark as they were saved."""
    if len(raw) > MOST_BYTES:
        raise BadInput(f"it is longer than the limit of {MOST_BYTES >> 20} MB.")
    try:
        return raw.decode(_encoding(raw))
    except UnicodeError as error:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from error


def _parsed(text: str, tag: str) -> Parsed:
    is_json = text.lstrip("\ufeff \t\r\n").startswith(_JSON_STARTS)
    # A file that is far too large is refused before the time is spent to parse it.
    sign_of_a_task = '"id"' if is_json else "] "
    if text.count(sign_of_a_task) > 20 * MOST_TASKS:
        raise BadInput(f"it has more than {MOST_TASKS:,} tasks.")
    if is_json:
        return task_master.parse(text, tag)
    return checklist.parse(text)


def read(raw: bytes, path: str, tag: str = "") -> TaskFile:
    try:
        text = _decoded(raw)
        parsed = _parsed(text, tag)
        _require_usable_count(text, parsed)
    except BadInput as error:
        raise BadInput(f"{path}: {error}".strip()) from error
    return as_task_file(path, tag, parsed)


def _require_usable_count(text: str, parsed: Parsed) -> None:
    """Refuse a file that has no task, or too many."""
    if not parsed.items:
        last_line = max(1, len(text.splitlines()))
        notes = " ".join(parsed.notes)
        raise BadInput(
            f"there is no task from line 1 to line {last_line}. A task is a line such as `- [ ] Add the API`. {notes}"
        )
    if len(every(parsed.items)) > MOST_TASKS:
        raise BadInput(f"it has more than {MOST_TASKS:,} tasks.")


def ticked(raw: bytes, tag: str, wanted: Mapping[tuple[str, str], bool]) -> bytes:
    """Set or clear the boxes of these todos. Each is found by its id and title, as the file may have been edited."""
    text = _decoded(raw)
    items = every(_parsed(text, tag).items)
    is_done: dict[Item, bool] = {}
    for (todo, title), done in wanted.items():
        if item := _find(items, todo, title):
            is_done[item] = done
    groups = [item for item in items if item.children]
    for group in groups:
        leaves = group.leaves
        if any(leaf in is_done for leaf in leaves):
            is_done[group] = all(is_done.get(leaf, leaf.done) for leaf in leaves)

    changed = [item for item, done in is_done.items() if done != item.done]
    # The last mark is replaced first, so that the others stay where they are.
    for item in sorted(changed, key=lambda item: item.mark, reverse=True):
        start, end = item.mark
        not_done_mark, done_mark = item.marks
        mark = done_mark if is_done[item] else not_done_mark
        text = text[:start] + mark + text[end:]
    return text.encode(_encoding(raw))


def _find(items: list[Item], todo: str, title: str) -> Item | None:
    """Find the item with this id and title, or else the only one with the title, or else the first with the id."""
    same_title = [item for item in items if item.title == title]
    for item in same_title:
        if item.id == todo:
            return item
    if len(same_title) == 1:
        return same_title[0]
    return next((item for item in items if item.id == todo), None)
