"""What an owner says of its fleet in the session's folder: for lists, and for those who want to join or stop it."""

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import psutil

NAME = "fleet-tui/status.json"


class Status(NamedTuple):
    pid: int = 0
    started: float = 0
    """When that process started. Its number alone may since have been given to another process."""
    socket: str = ""
    title: str = ""
    outcome: str = "running"
    done: int = 0
    total: int = 0
    requests: int = 0
    needs_you: bool = False
    problems: int = 0
    tokens: int = 0
    pause: str = ""
    pause_until: float = 0.0
    log_size: int = 0
    """The log's size when the fleet ended. If the log is longer, the session has gone on and this status is stale."""

    @property
    def owner(self) -> "psutil.Process | None":
        """The fleet's background process, if it still runs."""
        if not self.socket:
            return None
        import psutil  # `list` has no time to import what it does not need

        with contextlib.suppress(psutil.Error, ValueError, OverflowError):
            process = psutil.Process(self.pid)
            if process.status() != psutil.STATUS_ZOMBIE and abs(process.create_time() - self.started) < 5:
                return process
        return None


_FIELD_TYPES = {name: type(default) for name, default in Status._field_defaults.items()} | {"started": float}


def read(folder: Path) -> Status:
    """Return the folder's status. What is missing or damaged gets its default."""
    try:
        stored = json.loads((folder / NAME).read_bytes())
    except (OSError, ValueError, RecursionError):
        return Status()
    if not isinstance(stored, dict):
        return Status()
    valid = {name: stored[name] for name, kind in _FIELD_TYPES.items() if isinstance(stored.get(name), kind)}
    return Status(**valid)


def write(folder: Path, status: Status) -> None:
    path = folder / NAME
    draft = path.with_suffix(".new")
    with contextlib.suppress(OSError):  # a full disk is no reason to stop a fleet
        path.parent.mkdir(mode=0o700, exist_ok=True)
        draft.write_text(json.dumps(status._asdict()), encoding="ascii")
        draft.replace(path)
