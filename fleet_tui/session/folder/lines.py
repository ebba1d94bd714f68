"""The lines of an `events.jsonl` that may still grow, and may be cut short or replaced."""

import codecs
from pathlib import Path

from fleet_tui.core.text import encoding_of

MOST_LINE = 64 << 20
CHUNK = 1 << 17
_SAMPLE_BYTES = 256
"""This much of the start and of the end of what was read is kept, to tell whether the file is still the same."""
TOO_LONG = "\0"
"""It stands for a line past the limit, and reads as a damaged one."""


class Replaced(Exception):
    """What was read so far is no longer what the file holds."""


class Lines:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.overlong = False
        """Whether any line was past the limit."""
        self._head = b""
        self._tail = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._unfinished: list[str] = []
        """The pieces of the line whose end has not been read yet."""
        self._unfinished_size = 0

    def read(self) -> list[str] | None:
        """Return the next whole lines, or None if the file has nothing new."""
        chunk = self._read_chunk()
        if not chunk:
            return None
        if self._decoder is None:
            decoder_type = codecs.getincrementaldecoder(encoding_of(chunk))
            self._decoder = decoder_type("replace")
            self._head = chunk[:_SAMPLE_BYTES]
        self.offset += len(chunk)
        self._tail = (self._tail + chunk[-_SAMPLE_BYTES:])[-_SAMPLE_BYTES:]
        first_piece, *lines = self._decoder.decode(chunk).split("\n")
        self._extend_unfinished(first_piece)
        if not lines:
            return []
        first_line = self.take_rest()
        last_piece = lines.pop()
        self._unfinished = [last_piece]
        self._unfinished_size = len(last_piece)
        return [first_line, *lines]

    def _read_chunk(self) -> bytes:
        """The file is opened each time, and never held."""
        if not self.path.is_file():
            return b""
        try:
            with self.path.open("rb") as file:
                head = file.read(len(self._head))
                file.seek(self.offset - len(self._tail))
                tail = file.read(len(self._tail))
                if head != self._head or tail != self._tail:
                    raise Replaced
                return file.read(CHUNK)
        except FileNotFoundError:
            return b""

    def _extend_unfinished(self, piece: str) -> None:
        self._unfinished_size += len(piece)
        if self._unfinished_size > MOST_LINE:
            self._unfinished = [TOO_LONG]
            self.overlong = True
        else:
            self._unfinished.append(piece)

    def take_rest(self) -> str:
        """Remove and return the last line, which has no end yet."""
        rest = "".join(self._unfinished)
        self._unfinished = []
        self._unfinished_size = 0
        return rest
