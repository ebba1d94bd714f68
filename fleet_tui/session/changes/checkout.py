"""The working folder: how it began, and which files have changed since it was last looked at.

Contents are kept byte for byte, with none of git's filters. The repository is only read, through a copy of its index.
"""

import os
import shutil
import stat
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.edits import LARGE, Version
from fleet_tui.core.errors import Failure
from fleet_tui.session.changes.store import LINK, Store, batch_contents, git, names

MOST_BYTES = 10 << 20
RACY_SECONDS = 0.05
"""A file that changed this shortly before it was read may change again with no new timestamp."""
_SUBMODULE = "160000"
Signature = tuple[int, ...]


class Found(NamedTuple):
    path: str
    before: Version
    after: Version
    at: float | None
    """When it last changed; not known of a file that is gone."""


def is_repository(cwd: str) -> bool:
    try:
        return git(cwd, "rev-parse", "--is-inside-work-tree", ok=(0, 128)).stdout.startswith(b"true")
    except Failure:
        return False


class _Repository:
    """The working folder's own, or a submodule's."""

    def __init__(self, folder: Path, prefix: str, index: Path) -> None:
        self.folder, self.prefix, self._env = folder, prefix, {"GIT_INDEX_FILE": str(index)}
        theirs = folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "index").stdout.removesuffix(b"\n"))
        if theirs.exists():
            shutil.copy2(theirs, index)  # with its time, by which git tells whether it can trust an entry
        rows = (row.split("\t", 1) for row in names(self._git("ls-files", "--stage", "-z")))
        self.tracked = {prefix + path: ":".join(about.split()[:2]) for about, path in rows}

    def _git(self, *words: str, given: bytes = b"") -> bytes:
        return git(self.folder, *words, given=given, env=self._env, ok=(0, 1)).stdout

    def suspects(self) -> list[str]:
        """Those that are not tracked, or whose timestamps are not those in the index."""
        lists = (
            ("diff-files", "--name-only", "--relative", "--ignore-submodules", "-z"),
            ("ls-files", "-oz", "--exclude-standard"),
        )
        with ThreadPoolExecutor() as pool:
            return [
                self.prefix + name
                for output in pool.map(lambda words: self._git(*words), lists)
                for name in names(output)
            ]

    def uncommitted(self) -> list[str]:
        changed = names(
            git(
                self.folder,
                "diff",
                "--name-only",
                "--relative",
                "--no-renames",
                "-z",
                "HEAD",
                env=self._env,
                ok=(0, 128),
            ).stdout
        )
        born = not git(self.folder, "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)).returncode
        return [self.prefix + name for name in changed] if born else list(self.tracked)

    def converted(self) -> list[str]:
        """Files whose bytes are not their blob's, as with line endings or LFS. Their sizes tell."""
        files = {path: version for path, version in self.tracked.items() if not version.startswith(_SUBMODULE)}
        sizes = self._git("cat-file", "--batch-check=%(objectsize)", given=self._ids(files.values())).splitlines()
        folder, start = f"{self.folder}/", len(self.prefix)
        return [path for path, size in zip(files, sizes, strict=True) if _size(folder + path[start:]) != size]

    def contents(self, versions: Iterable[Version]) -> list[bytes]:
        return batch_contents(self._git("cat-file", "--batch", given=self._ids(versions)))

    def ignores(self, path: str) -> bool:
        given = b"./" + os.fsencode(path.removeprefix(self.prefix))
        return bool(
            git(self.folder, "check-ignore", "--stdin", "-z", given=given, env=self._env, ok=(0, 1, 128)).stdout
        )

    @staticmethod
    def _ids(versions: Iterable[Version]) -> bytes:
        return "".join(f"{version.partition(':')[2]}\n" for version in versions).encode()


def _size(path: str) -> bytes:
    try:
        return b"%d" % os.lstat(path).st_size
    except OSError:
        return b""


class Checkout:
    def __init__(self, cwd: str, store: Store, scratch: Path) -> None:
        self.root, self._store = Path(cwd), store
        self._repositories: list[_Repository] = []
        self._known: dict[str, tuple[Signature | None, Version]] = {}
        self.prefix, self.head, self.dirty = "", "", list[str]()
        folders = [""] * is_repository(cwd)
        for prefix in folders:
            own = _Repository(self.root / prefix, prefix, scratch / f"index-{len(self._repositories)}")
            self._repositories.append(own)
            inner = (path for path, version in own.tracked.items() if version.startswith(_SUBMODULE))
            folders += [f"{path}/" for path in inner if (self.root / path / ".git").exists()]
        if self._repositories:
            self.prefix = os.fsdecode(git(cwd, "rev-parse", "--show-prefix").stdout.removesuffix(b"\n"))
            self.head = git(cwd, "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)).stdout.decode().strip()
        for own in self._repositories:
            suspects = own.suspects()
            self._read({*suspects, *own.converted()})
            self.dirty += sorted({*own.uncommitted(), *(path for path in suspects if path not in own.tracked)})

    @property
    def sees_all(self) -> bool:
        return bool(self._repositories)

    @property
    def submodules(self) -> list[str]:
        return [own.prefix for own in self._repositories[1:]]

    def _repository_of(self, path: str) -> _Repository | None:
        return next((own for own in reversed(self._repositories) if path.startswith(own.prefix)), None)

    def covers(self, path: str) -> bool:
        """Be ready for a change to this file. False for one that git ignores."""
        own = self._repository_of(path)
        if path in self._known or (own and path in own.tracked):
            return True
        if own is None:
            self._read([path])
        return own is None or not own.ignores(path)

    def assume(self, path: str, version: Version) -> None:
        """The last that an earlier start recorded of it."""
        self._known[path] = None, version

    def version_of(self, path: str) -> Version:
        return self._known[path][1]

    def changes(self, paths: Iterable[str] | None = None) -> list[Found]:
        """Among these, or in the whole folder."""
        if paths is None:
            paths = [*self._known, *(path for own in self._repositories for path in own.suspects())]
        paths = set(paths)
        earlier = {path: self._known[path][1] for path in paths if path in self._known}
        read = self._read(paths)
        earlier |= self._as_indexed([path for path in read if path not in earlier])
        found = (Found(path, earlier[path], self._known[path][1], at) for path, at in sorted(read.items()))
        return [one for one in found if one.before != one.after]

    def _as_indexed(self, paths: list[str]) -> dict[str, Version]:
        """Copy what the repository has of them into the store."""
        found = dict.fromkeys(paths, "")
        for own in self._repositories:
            files = {p: own.tracked[p] for p in paths if not own.tracked.get(p, _SUBMODULE).startswith(_SUBMODULE)}
            contents = own.contents(files.values()) if files else []
            kept = iter(self._store.put([content for content in contents if len(content) <= MOST_BYTES]))
            for (path, version), content in zip(files.items(), contents, strict=True):
                mode = version.partition(":")[0]
                found[path] = f"{mode}:{next(kept)}" if len(content) <= MOST_BYTES else f"{LARGE}:{len(content)}"
        return found

    def _read(self, paths: Iterable[str]) -> dict[str, float | None]:
        """Bring what is known up to date. Return the files that may have changed, and when."""
        read, waiting, weight = dict[str, float | None](), dict[str, tuple[Signature | None, str, bytes]](), 0
        for path in paths:
            status = self._status(path)
            signature = (
                (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
                if status
                else ()
            )
            if path in self._known and self._known[path][0] == signature:
                continue
            read[path] = status.st_ctime if status else None
            trusted = None if status and abs(time.time() - status.st_ctime) < RACY_SECONDS else signature
            if status is None or status.st_size > MOST_BYTES:
                self._known[path] = trusted, f"{LARGE}:{status.st_size}-{status.st_mtime_ns}" if status else ""
            elif (content := self._content(path, status)) is not None:
                waiting[path], weight = (trusted, _mode(status), content), weight + len(content)
            else:
                del read[path]
            if weight > 5 * MOST_BYTES:
                self._keep(waiting)
                waiting, weight = {}, 0
        self._keep(waiting)
        return read

    def _keep(self, files: dict[str, tuple[Signature | None, str, bytes]]) -> None:
        blobs = self._store.put([content for _, _, content in files.values()])
        for (path, (signature, mode, _)), blob in zip(files.items(), blobs, strict=True):
            self._known[path] = signature, f"{mode}:{blob}"

    def _status(self, path: str) -> os.stat_result | None:
        """None for what is not a file or a link, or lies behind a link."""
        try:
            status = (self.root / path).lstat()
        except OSError:
            return None
        plain = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
        return status if plain and not self.is_behind_a_link(path) else None

    def is_behind_a_link(self, path: str) -> bool:
        return any((self.root / folder).is_symlink() for folder in Path(path).parents[:-1])

    def _content(self, path: str, status: os.stat_result) -> bytes | None:
        try:
            file = self.root / path
            return os.fsencode(os.readlink(file)) if stat.S_ISLNK(status.st_mode) else file.read_bytes()  # noqa: PTH115
        except OSError:
            return None


def _mode(status: os.stat_result) -> str:
    return LINK if stat.S_ISLNK(status.st_mode) else "100755" if status.st_mode & stat.S_IXUSR else "100644"
