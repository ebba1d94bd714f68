"""Finds and removes what fleets that have ended left on disk: their worktrees, and their stored file contents."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.authorship import losses
from fleet_tui.core.edits import from_top
from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.core.worktree import Worktree
from fleet_tui.session.changes.store import FOLDER, size_on_disk
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import Folder, all_folders, held_folders
from fleet_tui.session.folder.lock import SessionLock
from fleet_tui.session.folder.record import read_whole
from fleet_tui.session.threads import off_the_loop
from fleet_tui.session.worktrees import removing

_STORED = ("objects", "scratch")


class Item(NamedTuple):
    words: str
    size: int
    why_kept: str
    worktree: Worktree | None = None
    """With none, it is the stored contents."""


class Remains(NamedTuple):
    folder: Folder
    title: str
    items: list[Item]

    @property
    def freed(self) -> int:
        return sum(item.size for item in self.items if not item.why_kept)


async def find_all(home: Path) -> list[Remains]:
    in_use = _folders_in_use(home)
    found = [await _remains_of(folder, in_use) for folder in sorted(all_folders(home), key=Folder.log_stamp)]
    return [remains for remains in found if remains]


def _folders_in_use(home: Path) -> list[Path]:
    return [Path(folder.workspace().cwd) for folder in held_folders(home)]


async def _remains_of(folder: Folder, in_use: list[Path]) -> Remains | None:
    if not (folder.path / FOLDER).is_dir() or folder.is_live() or status.read(folder.path).owner:
        return None
    stored_size = sum(size_on_disk(folder.path / FOLDER / name) for name in _STORED)
    cwd = folder.workspace().cwd
    if not (stored_size or (".worktrees" in cwd and Path(cwd).exists())):
        return None
    try:
        run = await read_whole(folder, Secrets({}))
    except Failure as failure:
        return Remains(folder, "", [Item("its stored file contents", stored_size, f"its log is damaged: {failure}")])
    items = []
    worktree = run.worktree
    if worktree and Path(worktree.path).exists():
        why_kept = _why_the_worktree_is_kept(run, worktree, in_use)
        items.append(Item(f"the worktree {worktree.path}", size_on_disk(Path(worktree.path)), why_kept, worktree))
    if stored_size:
        items.append(Item("its stored file contents", stored_size, _why_contents_are_kept(run, items)))
    return Remains(folder, run.heading, items) if items else None


def _why_the_worktree_is_kept(run: Run, worktree: Worktree, in_use: list[Path]) -> str:
    if any(cwd.is_relative_to(worktree.path) for cwd in in_use):
        return "another session works in it"
    written = {from_top(worktree.prefix, path) for agent in run.agents for path in agent.tried}
    try:
        return removing.why_it_is_kept(worktree, run.history.trusted, written)
    except (Failure, OSError) as error:
        return f"it cannot be looked at: {error}"


def _why_contents_are_kept(run: Run, worktrees: list[Item]) -> str:
    if losses(run):
        return "they hold the only copy of work that was wiped"
    if any(item.why_kept for item in worktrees):
        return "resuming in the worktree needs them"
    return ""


async def remove(listed: Remains) -> int:
    """Remove what was listed, as far as that is still safe, and return its size. The user may have taken their time."""
    folder = listed.folder
    agreed = {item.words for item in listed.items if not item.why_kept}
    lock = SessionLock()
    lock.take(folder.path)
    try:
        remains = await _remains_of(folder, _folders_in_use(folder.path.parent))
        items = [item for item in remains.items if item.words in agreed] if remains else []
        if remains is None or any(item.why_kept for item in items):
            raise Failure("It has changed since it was listed.")
        for item in items:
            await off_the_loop(partial(_remove_item, folder, item))
    finally:
        lock.release()
    return sum(item.size for item in items)


def _remove_item(folder: Folder, item: Item) -> None:
    if item.worktree:
        removing.remove(item.worktree)
        return
    for name in _STORED:
        if (folder.path / FOLDER / name).exists():
            shutil.rmtree(folder.path / FOLDER / name)
