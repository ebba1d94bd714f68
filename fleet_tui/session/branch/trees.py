"""Lets git turn files into trees. Its own `add` deals with modes, line endings, filters and what is ignored."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.edits import EXECUTABLE, LINK, SUBMODULE, Version, mode_of
from fleet_tui.session.changes.git import names, terminated
from fleet_tui.session.changes.guarded import Entries, GuardedGit, is_unwatched
from fleet_tui.session.changes.store import Store

Raw = tuple[str, Version]
"""A path from the top, and a version of that file from the record."""


class Snapshot(NamedTuple):
    """This is what git would commit from the working folder."""

    tree: str
    entries: Entries
    unwatched: frozenset[str]
    """Git has been told not to look at these files."""
    nested: frozenset[str]
    """These folders are repositories of their own and no submodules, so that a clone would have nothing of them."""


def snapshot(git: GuardedGit) -> Snapshot:
    """Run `git add --all` on a copy of the user's index."""
    git.refresh()
    index = git.copy_index("index of the folder")
    rows = git.index_rows(index)
    unwatched = frozenset(path for path, tag, _ in rows if is_unwatched(tag))
    links = [path for path, _, version in rows if mode_of(version) == SUBMODULE and path not in unwatched]
    untracked = names(git.call("ls-files", "--others", "--exclude-standard", "-z", index=index).stdout)
    nested = [path.rstrip("/") for path in untracked if path.endswith("/")]
    # To see whether a submodule has changed, `add` would run git in it, with whatever its config has.
    paths = [".", *(f":(exclude,literal){path}" for path in (*links, *nested))]
    add = ("add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
    git.call("-c", "core.looseCompression=1", *add, given=terminated(paths), index=index, ok=(0, 1))
    if links:
        declared = _declared_submodules(git)
        nested += [path for path in links if path not in declared and (git.root / path / ".git").exists()]
        git.call("update-index", "--remove", "-z", "--stdin", given=terminated(links), index=index, ok=(0, 128))
    tree = git.write_tree(index)
    return Snapshot(tree, git.entries(tree), unwatched, frozenset(nested))


def _declared_submodules(git: GuardedGit) -> set[str]:
    listed = git.call("config", "--file", ".gitmodules", "-z", "--get-regexp", r"\.path$", ok=(0, 1, 128)).stdout
    return {entry.partition("\n")[2] for entry in names(listed)}


def as_git_adds(git: GuardedGit, store: Store, files: Collection[Raw], neighbours: Entries) -> dict[Raw, Version]:
    """Return what `git add` makes of each of these, in an index that has the `neighbours`."""
    versions = list({version for _, version in files})
    contents = dict(zip(versions, store.get(versions), strict=True))
    attributes = {path: entry for path, entry in neighbours.items() if path.endswith(".gitattributes")}
    added: dict[Raw, Version] = {}
    for batch in _batches(files):
        with tempfile.TemporaryDirectory(dir=git.scratch) as name:
            index = Path(name, "index")
            folder = Path(name, "files")
            git.set_entries(index, attributes | {path: neighbours[path] for path in batch if path in neighbours})
            for path, version in batch.items():
                _write(folder / path, version, contents[version])
            add = ("update-index", "--add", "--replace", "-z", "--stdin")
            git.call("-c", "core.safecrlf=false", *add, given=terminated(batch), index=index, work_tree=folder)
            added |= {(path, batch[path]): entry for path, _, entry in git.index_rows(index) if path in batch}
    return added


def _batches(files: Iterable[Raw]) -> list[dict[str, Version]]:
    """Split the files into sets that fit in one folder: no path twice, and none that is also another's folder."""
    seen: dict[str, int] = defaultdict(int)
    batches: dict[tuple[int, int], dict[str, Version]] = defaultdict(dict)
    for path, version in files:
        batches[seen[path], path.count("/")][path] = version
        seen[path] += 1
    return list(batches.values())


def _write(file: Path, version: Version, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if mode_of(version) == LINK:
        file.symlink_to(os.fsdecode(content))
        return
    file.write_bytes(content)
    if mode_of(version) == EXECUTABLE:
        file.chmod(0o755)


class TreeWriter:
    """Writes trees that differ from one commit's in some files."""

    def __init__(self, git: GuardedGit, commit: str) -> None:
        self._git = git
        self._start = git.scratch / "index of the base"
        self._start.unlink(missing_ok=True)
        git.call("read-tree", commit or "--empty", index=self._start)

    def tree_with(self, changes: Entries) -> str:
        index = self._git.scratch / "index of a commit"
        shutil.copyfile(self._start, index)
        self._git.set_entries(index, changes)
        return self._git.write_tree(index)

    def sizes(self, old: str, new: str) -> dict[str, tuple[int, int]]:
        """Return the lines added and removed in each file that differs. A binary file has none."""
        sizes = {}
        for row in names(self._git.call("diff-tree", "-r", "--no-renames", "--numstat", "-z", old, new).stdout):
            added, removed, path = row.split("\t", 2)
            sizes[path] = (0, 0) if added == "-" else (int(added), int(removed))
        return sizes


def differing(old: Entries, new: Entries) -> set[str]:
    return {path for path, _ in old.items() ^ new.items()}
