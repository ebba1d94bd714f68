"""Reads the working folder's files byte for byte, with none of git's filters, and only when they have changed."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.edits import EXECUTABLE, LARGE, LINK, REGULAR, Version, blob_of
from fleet_tui.session.changes.allowance import Allowance
from fleet_tui.session.changes.store import Store, blob_id

MOST_BYTES = 10 << 20
RACY_SECONDS = 0.05
"""A file that changed this shortly before it was read may change again with no new timestamp."""


class Known(NamedTuple):
    version: Version
    status: os.stat_result | None = None
    is_settled: bool = False
    """It need not be read again while its status stays the same."""

    @property
    def permissions(self) -> int:
        return stat.S_IMODE(self.status.st_mode) if self.status else 0

    @property
    def identity(self) -> tuple[int, int, int] | None:
        """Return what stays the same when the file is moved."""
        if self.status is None:
            return None
        return self.status.st_ino, self.status.st_size, self.status.st_mtime_ns


class Keeping(NamedTuple):
    """This says where contents go, and how much of them."""

    store: Store
    allowance: Allowance | None = None
    most_bytes: int | None = None
    """It bounds each file more tightly than usual."""
    compares: bool = False

    def takes(self, size: int) -> bool:
        if size > (self.most_bytes or MOST_BYTES):
            return False
        return self.allowance is None or self.allowance.takes(size)


class _Unstored(NamedTuple):
    """A file that has been read, and waits to be stored together with others."""

    path: str
    status: os.stat_result
    is_settled: bool
    content: bytes


class Reader:
    def __init__(self, folder: Path, fixed_mode: Callable[[str], str | None]) -> None:
        """`fixed_mode` gives a file's mode where git does not trust the file system's."""
        self.known: dict[str, Known] = {}
        self.unreadable: dict[str, str] = {}
        self._folder = folder
        self._fixed_mode = fixed_mode

    def read(self, paths: Iterable[str], keeping: Keeping) -> list[str]:
        """Bring what is known of these files up to date, and return those that may have changed."""
        store = keeping.store
        reread = []
        links: dict[str, bool] = {}
        batch: list[_Unstored] = []
        batch_bytes = 0
        for path in paths:
            status = self._status(path, links)
            known = self.known.get(path)
            if known and known.is_settled and _signature(known.status) == _signature(status):
                continue
            self.unreadable.pop(path, None)
            is_settled = status is None or abs(time.time() - status.st_ctime) >= RACY_SECONDS
            if known and status and self._is_unchanged(path, known, status):
                self.known[path] = known._replace(is_settled=is_settled)
                continue
            if status is None:
                self.known[path] = Known("", None, is_settled)
            elif not keeping.takes(status.st_size):
                self.known[path] = Known(self._unkept(path, status, keeping), status, is_settled)
            elif (content := self._content(path, status)) is not None:
                batch.append(_Unstored(path, status, is_settled, content))
                batch_bytes += len(content)
            else:
                continue
            reread.append(path)
            if batch_bytes > 5 * MOST_BYTES:
                self._store_batch(batch, store)
                batch = []
                batch_bytes = 0
        self._store_batch(batch, store)
        return reread

    def is_as_known(self, path: str) -> bool:
        """Tell whether the file is as it was last read. One that was never read is expected to be missing."""
        known = self.known.get(path, Known(""))
        status = self._status(path, {})
        if status is None:
            return not known.version
        return self._is_unchanged(path, known, status)

    def has_version(self, path: str, version: Version) -> bool:
        """Tell whether a file that was never read has this version. Nothing is stored."""
        status = self._status(path, {})
        if status is None or status.st_size > MOST_BYTES:
            return False
        content = self._content(path, status)
        return content is not None and version == f"{self._mode(path, status)}:{blob_id(content)}"

    def _is_unchanged(self, path: str, known: Known, status: os.stat_result) -> bool:
        """A file that was read too soon after a change is compared, so that it is not stored a second time."""
        if _signature(known.status) != _signature(status):
            return False
        if known.version == _by_status(status):
            return True
        content = self._content(path, status)
        return content is not None and blob_id(content) == blob_of(known.version)

    def _unkept(self, path: str, status: os.stat_result, keeping: Keeping) -> Version:
        """Name the content by its id where that is needed to tell a change from a mere touch."""
        if keeping.compares and status.st_size <= MOST_BYTES and (content := self._content(path, status)) is not None:
            return f"{LARGE}:{blob_id(content)}"
        return _by_status(status)

    def _store_batch(self, files: list[_Unstored], store: Store) -> None:
        blobs = store.put([file.content for file in files])
        for file, blob in zip(files, blobs, strict=True):
            self.known[file.path] = Known(f"{self._mode(file.path, file.status)}:{blob}", file.status, file.is_settled)

    def _mode(self, path: str, status: os.stat_result) -> str:
        if stat.S_ISLNK(status.st_mode):
            return LINK
        if fixed := self._fixed_mode(path):
            return fixed
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR

    def _status(self, path: str, links: dict[str, bool]) -> os.stat_result | None:
        """Return None for what is neither a file nor a link, and for what lies behind a link."""
        try:
            status = os.lstat(f"{self._folder}/{path}")
        except OSError:
            return None
        folder = path.rpartition("/")[0]
        if folder not in links:
            links[folder] = self.is_behind_a_link(path)
        is_file_or_link = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
        return status if is_file_or_link and not links[folder] else None

    def is_behind_a_link(self, path: str) -> bool:
        return any((self._folder / folder).is_symlink() for folder in Path(path).parents[:-1])

    def _content(self, path: str, status: os.stat_result) -> bytes | None:
        """Return the file's bytes or the link's target, or None if it cannot be read."""
        file = self._folder / path
        try:
            if stat.S_ISLNK(status.st_mode):
                return os.fsencode(os.readlink(file))  # noqa: PTH115 - a Path would normalise the target
            return file.read_bytes()
        except PermissionError:
            self.unreadable[path] = "it cannot be read"
        except OSError:
            pass  # It has just been removed or replaced, and the next look finds that.
        return None


def _by_status(status: os.stat_result) -> Version:
    return f"{LARGE}:{status.st_size}-{status.st_mtime_ns}"


def _signature(status: os.stat_result | None) -> tuple[int, ...]:
    if status is None:
        return ()
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
