"""The working folder: how it began, and which files have changed since it was last looked at.

Contents are kept byte for byte, with none of git's filters.
"""

import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.edits import LARGE, Version
from fleet_tui.core.errors import Failure
from fleet_tui.session.changes.repository import Repository
from fleet_tui.session.changes.store import EXECUTABLE, LINK, REGULAR, Store, git, mode_of

MOST_BYTES = 10 << 20
RACY_SECONDS = 0.05
"""A file that changed this shortly before it was read may change again with no new timestamp."""
Signature = tuple[int, ...]
"""The parts of a file's status that change with it. It is empty for a file that is gone."""


class Found(NamedTuple):
    """A change that a look at the folder has found."""

    path: str
    before: Version
    after: Version
    at: float | None
    """When the file last changed. That is not known of a file that is gone."""


class _Known(NamedTuple):
    signature: Signature | None
    """It is None if the file has to be read again at the next look."""
    version: Version


class _Unstored(NamedTuple):
    """A file that has been read, and waits to be stored together with others."""

    path: str
    signature: Signature | None
    mode: str
    content: bytes


def is_repository(cwd: str) -> bool:
    try:
        return git(cwd, "rev-parse", "--is-inside-work-tree", ok=(0, 128)).stdout.startswith(b"true")
    except Failure:
        return False


class Checkout:
    def __init__(self, cwd: str, store: Store, scratch: Path) -> None:
        self.root = Path(cwd)
        self.prefix = ""
        """The path from the repository's root to the working folder."""
        self.head = ""
        self.dirty: list[str] = []
        """The files in which the user had uncommitted work at the start."""
        self._store = store
        self._repositories: list[Repository] = []
        self._known: dict[str, _Known] = {}
        if is_repository(cwd):
            self._open_repositories(scratch)
            self.prefix = os.fsdecode(git(cwd, "rev-parse", "--show-prefix").stdout.removesuffix(b"\n"))
            self.head = git(cwd, "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)).stdout.decode().strip()
        for repository in self._repositories:
            suspects = repository.suspects()
            self._read({*suspects, *repository.converted()})
            untracked = [path for path in suspects if path not in repository.tracked]
            self.dirty += sorted({*repository.uncommitted(), *untracked})

    def _open_repositories(self, scratch: Path) -> None:
        """Open the folder's own repository, and after it each submodule that is checked out."""
        prefixes = [""]
        while prefixes:
            prefix = prefixes.pop(0)
            repository = Repository(self.root / prefix, prefix, scratch / f"index-{len(self._repositories)}")
            self._repositories.append(repository)
            prefixes += [f"{path}/" for path in repository.submodules() if (self.root / path / ".git").exists()]

    @property
    def sees_all(self) -> bool:
        """Whether it can find a change to any file. Without a repository it sees only those named to `covers`."""
        return bool(self._repositories)

    @property
    def submodules(self) -> list[str]:
        return [repository.prefix for repository in self._repositories[1:]]

    def _repository_of(self, path: str) -> Repository | None:
        for repository in reversed(self._repositories):
            if path.startswith(repository.prefix):
                return repository
        return None

    def covers(self, path: str) -> bool:
        """Get ready for a change to this file. Return False if git ignores it."""
        if path in self._known:
            return True
        repository = self._repository_of(path)
        if repository is None:
            self._read([path])
            return True
        return path in repository.tracked or not repository.ignores(path)

    def assume(self, path: str, version: Version) -> None:
        """Take the file to be as an earlier start last recorded it."""
        self._known[path] = _Known(None, version)

    def version_of(self, path: str) -> Version:
        return self._known[path].version

    def changes(self, paths: Iterable[str] | None = None) -> list[Found]:
        """Return what has changed since the last look, among these paths or else in the whole folder."""
        candidates = self._all_candidates() if paths is None else set(paths)
        before = {path: self.version_of(path) for path in candidates if path in self._known}
        change_times = self._read(candidates)
        before |= self._as_indexed([path for path in change_times if path not in before])
        found = []
        for path in sorted(change_times):
            after = self.version_of(path)
            if after != before[path]:
                found.append(Found(path, before[path], after, change_times[path]))
        return found

    def _all_candidates(self) -> set[str]:
        paths = set(self._known)
        for repository in self._repositories:
            paths.update(repository.suspects())
        return paths

    def _as_indexed(self, paths: list[str]) -> dict[str, Version]:
        """Return the versions that the index has of these files, and copy their contents into the store."""
        versions = dict.fromkeys(paths, "")
        for repository in self._repositories:
            indexed = {path: repository.tracked[path] for path in paths if repository.tracks_file(path)}
            if not indexed:
                continue
            small = {}
            for path, content in zip(indexed, repository.contents(indexed.values()), strict=True):
                if len(content) > MOST_BYTES:
                    versions[path] = f"{LARGE}:{len(content)}"
                else:
                    small[path] = content
            for path, blob in zip(small, self._store.put(list(small.values())), strict=True):
                versions[path] = f"{mode_of(indexed[path])}:{blob}"
        return versions

    def _read(self, paths: Iterable[str]) -> dict[str, float | None]:
        """Bring what is known up to date. Return the files that may have changed, and when."""
        change_times: dict[str, float | None] = {}
        batch: list[_Unstored] = []
        batch_bytes = 0
        for path in paths:
            status = self._status(path)
            if path in self._known and self._known[path].signature == _signature(status):
                continue
            if status is None:
                self._known[path] = _Known(_signature(None), "")
                change_times[path] = None
                continue
            signature = _signature_if_settled(status)
            if status.st_size > MOST_BYTES:
                self._known[path] = _Known(signature, f"{LARGE}:{status.st_size}-{status.st_mtime_ns}")
            else:
                content = self._content(path, status)
                if content is None:
                    continue
                batch.append(_Unstored(path, signature, _mode(status), content))
                batch_bytes += len(content)
            change_times[path] = status.st_ctime
            if batch_bytes > 5 * MOST_BYTES:
                self._store_batch(batch)
                batch = []
                batch_bytes = 0
        self._store_batch(batch)
        return change_times

    def _store_batch(self, files: list[_Unstored]) -> None:
        blobs = self._store.put([file.content for file in files])
        for file, blob in zip(files, blobs, strict=True):
            self._known[file.path] = _Known(file.signature, f"{file.mode}:{blob}")

    def _status(self, path: str) -> os.stat_result | None:
        """Return None for what is neither a file nor a link, and for what lies behind a link."""
        try:
            status = (self.root / path).lstat()
        except OSError:
            return None
        is_file_or_link = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
        if not is_file_or_link or self.is_behind_a_link(path):
            return None
        return status

    def is_behind_a_link(self, path: str) -> bool:
        return any((self.root / folder).is_symlink() for folder in Path(path).parents[:-1])

    def _content(self, path: str, status: os.stat_result) -> bytes | None:
        """Return the file's bytes or the link's target, or None if it cannot be read."""
        file = self.root / path
        try:
            if stat.S_ISLNK(status.st_mode):
                return os.fsencode(os.readlink(file))  # noqa: PTH115 - a Path would normalise the target
            return file.read_bytes()
        except OSError:
            return None


def _signature(status: os.stat_result | None) -> Signature:
    if status is None:
        return ()
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _signature_if_settled(status: os.stat_result) -> Signature | None:
    if abs(time.time() - status.st_ctime) < RACY_SECONDS:
        return None
    return _signature(status)


def _mode(status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return LINK
    if status.st_mode & stat.S_IXUSR:
        return EXECUTABLE
    return REGULAR
