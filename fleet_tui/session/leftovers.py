"""Ending the processes that a run has left. Workers' commands have sessions of their own, and outlive the runtime."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

import psutil

MARK = "FLEET_TUI_RUN"
"""The runtime and all that it starts have this variable, by which its commands are found once it is dead."""
_WATCHER = 'read -r line || exec "$0" -P -m fleet_tui.session.leftovers "$@"'
MARK_IS_READABLE = sys.platform != "darwin"
LOOK_SECONDS = 1.0


class Family:
    """The runtime's descendants, for systems where no mark can be read. Each is noted while its parent lives."""

    def __init__(self) -> None:
        self._others = set(psutil.Process().children())
        self._members: set[psutil.Process] = set()

    def adopt_new_children(self) -> None:
        """Call it just after the runtime has started."""
        self._members = set(psutil.Process().children()) - self._others

    def look(self) -> None:
        """Forget the members that have ended, and add the descendants of the others."""
        self._members = {member for member in self._members if member.is_running()}
        parent_pids = {process: process.info["ppid"] for process in psutil.process_iter(["ppid"])}
        generation = set(self._members)
        while generation:
            pids = {process.pid for process in generation}
            children = {process for process, parent_pid in parent_pids.items() if parent_pid in pids}
            generation = children - self._members
            self._members |= generation

    def end(self) -> None:
        self.look()
        for member in self._members:
            with contextlib.suppress(psutil.Error):
                member.kill()


def _marked(mark: str) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter(["environ"]):
        env = process.info["environ"] or {}
        if env.get(MARK) == mark:
            found.append(process)
    return found


def end_marked(mark: str) -> None:
    for _ in range(5):  # one may fork while the others are being ended
        left = _marked(mark)
        if not left:
            return
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(left, timeout=0.1)


@contextlib.contextmanager
def in_case_of_death(what: str, name: str) -> Iterator[None]:
    """Have a shell that waits on a pipe clean up, should this process be killed outright.

    If `what` is `mark`, it ends the processes with the mark `name`. If it is `folder`, it removes that folder.
    """
    if os.name != "posix":
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, sys.executable, what, name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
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
