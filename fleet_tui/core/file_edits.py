"""Reads the list of files that comes with a request to write."""

from typing import Any

from fleet_tui.core import tools


def file_edits(request: dict[str, Any]) -> list[dict[str, Any]]:
    edits = request.get("fileEdits")
    if not isinstance(edits, list):
        return []
    return [edit for edit in edits if isinstance(edit, dict)]


def path_in(edit: dict[str, Any], side: str) -> str:
    """Return a file's path `before` or `after` an edit, or nothing if there is no file then."""
    file = edit.get(side)
    return tools.text(file, "path") if isinstance(file, dict) else ""


def describe_move(request: dict[str, Any], cwd: str) -> str:
    """Name each file that a move writes, overwrites or removes. Return nothing if the request moves no file.

    A move to a new path comes as one edit. A move onto a file comes as two: a removal, and a change of that file.
    """
    written = []
    removed = []
    for edit in file_edits(request):
        before = path_in(edit, "before")
        after = path_in(edit, "after")
        if before and before == after:
            written.append(f"{tools.relative(after, cwd)}, overwriting it")
            continue
        if after:
            written.append(tools.relative(after, cwd))
        if before:
            removed.append(tools.relative(before, cwd))
    if not written or not removed:
        return ""
    return f"{', '.join(written)}, and remove {', '.join(removed)}"
