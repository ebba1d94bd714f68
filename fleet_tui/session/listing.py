"""A session as the picker lists it."""

from typing import NamedTuple


class Listing(NamedTuple):
    id: str
    title: str
    cwd: str
    changed: float
    progress: str = ""
    live: bool = False
