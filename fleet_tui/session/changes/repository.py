"""The user's repository. It is only read, and through a copy of its index."""

import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fleet_tui.core.edits import Version
from fleet_tui.session.changes.store import SUBMODULE, batch_contents, batch_request, git, mode_of, names


class Repository:
    """The repository of the working folder, or that of a submodule. Paths are relative to the working folder."""

    def __init__(self, folder: Path, prefix: str, index_copy: Path) -> None:
        self.folder = folder
        self.prefix = prefix
        """The path from the working folder to `folder`. It is empty, or ends in a slash."""
        self._env = {"GIT_INDEX_FILE": str(index_copy)}
        index_path = git(folder, "rev-parse", "--git-path", "index").stdout.removesuffix(b"\n")
        index = folder / os.fsdecode(index_path)
        if index.exists():
            shutil.copy2(index, index_copy)  # with its time, by which git tells whether it can trust an entry
        self.tracked: dict[str, Version] = {}
        for row in names(self._git("ls-files", "--stage", "-z")):
            entry, path = row.split("\t", 1)
            mode, blob, _stage = entry.split()
            self.tracked[prefix + path] = f"{mode}:{blob}"

    def _git(self, *words: str, given: bytes = b"", ok: tuple[int, ...] = (0, 1)) -> bytes:
        return git(self.folder, *words, given=given, env=self._env, ok=ok).stdout

    def _paths(self, output: bytes) -> list[str]:
        return [self.prefix + name for name in names(output)]

    def tracks_file(self, path: str) -> bool:
        return path in self.tracked and mode_of(self.tracked[path]) != SUBMODULE

    def submodules(self) -> list[str]:
        return [path for path, version in self.tracked.items() if mode_of(version) == SUBMODULE]

    def suspects(self) -> list[str]:
        """Return the files that are not tracked, or whose timestamps are not those in the index."""
        with ThreadPoolExecutor() as pool:
            touched = pool.submit(self._git, "diff-files", "--name-only", "--relative", "--ignore-submodules", "-z")
            untracked = pool.submit(self._git, "ls-files", "-oz", "--exclude-standard")
            return self._paths(touched.result()) + self._paths(untracked.result())

    def uncommitted(self) -> list[str]:
        """Return the tracked files that differ from HEAD. Before the first commit, all of them do."""
        if git(self.folder, "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)).returncode:
            return list(self.tracked)
        return self._paths(self._git("diff", "--name-only", "--relative", "--no-renames", "-z", "HEAD", ok=(0, 128)))

    def converted(self) -> list[str]:
        """Return the files whose bytes are not their blob's, as with line endings or LFS. Their sizes tell."""
        files = {path: version for path, version in self.tracked.items() if mode_of(version) != SUBMODULE}
        blob_sizes = self._git("cat-file", "--batch-check=%(objectsize)", given=batch_request(files.values()))
        converted = []
        for path, blob_size in zip(files, blob_sizes.splitlines(), strict=True):
            if _size_as_git_prints_it(f"{self.folder}/{path.removeprefix(self.prefix)}") != blob_size:
                converted.append(path)
        return converted

    def contents(self, versions: Iterable[Version]) -> list[bytes]:
        return batch_contents(self._git("cat-file", "--batch", given=batch_request(versions)))

    def ignores(self, path: str) -> bool:
        inner_path = b"./" + os.fsencode(path.removeprefix(self.prefix))
        return bool(self._git("check-ignore", "--stdin", "-z", given=inner_path, ok=(0, 1, 128)))


def _size_as_git_prints_it(path: str) -> bytes:
    try:
        return b"%d" % os.lstat(path).st_size
    except OSError:
        return b""
