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
    """Of that process, for a number alone may have been given to another."""
    socket: str = ""
    title: str = ""
    outcome: str = "running"
    done: int = 0
    total: int = 0
    requests: int = 0
    needs_you: bool = False
    problems: int = 0
    tokens: int = 0
    log_size: int = 0
    """Once it has ended. With a longer log the session has been continued, and this is stale."""

    @property
    def owner(self) -> "psutil.Process | None":
        if not self.socket:
            return None
        import psutil  # `list` has no time to import what it does not need

        with contextlib.suppress(psutil.Error, ValueError, OverflowError):
            process = psutil.Process(self.pid)
            if process.status() != psutil.STATUS_ZOMBIE and abs(process.create_time() - self.started) < 5:
                return process
        return None


def read(folder: Path) -> Status:
    try:
        found = json.loads((folder / NAME).read_bytes())
        wanted = {
            name: float if name == "started" else type(default) for name, default in Status._field_defaults.items()
        }
        return Status(**{name: found[name] for name, kind in wanted.items() if isinstance(found.get(name), kind)})
    except (OSError, ValueError, AttributeError, RecursionError):
        return Status()


def write(folder: Path, status: Status) -> None:
    with contextlib.suppress(OSError):  # a full disk is no reason to stop a fleet
        path = folder / NAME
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.with_suffix(".new").write_text(json.dumps(status._asdict()), encoding="ascii")
        path.with_suffix(".new").replace(path)
