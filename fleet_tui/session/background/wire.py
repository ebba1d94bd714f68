"""What passes between a fleet's owner and its screens, over a Unix socket.

Each side first names its version on a line. Then come pickles, each after its length. Only fleet-tui's own plain data
can be read from them, so neither side can make the other run anything.
"""

import asyncio
import hashlib
import io
import pickle
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fleet_tui import __version__
from fleet_tui.core.log import LogStore
from fleet_tui.core.state import Run
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.source import Leaving, Traits

NOT_ON_WINDOWS = "On Windows a fleet cannot run in the background: it ends with its terminal, and can be resumed."
_PLAIN = {("collections", "deque"), ("collections", "Counter"), ("array", "array"), ("array", "_array_reconstructor")}


class Snapshot(NamedTuple):
    """The state, after which come the events that change it. Finished log entries are read from the owner's file."""

    run: Run
    traits: Traits


class Leave(NamedTuple):
    how: Leaving
    approve: str = ""
    """The action to approve the first plan with, as the user's flag said."""


class Farewell(NamedTuple):
    fleet_continues: bool


@cache
def greeting() -> bytes:
    """Both sides fold the same events, so they must have the very same code for that."""
    package = Path(__file__).parents[2]
    sources = b"".join(path.read_bytes() for path in [*sorted(package.glob("core/**/*.py")), Path(__file__)])
    return f"fleet-tui {__version__} ({hashlib.sha256(sources).hexdigest()[:8]})\n".encode()


class _Writer(pickle.Pickler):
    def persistent_id(self, obj: object) -> object:
        return obj.shared() if isinstance(obj, FileLogStore) else None


class _Reader(pickle.Unpickler):
    _store: LogStore | None = None

    def persistent_load(self, pid: Any) -> LogStore:
        self._store = self._store or FileLogStore(earlier=pid)
        return self._store

    def find_class(self, module: str, name: str) -> Any:
        ours = module.startswith("fleet_tui.core.") or module in (__name__, Traits.__module__)
        found = super().find_class(module, name) if (module, name) in _PLAIN or (ours and "." not in name) else None
        if found is None or (ours and not (isinstance(found, type) and found.__module__ == module)):
            raise pickle.UnpicklingError(f"{module}.{name} is not fleet-tui's plain data")
        return found


def packed(message: object) -> bytes:
    if isinstance(message, Snapshot):
        _Writer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(message)
        body = buffer.getvalue()
    else:
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(4) + body


async def received(reader: asyncio.StreamReader) -> Any:
    """None once the other side has gone."""
    try:
        body = await reader.readexactly(int.from_bytes(await reader.readexactly(4)))
    except (asyncio.IncompleteReadError, OSError):
        return None
    return _Reader(io.BytesIO(body)).load()
