"""Looks at the working folder's files, to complete an `@path`, attach a file, or tell what lies inside."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import anyio

from fleet_tui.session.paths import expanded

MOST_FILES = 50_000


async def list_files(cwd: str) -> list[str]:
    """Return the files that git does not ignore or, outside a repository, those that are not hidden."""
    # The monitor is a program that the repository's own config can name.
    git = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        listed = await anyio.run_process(git, cwd=cwd, stdin=DEVNULL, check=False)
    except OSError:
        listed = None
    if listed and not listed.returncode:
        return sorted(set(listed.stdout.decode(errors="replace").split("\0")) - {""})[:MOST_FILES]
    return await anyio.to_thread.run_sync(lambda: sorted(islice(_walk(cwd), MOST_FILES)), abandon_on_cancel=True)


def _walk(cwd: str) -> Iterable[str]:
    for folder, folders, names in os.walk(cwd):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (Path(folder, name).relative_to(cwd).as_posix() for name in names if not name.startswith("."))


def attachments(cwd: str, mentioned: Iterable[str]) -> list[Any]:
    """A mention that names nothing, such as a handle, stays a word."""
    paths = {name: Path(cwd, expanded(name)) for name in mentioned}
    found = {name: path for name, path in paths.items() if os.path.exists(path)}  # noqa: PTH110 - it never raises
    return [
        {"type": "directory" if path.is_dir() else "file", "path": str(path), "displayName": name}
        for name, path in found.items()
    ]


def real_paths(cwd: str, paths: Iterable[str]) -> tuple[str, list[str]]:
    """Return the folder and the paths with every link followed."""
    return os.path.realpath(cwd), [os.path.realpath(Path(cwd, path)) for path in paths]
