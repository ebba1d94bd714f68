"""Tells whether the user did something that left no change to record, such as writing a file that git ignores."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from fleet_tui.session.changes.repository import Repository


class Pauses:
    """Knows the times between two looks in which no agent's command ran."""

    def __init__(self) -> None:
        self._spans: list[tuple[int, int]] = []
        self._last_look = time.time_ns()

    def look(self, now: int, *, after_commands: bool) -> None:
        if not after_commands:
            self._spans.append((self._last_look, now))
        self._last_look = now

    def had_the_last_write_to(self, file: Path) -> bool:
        try:
            written_at = os.lstat(file).st_ctime_ns
        except OSError:
            return False
        return any(start < written_at <= end for start, end in self._spans)


class IndexWatch:
    """Notices what becomes uncommitted through git alone, as with `git add -f` or `git reset`."""

    def __init__(self, repository: Repository, uncommitted: Iterable[str]) -> None:
        self._repository = repository
        self._uncommitted = set(uncommitted)
        self._stamp = self._stamp_of_index()

    def _stamp_of_index(self) -> tuple[int, int] | None:
        try:
            status = self._repository.git.real_index.stat()
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns

    def look(self, *, head_has_moved: bool, after_commands: bool) -> set[str]:
        """Return the files that are uncommitted now, and were not when HEAD or the index last changed."""
        stamp = self._stamp_of_index()
        if stamp == self._stamp and not head_has_moved:
            return set()
        self._stamp = stamp
        self._repository.note_new_stashes(are_users=not after_commands)  # Stashing writes the index.
        before = self._uncommitted
        self._uncommitted = self._repository.uncommitted_now()
        return self._uncommitted - before
