"""A change that a look at the folder has found, before anyone is named for it."""

from typing import NamedTuple

from fleet_tui.core.edits import Origin, Version


class Found(NamedTuple):
    path: str
    before: Version
    after: Version
    permissions: int = 0
    """The file had these before."""
    origin: Origin | None = None
    is_ignored: bool = False
    by_switch: bool = False
