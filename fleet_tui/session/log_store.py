"""Finished log entries, kept in a nameless temporary file so that memory stays flat however long a run is."""

import marshal
import tempfile
import weakref
from functools import lru_cache
from operator import attrgetter

from fleet_tui.core.log import Entry

_FIELDS = attrgetter(*Entry.__slots__)
IN_MEMORY = 1 << 20


class FileLogStore:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 - closed with the store
        self._end = 0
        self._at_end = True
        self._cached = lru_cache(maxsize=1024)(self._read)
        weakref.finalize(self, self._file.close)

    def put(self, entry: Entry) -> int:
        packed = marshal.dumps(_FIELDS(entry))
        if not self._at_end:  # seeking flushes, so it is not done for each entry
            self._file.seek(self._end)
            self._at_end = True
        key = self._end
        self._end += self._file.write(len(packed).to_bytes(4) + packed)
        return key

    def get(self, key: int) -> Entry:
        return self._cached(key)

    def _read(self, key: int) -> Entry:
        self._at_end = False
        self._file.seek(key)
        return Entry(*marshal.loads(self._file.read(int.from_bytes(self._file.read(4)))))
