"""The lines of an `events.jsonl` that may still grow, and may be cut short or replaced."""

import codecs
from pathlib import Path

from fleet_tui.core.text import encoding_of

MOST_LINE = 64 << 20
CHUNK = 1 << 17
_LANDMARK = 256
TOO_LONG = "\0"
"""Stands for a line past the limit, and reads as a damaged one."""


class Replaced(Exception):
    """What was read so far is no longer what the file holds."""


class Lines:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.overlong = False
        self._head = self._tail = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._partial: list[str] = []
        self._partial_size = 0

    def read(self) -> list[str] | None:
        """The next whole lines, or None if the file has nothing new. It is opened each time, and never held."""
        if not self.path.is_file():
            return None
        try:
            with self.path.open("rb") as file:
                head = file.read(len(self._head))
                file.seek(self.offset - len(self._tail))
                if (head, file.read(len(self._tail))) != (self._head, self._tail):
                    raise Replaced
                chunk = file.read(CHUNK)
        except FileNotFoundError:
            return None
        if not chunk:
            return None
        if self._decoder is None:
            self._decoder, self._head = codecs.getincrementaldecoder(encoding_of(chunk))("replace"), chunk[:_LANDMARK]
        self.offset += len(chunk)
        self._tail = (self._tail + chunk[-_LANDMARK:])[-_LANDMARK:]
        first, *lines = self._decoder.decode(chunk).split("\n")
        self._partial_size += len(first)
        self._partial = [TOO_LONG] if self._partial_size > MOST_LINE else [*self._partial, first]
        self.overlong |= self._partial_size > MOST_LINE
        if not lines:
            return []
        whole, rest = self.take_rest(), lines.pop()
        self._partial, self._partial_size = [rest], len(rest)
        return [whole, *lines]

    def take_rest(self) -> str:
        """The last line, which has no end yet."""
        rest, self._partial, self._partial_size = "".join(self._partial), [], 0
        return rest
