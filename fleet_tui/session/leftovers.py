"""Ending the processes that a run has left. Workers' commands have sessions of their own, and outlive the runtime."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

import psutil

MARK = "FLEET_TUI_RUN"
"""In the environment of the runtime and so of all that it starts: how its commands are found once it is dead."""
_WATCHER = 'read -r line || exec "$0" -P -m fleet_tui.session.leftovers "$@"'
MARK_IS_READABLE = sys.platform != "darwin"
LOOK_SECONDS = 1.0


class Family:
    """Where no mark can be read: the runtime's descendants, noted while they still are that."""

    def __init__(self) -> None:
        self._others = set(psutil.Process().children())
        self._members: set[psutil.Process] = set()

    def adopt_new_children(self) -> None:
        """Call it just after the runtime has started."""
        self._members = set(psutil.Process().children()) - self._others

    def look(self) -> None:
        self._members = {member for member in self._members if member.is_running()}
        parents, new = {one: one.info["ppid"] for one in psutil.process_iter(["ppid"])}, set(self._members)
        while numbers := {one.pid for one in new}:
            new = {one for one, parent in parents.items() if parent in numbers} - self._members
            self._members |= new

    def end(self) -> None:
        self.look()
        for member in self._members:
            with contextlib.suppress(psutil.Error):
                member.kill()


def end_marked(mark: str) -> None:
    for _ in range(5):  # one may fork while the others are being ended
        left = [p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(MARK) == mark]
        if not left:
            return
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(left, timeout=0.1)


@contextlib.contextmanager
def in_case_of_death(what: str, name: str) -> Iterator[None]:
    """Should this process be killed outright, a shell that waits on a pipe ends a `mark` or removes a `folder`."""
    if os.name != "posix":
        yield
        return
    words, nowhere = ["/bin/sh", "-c", _WATCHER, sys.executable, what, name], subprocess.DEVNULL
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, cwd="/", start_new_session=True
    ) as watcher:
        try:
            yield
        finally:
            watcher.communicate(b"\n")


if __name__ == "__main__":
    if sys.argv[1] == "mark":
        end_marked(sys.argv[2])
    else:
        shutil.rmtree(sys.argv[2], ignore_errors=True)
