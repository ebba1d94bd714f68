"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str) -> Path:
    """Expand a leading `~`. Path.expanduser would raise for a `~name` that is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
