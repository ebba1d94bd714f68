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
    """For a tool call it is running, background, ok, failed, denied, held or stopped."""
    outcome: str = ""
    output: str = ""
    diff: str = ""
    result: str = ""
    """What came of a tool call, where there is more to say than its outcome: a count, or a test run's result."""

    def as_text(self) -> str:
        outcome = f"({self.outcome})" if self.outcome else ""
        head = " ".join(part for part in (self.tool, self.text, outcome) if part)
        return f"{head}\n{self.output}" if self.output else head


class LogStore(Protocol):
    def put(self, entry: Entry) -> int: ...

    def get(self, key: int) -> Entry: ...


class NoLogStore:
    """A store that keeps nothing, for printers that never look back at a log."""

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
        if index in self.open:
            return self.open[index]
        return self._store.get(self._keys[index])

    def __iter__(self) -> Iterator[Entry]:
        return (self[index] for index in range(len(self)))

    def as_of(self, length: int, unfinished: dict[int, Entry]) -> "Log":
        """Return a copy of the log as it stood when it had this length, and these entries were open."""
        earlier = Log(self._store)
        earlier._keys = self._keys[:length]
        earlier.open = unfinished
        return earlier

    def add(self, entry: Entry) -> None:
        self._keys.append(self._store.put(entry))
        self.version += 1

    def begin(self, entry: Entry) -> int:
        """Add an entry that will change, and return its place.

        Whoever changes the entry must raise `version`, and call `finish` in the end.
        """
        index = len(self._keys)
        self._keys.append(-1)
        self.open[index] = entry
        self.version += 1
        return index

    def finish(self, index: int) -> None:
        self._keys[index] = self._store.put(self.open.pop(index))
        self.version += 1
