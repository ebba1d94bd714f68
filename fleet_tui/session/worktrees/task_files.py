"""Brings a task file along into a worktree, whether or not it is committed."""

import filecmp
import os
from collections.abc import Iterable
from pathlib import Path

from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.worktree import Worktree


def _from_the_top(worktree: Worktree, path: str) -> str | None:
    real = Path(os.path.realpath(path))
    return real.relative_to(worktree.checkout).as_posix() if real.is_relative_to(worktree.checkout) else None


def to_copy(worktree: Worktree, tasks: TaskFile) -> list[str]:
    """Return the task files if a new worktree lacks one or has another version of it, and the documents it lacks."""
    task_files = _inside(worktree, tasks.paths)
    documents = _inside(worktree, tasks.documents)
    missing = [inner for inner in documents if not Path(worktree.path, inner).exists()]
    if all(_is_the_same(worktree, inner) for inner in task_files):
        return missing
    return task_files + missing


def _inside(worktree: Worktree, paths: Iterable[str]) -> list[str]:
    return [inner for path in paths if (inner := _from_the_top(worktree, path))]


def _is_the_same(worktree: Worktree, inner: str) -> bool:
    counterpart = Path(worktree.path, inner)
    return counterpart.exists() and filecmp.cmp(Path(worktree.checkout, inner), counterpart, shallow=False)


def moved(worktree: Worktree, tasks: TaskFile) -> TaskFile:
    """Return the task file with the worktree's paths. If it is a copy there, the user's own is ticked as well."""

    def in_the_worktree(path: str) -> str:
        inner = _from_the_top(worktree, path)
        if inner is None or not Path(worktree.path, inner).exists():
            return path
        return str(Path(worktree.path, inner))

    is_a_copy = not set(worktree.copied).isdisjoint(_inside(worktree, tasks.paths))
    original = tasks.path if is_a_copy else tasks.original
    documents = tuple(map(in_the_worktree, tasks.documents))
    return tasks._replace(path=in_the_worktree(tasks.path), documents=documents, original=original)
