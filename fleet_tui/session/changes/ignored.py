"""What git ignored when the recording began. It is the user's, also if an agent brings it into git's view."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

MOST_IN_A_FOLDER = 100
"""The files of an ignored folder are known one by one only if it has at most this many."""
MOST_WATCHED = 500
MOST_WATCHED_BYTES = 1 << 18
_GENERATED = re.compile(
    r"""
    (?:^|/)(?:__pycache__|node_modules|\.?venv|\.tox|[^/]*(?:cache|\.egg-info)|build|dist|target|htmlcov|coverage)/
    | (?:^|/)(?:\.coverage[^/]*|coverage\.\w+|\.DS_Store|[^/]*cache)$
    | \.(?:pyc|o|d|a|so|class|log|tmp|pid|swp|map|tsbuildinfo)$
    """,
    re.VERBOSE,
)


def looks_generated(path: str) -> bool:
    """Tell whether tools make such a file again and again, so that nobody misses it."""
    return bool(_GENERATED.search(path))


class Ignored:
    def __init__(self, files: Iterable[str] = (), folders: Iterable[str] = ()) -> None:
        self.files = set(files)
        self.folders = set(folders)
        """Each ends in a slash, and stands for all that may be in it."""

    def add(self, working_folder: Path, listed: Iterable[str]) -> None:
        """Take in git's list of what it ignores."""
        for path in listed:
            if not path.endswith("/"):
                self.files.add(path)
                continue
            inside = list(islice(_files_in(working_folder, path), MOST_IN_A_FOLDER + 1))
            if len(inside) > MOST_IN_A_FOLDER:
                self.folders.add(path)
            else:
                self.files.update(inside)

    def __contains__(self, path: str) -> bool:
        return path in self.files or self.folder_of(path) is not None

    def folder_of(self, path: str) -> str | None:
        end = path.find("/")
        while end >= 0:
            if path[: end + 1] in self.folders:
                return path[: end + 1]
            end = path.find("/", end + 1)
        return None

    def worth_watching(self) -> list[str]:
        """Return the files that may be the only copy of something, such as an `.env`. The nearest come first."""
        precious = [path for path in self.files if not looks_generated(path)]
        return sorted(precious, key=lambda path: (path.count("/"), path))[:MOST_WATCHED]


def _files_in(working_folder: Path, folder: str) -> Iterator[str]:
    top = working_folder / folder
    for parent, _, file_names in os.walk(top):
        for name in file_names:
            yield folder + Path(parent, name).relative_to(top).as_posix()
