"""One agent's log. Only entries that can still change stay in memory; the rest go to a store."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

Kind = Literal["say", "think", "user", "tool", "note", "quiet", "error"]


@dataclass(slots=True)
class Entry:
    kind: Kind
    text: str
    at: float = 0
    tool: str = ""
    call_id: str = ""
    state: str = ""
    """Of a tool call: running, background, ok, failed, denied, held or stopped."""
    outcome: str = ""
    output: str = ""
    diff: str = ""
    result: str = ""
    """What came of a tool call, where there is more to say than its outcome: a count, or a test run's result."""

    def as_text(self) -> str:
        head = " ".join(filter(None, [self.tool, self.text, self.outcome and f"({self.outcome})"]))
        return f"{head}\n{self.output}" if self.output else head


class LogStore(Protocol):
    def put(self, entry: Entry) -> int: ...

    def get(self, key: int) -> Entry: ...


class NoLogStore:
    """For printers that never look back at a log."""

    def put(self, entry: Entry) -> int:
        return 0

    def get(self, key: int) -> Entry:
        raise LookupError("this run keeps no logs")


class Log:
    def __init__(self, store: LogStore) -> None:
        self._store = store
        self.is_kept = not isinstance(store, NoLogStore)
        self._keys = array("q")
        self.open: dict[int, Entry] = {}
        self.version = 0

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: int) -> Entry:
        return self.open.get(index) or self._store.get(self._keys[index])

    def __iter__(self) -> Iterator[Entry]:
        return (self[index] for index in range(len(self)))

    def as_of(self, length: int, unfinished: dict[int, Entry]) -> "Log":
        """A copy of it as it once stood."""
        earlier = Log(self._store)
        earlier._keys, earlier.open = self._keys[:length], unfinished
        return earlier

    def add(self, entry: Entry) -> None:
        self._keys.append(self._store.put(entry))
        self.version += 1

    def begin(self, entry: Entry) -> int:
        """Add an entry that will change. Whoever changes it raises `version`, and calls `finish` at last."""
        index = len(self._keys)
        self._keys.append(-1)
        self.open[index] = entry
        self.version += 1
        return index

    def finish(self, index: int) -> None:
        self._keys[index] = self._store.put(self.open.pop(index))
        self.version += 1
