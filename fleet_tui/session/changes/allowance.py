"""Limits how much of the files' contents a session keeps. A change to a file that is not kept is still listed."""

MOST_RECORDED = 100 << 20
"""The session's store takes this many bytes, counted before they are compressed."""
MOST_UNTRACKED = 20 << 20
MOST_UNCOMMITTED = 200 << 20
"""While a fleet runs, it holds this much of the user's untracked and tracked files, in case an agent changes them."""
SMALL = 64 << 10


class Allowance:
    """Its last fifth is saved for small files, so that generated data cannot crowd the source out."""

    def __init__(self, limit: int, spent: int = 0) -> None:
        self._limit = limit
        self._spent = spent

    def takes(self, size: int) -> bool:
        limit = self._limit if size <= SMALL else self._limit * 4 // 5
        if self._spent + size > limit:
            return False
        self._spent += size
        return True
