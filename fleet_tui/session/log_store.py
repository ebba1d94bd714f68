"""Finished log entries, kept in a temporary file so that memory stays flat however long a run is."""

import marshal
import tempfile
import weakref
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

from fleet_tui.core.log import Entry

_FIELDS = attrgetter(*Entry.__slots__)
IN_MEMORY = 1 << 20


class FileLogStore:
    def __init__(self, path: Path | None = None, earlier: tuple[str, int] = ("", 0)) -> None:
        """With a path, other processes can read it. `earlier` is such a store's path and size, which this continues."""
        self._path, self._start = path, earlier[1]
        self._file = path.open("w+b") if path else tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 - closed with the store
        self._earlier = Path(earlier[0]).open("rb") if self._start else self._file  # noqa: SIM115
        self._end = 0
        self._at_end = True
        self._cached = lru_cache(maxsize=1024)(self._read)
        weakref.finalize(self, self._file.close)
        weakref.finalize(self, self._earlier.close)

    def shared(self) -> tuple[str, int]:
        self._file.flush()
        return str(self._path), self._end

    def put(self, entry: Entry) -> int:
        packed = marshal.dumps(_FIELDS(entry))
        if not self._at_end:  # seeking flushes, so it is not done for each entry
            self._file.seek(self._end)
            self._at_end = True
        key = self._end
        self._end += self._file.write(len(packed).to_bytes(4) + packed)
        return self._start + key

    def get(self, key: int) -> Entry:
        return self._cached(key)

    def _read(self, key: int) -> Entry:
        self._at_end = False
        file = self._earlier if key < self._start else self._file
        file.seek(key if key < self._start else key - self._start)
        return Entry(*marshal.loads(file.read(int.from_bytes(file.read(4)))))
