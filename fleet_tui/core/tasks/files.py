"""Reads the bytes of a task file, or of a folder of them, as a plan."""

from collections.abc import Callable, Collection, Mapping, Sequence

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import limits
from fleet_tui.core.tasks.building import as_task_file
from fleet_tui.core.tasks.document import Document
from fleet_tui.core.tasks.formats import backlog, beads, checklist, cursor, headings, ralph, task_master
from fleet_tui.core.tasks.items import Parsed, TaskFile, every

Content = Mapping[str, bytes]
"""The bytes of each file in a folder, by its name. A plan that is one file has the name `SINGLE`."""
SINGLE = ""

READERS: tuple[Callable[[Document], Parsed | None], ...] = (
    beads.read,
    ralph.read,
    task_master.read,
    cursor.read,
    backlog.read,
    headings.read,
    checklist.read,
)
"""The first that knows a file reads it. Several formats have boxes that are no tasks, so the checklist comes last."""
FORMATS = (
    "These formats are read: a Markdown checklist with lines such as `- [ ] Add the API` (spec-kit, Kiro, OpenSpec, "
    "cc-sdd), Markdown with headings such as `### Task 1: Add the API` (superpowers), Cursor's .plan.md, "
    "task-master's tasks.json, ralph's prd.json, beads' issues.jsonl, and Backlog.md's task files or their folder."
)


def read(
    content: Content, path: str, tag: str = "", part: Sequence[str] = (), put_away: Collection[str] = ()
) -> TaskFile:
    """`put_away` has the names of the task files that were moved out of the folder once they were finished."""
    try:
        parsed = parse(content, tag, put_away)
        tasks = as_task_file(path, parsed, part)
    except BadInput as error:
        raise BadInput(f"{path}: {error}".strip()) from error
    members = {item.file for item in every(parsed.items)} - {SINGLE}
    return tasks._replace(members=tuple(sorted(members)))


def parse(content: Content, tag: str, put_away: Collection[str] = ()) -> Parsed:
    if sum(map(len, content.values())) > limits.MOST_BYTES:
        raise BadInput(limits.TOO_LONG)
    if SINGLE in content:
        parsed = _parse_file(Document(content[SINGLE], tag))
    elif found := backlog.read_folder(content, put_away):
        parsed = found
    else:
        raise BadInput(f"there is no task file in this folder. {FORMATS}")
    if not parsed.items:
        raise BadInput(" ".join([f"it was read as {parsed.format}, and has no task.", *parsed.notes]))
    if len(every(parsed.items)) > limits.MOST_TASKS:
        raise BadInput(limits.TOO_MANY_TASKS)
    return parsed


def _parse_file(document: Document) -> Parsed:
    for reader in READERS:
        if parsed := reader(document):
            return parsed
    last_line = max(1, len(document.text.splitlines()))
    notes = checklist.notes_on_stray_boxes(document.markdown)
    raise BadInput(" ".join([f"there is no task from line 1 to line {last_line}.", *notes, FORMATS]))
