"""What the user is shown before a todo is taken back."""

from collections.abc import Collection

from fleet_tui.core.authorship import FileWork, built_on
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.ui.rows import Row, joined, phrase, size

MOST_FILES = 8
WIDEST_PATH = 44
INFERRED = "Inferred: it changed while a command ran. If you saved it then, your edit goes too."


def what_goes(run: Run, todo: str, deleted: Collection[str]) -> list[Row]:
    """List the todo's files, with those first whose loss could hurt most, and then the todos that it affects."""
    deleted = set(deleted)
    files = sorted(facts(run).work.get(todo, ()), key=lambda file: (file.path not in deleted, not file.inferred))
    shown = files[:MOST_FILES]
    width = max((size(one_line(file.path)) for file in shown), default=0)
    rows = [_file(file, min(width, WIDEST_PATH), is_deleted=file.path in deleted) for file in shown]
    if rest := files[MOST_FILES:]:
        rows.append(_rest(rest, deleted))
    if any(file.inferred for file in files):
        rows.append(phrase(INFERRED, "dim"))
    return rows + _other_todos(run, todo)


def offer(run: Run, todo: str) -> list[Row]:
    words = "An agent can remove its changes, as a new todo. That spends tokens, and cannot be undone."
    return [phrase(words), *_other_todos(run, todo)]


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
    rows = []
    later = built_on(run, todo)
    behind = set(run.plan.graph.behind([todo]))
    if built := [other for other in later if other in behind]:
        rows.append(phrase(one_line(f"Built on it: {listing(built, 12)}.")))
    if neighbours := [other for other in later if other not in behind]:
        rows.append(phrase(one_line(f"Changed the same files later: {listing(neighbours, 12)}."), "dim"))
    dependents = run.plan.graph.needed_by.get(todo, ())
    if waiting := [other for other in dependents if run.plan.status(other) == "pending"]:
        rows.append(phrase(one_line(f"Cannot start without it: {listing(waiting, 12)}.")))
    return rows
