"""What the user is shown before a todo is taken back."""

from collections.abc import Collection

from fleet_tui.core.authorship import FileWork
from fleet_tui.core.state import Run
from fleet_tui.core.taking_back import AN_AGENT_CAN, MOST_FILES, affected_todos, files_at_stake
from fleet_tui.core.text import one_line, plural
from fleet_tui.ui.rows import Row, joined, phrase, size

WIDEST_PATH = 44
INFERRED = "Inferred: it changed while a command ran. If you saved it then, your edit goes too."


def what_goes(run: Run, todo: str, deleted: Collection[str]) -> list[Row]:
    """List the todo's files, with those first whose loss could hurt most, and then the todos that it affects."""
    deleted = set(deleted)
    files = files_at_stake(run, todo, deleted)
    shown = files[:MOST_FILES]
    width = max((size(one_line(file.path)) for file in shown), default=0)
    rows = [_file(file, min(width, WIDEST_PATH), is_deleted=file.path in deleted) for file in shown]
    if rest := files[MOST_FILES:]:
        rows.append(_rest(rest, deleted))
    if any(file.inferred for file in files):
        rows.append(phrase(INFERRED, "dim"))
    return rows + _other_todos(run, todo)


def offer(run: Run, todo: str) -> list[Row]:
    return [phrase(AN_AGENT_CAN), *_other_todos(run, todo)]


def _file(file: FileWork, width: int, *, is_deleted: bool) -> Row:
    path = one_line(file.path)
    padding = " " * max(0, width - size(path))
    counts = f"+{file.added} −{file.removed}"
    marks = []
    if is_deleted:
        marks.append(phrase("will be deleted", "bad"))
    if file.inferred:
        marks.append(phrase("inferred", "warn"))
    return (f"  {path}{padding}  ", ""), (f"{counts:<10} ", "dim"), *joined(marks)


def _rest(files: list[FileWork], deleted: Collection[str]) -> Row:
    parts = [phrase(f"  and {plural(len(files), 'more file')}", "dim")]
    if to_delete := [file for file in files if file.path in deleted]:
        parts.append(phrase(f"{len(to_delete):,} will be deleted", "bad"))
    if inferred := [file for file in files if file.inferred]:
        parts.append(phrase(f"{len(inferred):,} inferred", "warn"))
    return joined(parts)


def _other_todos(run: Run, todo: str) -> list[Row]:
    return [phrase(sentence) for sentence in affected_todos(run, todo)]
