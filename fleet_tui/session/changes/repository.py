"""The user's repository. It is only read, and through a copy of its index."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from fleet_tui.core.edits import SUBMODULE, Version, from_folder, from_top, mode_of
from fleet_tui.session.changes.git import answer, commit_of, names
from fleet_tui.session.changes.guarded import Entries, GuardedGit, is_unwatched
from fleet_tui.session.changes.store import batch_request

MOST_STASHES = 10
Stash = tuple[str, ...]


class Repository:
    """The repository of the working folder, or that of a submodule. Paths are relative to the working folder."""

    def __init__(self, git: GuardedGit, place: str, prefix: str) -> None:
        self.git = git
        self.place = place
        """The path from the top of the outermost repository to this one. It is empty, or ends in a slash."""
        self.head = commit_of(git.root, "HEAD")
        self._prefix = prefix
        self._entries_of = lru_cache(maxsize=3)(git.entries)
        self._stashes = self._latest_stashes()
        """These are the user's. Each is a commit and its parents."""
        self._seen_stashes = set(self._stashes)
        self._stashed_files: dict[Stash, list[tuple[str, Entries]]] = {}
        self._index = git.copy_index("index at the start")
        self.tracked: dict[str, Version] = {}
        self._unwatched = []
        for inner, tag, version in git.index_rows(self._index):
            self.tracked[self._outer(inner)] = version
            if is_unwatched(tag):
                self._unwatched.append(inner)

    def _outer(self, inner: str) -> str:
        return from_folder(self._prefix, self.place + inner)

    def _inner(self, path: str) -> str:
        return from_top(self._prefix, path).removeprefix(self.place)

    def _paths(self, *words: str, index: Path | None = None) -> list[str]:
        listed = self.git.call(*words, "-z", index=index or self._index).stdout
        return [self._outer(name) for name in names(listed)]

    def holds(self, path: str) -> bool:
        return from_top(self._prefix, path).startswith(self.place)

    def tracks_file(self, path: str) -> bool:
        return path in self.tracked and mode_of(self.tracked[path]) != SUBMODULE

    def submodules(self) -> list[str]:
        """Return the place of each submodule that is checked out."""
        links = [self._inner(path) for path, version in self.tracked.items() if mode_of(version) == SUBMODULE]
        return [f"{self.place}{inner}/" for inner in links if (self.git.root / inner / ".git").exists()]

    def suspects(self) -> tuple[list[str], list[str]]:
        """Return the files whose timestamps are not those in the index, and those that are not tracked.

        Among the second, a name that ends in a slash is a repository of its own.
        """
        with ThreadPoolExecutor() as pool:
            touched = pool.submit(self._paths, "diff-files", "--name-only", "--ignore-submodules")
            untracked = pool.submit(self._paths, "ls-files", "--others", "--exclude-standard")
            return touched.result(), untracked.result()

    def ignored(self) -> list[str]:
        """Return what is ignored. A folder that is ignored as a whole stands for its files, and ends in a slash."""
        listed = self._paths("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        folders = [self._inner(path) for path in listed if path.endswith("/")]
        whole = self.git.ignored_among(folders)  # Git also lists a folder that merely holds nothing but ignored files.
        return [path for path in listed if not path.endswith("/") or self._inner(path) in whole]

    def unwatched(self) -> list[str]:
        """Return the files that are there, and that git has been told not to look at."""
        return [self._outer(inner) for inner in self._unwatched if os.path.lexists(self.git.root / inner)]

    def uncommitted(self) -> list[str]:
        """Return the tracked files that differ from HEAD, staged or not. Before the first commit, all of them do."""
        return self._differing_from(self.head, self._index)

    def uncommitted_now(self) -> set[str]:
        """Return the files that `git status` would list now. A repository inside this one is not a file."""
        index = self.git.copy_index("index now")
        untracked = self._paths("ls-files", "--others", "--exclude-standard", index=index)
        listed = {*self._differing_from(commit_of(self.git.root, "HEAD"), index), *untracked}
        return {path for path in listed if not os.path.lexists(f"{self.git.root}/{self._inner(path)}/.git")}

    def files_now(self) -> list[str]:
        """Return the files that git tracks or would add."""
        index = self.git.copy_index("index now")
        return self._paths("ls-files", "--cached", "--others", "--exclude-standard", index=index)

    def differing_now_from(self, commit: str) -> set[str]:
        """Return the tracked files that are not as this commit has them."""
        return set(self._differing_from(commit, self.git.copy_index("index now")))

    def _differing_from(self, commit: str, index: Path) -> list[str]:
        if not commit:
            return self._paths("ls-files", index=index)
        compare = ("diff", "--name-only", "--no-renames", "--ignore-submodules=dirty", commit)
        return self._paths(*compare, index=index) + self._paths(*compare, "--cached", index=index)

    def converted(self) -> list[str]:
        """Return the files whose bytes are not their blob's, as with line endings or LFS. Their sizes tell."""
        unwatched = set(map(self._outer, self._unwatched))
        files = [path for path in self.tracked if self.tracks_file(path) and path not in unwatched]
        request = batch_request(self.tracked[path] for path in files)
        blob_sizes = self.git.call("cat-file", "--batch-check=%(objectsize)", given=request).stdout
        converted = []
        for path, blob_size in zip(files, blob_sizes.splitlines(), strict=True):
            if _size_as_git_prints_it(f"{self.git.root}/{self._inner(path)}") != blob_size:
                converted.append(path)
        return converted

    def committed(self, path: str) -> tuple[str, bytes] | None:
        """Return a file's mode and bytes as git would check it out from the commit that HEAD was at."""
        return self._checked_out_from(self.head, path)

    def version_in(self, commit: str, path: str) -> Version:
        """Return git's own version of a file, before any filter."""
        return self._entries_of(commit).get(self._inner(path), "")

    def _checked_out_from(self, commit: str, path: str) -> tuple[str, bytes] | None:
        return self._checked_out(commit, self._entries_of(commit), path)

    def _checked_out(self, commit: str, entries: Entries, path: str) -> tuple[str, bytes] | None:
        inner = self._inner(path)
        mode = mode_of(entries.get(inner, ""))
        if mode in ("", SUBMODULE):
            return None
        return mode, self.git.call("cat-file", "--filters", f"{commit}:{inner}", index=self._index).stdout

    def _latest_stashes(self) -> list[Stash]:
        words = ("rev-list", "-g", "--parents", f"-{MOST_STASHES}", "refs/stash", "--")
        return [tuple(row.split()) for row in answer(self.git.root, *words, ok=(0, 128)).splitlines()]

    def note_new_stashes(self, *, are_users: bool) -> None:
        new = [stash for stash in self._latest_stashes() if stash not in self._seen_stashes]
        self._seen_stashes.update(new)
        if are_users:
            self._stashes = new + self._stashes

    def _files_in(self, stash: Stash) -> list[tuple[str, Entries]]:
        """Return each commit that holds files of the stash, and those of them that differ from where it was made."""
        if stash not in self._stashed_files:
            own, base, *others = stash
            committed = self.git.entries(base).items()
            commits = (own, *others[1:])  # A third parent has the untracked files.
            self._stashed_files[stash] = [(one, dict(self.git.entries(one).items() - committed)) for one in commits]
        return self._stashed_files[stash]

    def stashed(self, path: str) -> Iterator[tuple[tuple[str, bytes] | None, tuple[str, bytes]]]:
        """Yield the file without and with what the user has stashed of it."""
        for stash in self._stashes:
            for commit, entries in self._files_in(stash):
                if file := self._checked_out(commit, entries, path):
                    yield self._checked_out_from(stash[1], path), file

    def left_by_sparse_checkout(self) -> set[str]:
        """Return the files that are now missing on purpose."""
        if not self.git.is_on("core.sparsecheckout", default=False):
            return set()
        return {self._outer(inner) for inner, tag, _ in self.git.index_rows(self.git.real_index) if tag == "S"}

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        return set(map(self._outer, self.git.ignored_among(map(self._inner, paths))))


def _size_as_git_prints_it(path: str) -> bytes:
    try:
        return b"%d" % os.lstat(path).st_size
    except OSError:
        return b""
