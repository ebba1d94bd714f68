"""Brings a task file along into a worktree, whether or not it is committed."""

import filecmp
import os
from pathlib import Path

from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.worktree import Worktree


def _from_the_top(worktree: Worktree, path: str) -> str | None:
    real = Path(os.path.realpath(path))
    return real.relative_to(worktree.checkout).as_posix() if real.is_relative_to(worktree.checkout) else None


def to_copy(worktree: Worktree, tasks: TaskFile) -> list[str]:
    """Return those of the task file and its documents that a new worktree lacks, or has in another version."""
    found = []
    for path in (tasks.path, *tasks.documents):
        inner = _from_the_top(worktree, path)
        if inner is None:
            continue
        counterpart = Path(worktree.path, inner)
        if not counterpart.exists() or (path == tasks.path and not filecmp.cmp(path, counterpart, shallow=False)):
            found.append(inner)
    return found


def moved(worktree: Worktree, tasks: TaskFile) -> TaskFile:
    """Return the task file with the worktree's paths. If it is a copy there, the user's own is ticked as well."""

    def in_the_worktree(path: str) -> str:
        inner = _from_the_top(worktree, path)
        if inner is None or not Path(worktree.path, inner).exists():
            return path
        return str(Path(worktree.path, inner))

    original = tasks.path if _from_the_top(worktree, tasks.path) in worktree.copied else tasks.original
    documents = tuple(map(in_the_worktree, tasks.documents))
    return tasks._replace(path=in_the_worktree(tasks.path), documents=documents, original=original)
