"""A session as the overview and `list` show it."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fleet_tui.core.pause import Pause
from fleet_tui.core.text import one_line


class Listing(NamedTuple):
    id: str
    title: str
    cwd: str
    changed: float
    """When the session last changed, in seconds since the epoch."""
    outcome: str = ""
    done: int = 0
    total: int = 0
    requests: int = 0
    needs_you: bool = False
    problems: int = 0
    tokens: int = 0
    held_by: str = ""
    """It is `owner` if the session can be joined, `other` if another program runs it, and otherwise empty."""
    pause: Pause | None = None

    @property
    def progress(self) -> str:
        return f"{self.done}/{self.total} done" if self.total else ""

    @property
    def state(self) -> str:
        if self.needs_you and self.requests:
            noun = "requests" if self.requests > 1 else "request"
            return f"{self.requests} {noun}"
        if self.pause:
            return f"paused: {one_line(self.pause.words, 60)}"
        if self.needs_you:
            return "needs you" if self.problems else "plan waits"
        if self.held_by == "other":
            return "read-only"
        return self.outcome


Listings = Callable[[], Awaitable[list[Listing]]]
