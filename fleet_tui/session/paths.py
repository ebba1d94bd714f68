"""Paths as users type them."""

import os
from pathlib import Path


def expanded(path: str) -> Path:
    """Expand a leading `~`. Path.expanduser would raise for a `~name` that is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def repository_root(folder: Path) -> Path:
    """Return the root of the repository that this folder is in, or the folder itself if it is in none."""
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate
    return folder


def is_in_a_checkout(folder: str) -> bool:
    return (repository_root(Path(folder)) / ".git").exists()
