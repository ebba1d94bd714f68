"""One session has one owner. The system releases the lock when the process that holds it dies."""

from pathlib import Path

import filelock

from fleet_tui.core.errors import BadInput

NAME = "fleet-tui/lock"


class SessionLock:
    def __init__(self) -> None:
        self._held: filelock.BaseFileLock | None = None

    def take(self, folder: Path) -> None:
        """Raise BadInput if another holds it. The lock on any earlier folder is released."""
        path = folder / NAME
        if self._held and Path(self._held.lock_file) == path:
            return
        self.release()
        lock = filelock.FileLock(path, blocking=False, thread_local=False)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise BadInput(
                f"Another fleet-tui runs this session already. Join it with `fleet-tui resume {folder.name[:8]}`, "
                "or follow it with `fleet-tui watch`."
            ) from None
        except OSError as error:
            raise BadInput(f"{path} cannot be locked: {error.strerror}.") from error
        self._held = lock

    def release(self) -> None:
        if self._held:
            self._held.release()
        self._held = None
