"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str) -> Path:
    """Path.expanduser raises for a `~name` that is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
