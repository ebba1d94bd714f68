"""What passes between a fleet's owner and its screens, over a Unix socket.

Each side first greets the other with a line. Then come pickles, each after its length. Only fleet-tui's own plain data
can be read from them, so neither side can make the other run anything.
"""

import asyncio
import hashlib
import io
import pickle
from functools import cache
from typing import Any, NamedTuple

from fleet_tui import __version__
from fleet_tui.core.log import Entry, LogStore
from fleet_tui.core.state import Run
from fleet_tui.session.background import shape
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.source import Leaving, Traits

NOT_ON_WINDOWS = "On Windows a fleet cannot run in the background: it ends with its terminal, and can be resumed."
_STANDARD_TYPES = {
    ("collections", "deque"),
    ("collections", "Counter"),
    ("array", "array"),
    ("array", "_array_reconstructor"),
}
_LENGTH_BYTES = 4


class Snapshot(NamedTuple):
    """The whole state, which later events change. Finished log entries are read from the owner's file."""

    run: Run
    traits: Traits


class Leave(NamedTuple):
    """A screen's last message."""

    how: Leaving
    approve: str = ""
    """The action to approve the first plan with, as the user's flag said."""


class Farewell(NamedTuple):
    """The owner's last message to a screen."""

    fleet_continues: bool


def what_crosses() -> dict[str, str]:
    """Describe each class whose instances can pass between the two sides. Notes travel as text inside events."""
    from fleet_tui.core import commands, errors, events, notes, updates  # The first screen does not need all of them.

    roots = [Snapshot, Leave, Farewell, Entry]
    for module in (commands, errors, events, notes, updates):
        roots += shape.classes_of(module)
    return shape.described(roots)


@cache
def greeting() -> bytes:
    """Return the line that names this version and, in brackets, the shape of the data that crosses."""
    digest = hashlib.sha256(repr(what_crosses()).encode()).hexdigest()
    return f"fleet-tui {__version__} ({digest[:8]})\n".encode()


def can_talk_to(their_greeting: bytes) -> bool:
    """Say whether the other side's data has the same shape. Its version and its code may differ."""
    return their_greeting.rpartition(b" ")[2] == greeting().rpartition(b" ")[2]


class _SnapshotWriter(pickle.Pickler):
    """Writes a log store as the place where the other side can read it."""

    def persistent_id(self, obj: object) -> object:
        if isinstance(obj, FileLogStore):
            return obj.shared()
        return None


class _Reader(pickle.Unpickler):
    _store: LogStore | None = None

    def persistent_load(self, pid: Any) -> LogStore:
        if self._store is None:
            self._store = FileLogStore(earlier=pid)
        return self._store

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _STANDARD_TYPES:
            return super().find_class(module, name)
        is_our_module = module.startswith("fleet_tui.core.") or module in (__name__, Traits.__module__)
        if is_our_module and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:  # not a function, and not an import
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not fleet-tui's plain data")


def packed(message: object) -> bytes:
    if isinstance(message, Snapshot):
        buffer = io.BytesIO()
        _SnapshotWriter(buffer, pickle.HIGHEST_PROTOCOL).dump(message)
        body = buffer.getvalue()
    else:
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(_LENGTH_BYTES) + body


async def received(reader: asyncio.StreamReader) -> Any:
    """Return the next message, or None once the other side has gone."""
    try:
        length = int.from_bytes(await reader.readexactly(_LENGTH_BYTES))
        body = await reader.readexactly(length)
    except (asyncio.IncompleteReadError, OSError):
        return None
    return _Reader(io.BytesIO(body)).load()
