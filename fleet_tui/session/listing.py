"""A session as the overview and `list` show it."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple


class Listing(NamedTuple):
    id: str
    title: str
    cwd: str
    changed: float
    outcome: str = ""
    done: int = 0
    total: int = 0
    requests: int = 0
    needs_you: bool = False
    problems: int = 0
    tokens: int = 0
    held_by: str = ""
    """`owner` if it can be joined, or `other` if another program runs it."""

    @property
    def progress(self) -> str:
        return f"{self.done}/{self.total} done" if self.total else ""

    @property
    def state(self) -> str:
        waits = f"{self.requests} request{'s' * (self.requests > 1)}" if self.requests else "plan waits"
        return waits if self.needs_you else "read-only" if self.held_by == "other" else self.outcome


Listings = Callable[[], Awaitable[list[Listing]]]
