"""Finished log entries, kept in a temporary file so that memory stays flat however long a run is."""

import marshal
import tempfile
import weakref
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import IO

from fleet_tui.core.log import Entry

_FIELDS = attrgetter(*Entry.__slots__)
IN_MEMORY = 1 << 20
BUFFER = 1 << 16
_LENGTH_BYTES = 4


class FileLogStore:
    """An entry's key is its offset, counted from the start of the earlier store if there is one."""

    def __init__(self, path: Path | None = None, earlier: tuple[str, int] = ("", 0)) -> None:
        """Other processes can read a store that has a path. To continue one, pass its `shared()` as `earlier`."""
        earlier_path, self._earlier_size = earlier
        self._path = path
        self._file: IO[bytes]
        if path:
            self._file = path.open("w+b")
        else:
            self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, buffering=BUFFER)  # noqa: SIM115 - closed with the store
        self._earlier_file: IO[bytes] = self._file
        if self._earlier_size:
            self._earlier_file = Path(earlier_path).open("rb")  # noqa: SIM115 - closed with the store
        self._size = 0
        self._is_at_end = True
        self._read_cached = lru_cache(maxsize=1024)(self._read)
        weakref.finalize(self, self._file.close)
        weakref.finalize(self, self._earlier_file.close)

    def shared(self) -> tuple[str, int]:
        """Return the path and the size with which another process can read the entries so far."""
        self._file.flush()
        return str(self._path), self._size

    def put(self, entry: Entry) -> int:
        packed = marshal.dumps(_FIELDS(entry))
        if not self._is_at_end:  # seeking flushes, so it is not done for each entry
            self._file.seek(self._size)
            self._is_at_end = True
        key = self._earlier_size + self._size
        self._size += self._file.write(len(packed).to_bytes(_LENGTH_BYTES) + packed)
        return key

    def get(self, key: int) -> Entry:
        return self._read_cached(key)

    def _read(self, key: int) -> Entry:
        self._is_at_end = False
        if key < self._earlier_size:
            return _entry_at(self._earlier_file, key)
        return _entry_at(self._file, key - self._earlier_size)


def _entry_at(file: IO[bytes], offset: int) -> Entry:
    file.seek(offset)
    length = int.from_bytes(file.read(_LENGTH_BYTES))
    return Entry(*marshal.loads(file.read(length)))
