"""A task file's bytes: read as a plan, and ticked."""

import codecs
from collections.abc import Mapping

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import checklist, task_master
from fleet_tui.core.tasks.items import Item, Parsed, TaskFile, as_task_file, every

MOST_BYTES = 5 << 20
MOST_TASKS = 5000
_MARKED = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def _parsed(raw: bytes, tag: str) -> tuple[str, str, Parsed]:
    """Its text, whose line ends and byte order mark are as they were saved; its encoding; and its items."""
    if len(raw) > MOST_BYTES:
        raise BadInput(f"it is longer than the limit of {MOST_BYTES >> 20} MB.")
    try:
        text = raw.decode(encoding := _MARKED.get(raw[:2], "utf-8"))
    except UnicodeError as error:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from error
    is_json = text.lstrip("\ufeff \t\r\n").startswith(("{", "//", "/*", "[{", "[\n", "[\r"))
    if text.count('"id"' if is_json else "] ") > 20 * MOST_TASKS:
        raise BadInput(f"it has more than {MOST_TASKS:,} tasks.")
    return text, encoding, task_master.parse(text, tag) if is_json else checklist.parse(text)


def read(raw: bytes, path: str, tag: str = "") -> TaskFile:
    try:
        text, _, parsed = _parsed(raw, tag)
        if not parsed.items:
            lines = len(text.splitlines()) or 1
            raise BadInput(
                f"there is no task from line 1 to line {lines}. A task is a line such as `- [ ] Add the API`. "
                + " ".join(parsed.notes)
            )
        if len(every(parsed.items)) > MOST_TASKS:
            raise BadInput(f"it has more than {MOST_TASKS:,} tasks.")
    except BadInput as error:
        raise BadInput(f"{path}: {error}".strip()) from error
    return as_task_file(path, tag, parsed)


def ticked(raw: bytes, tag: str, wanted: Mapping[tuple[str, str], bool]) -> bytes:
    """Set or clear the boxes of these todos. Each is found by its id and title, as the file may have been edited."""
    text, encoding, parsed = _parsed(raw, tag)
    items, changed = every(parsed.items), dict[Item, bool]()
    for (name, title), done in wanted.items():
        same = [item for item in items if item.title == title]
        found = [item for item in same if item.id == name] or (
            same if len(same) == 1 else [i for i in items if i.id == name]
        )
        changed |= dict.fromkeys(found[:1], done)
    for group in (item for item in items if item.children and not changed.keys().isdisjoint(item.leaves)):
        changed[group] = all(changed.get(leaf, leaf.done) for leaf in group.leaves)
    for item in sorted(
        (item for item, done in changed.items() if done != item.done), key=lambda item: item.mark, reverse=True
    ):
        text = text[: item.mark[0]] + item.marks[changed[item]] + text[item.mark[1] :]
    return text.encode(encoding)
