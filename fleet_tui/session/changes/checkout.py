"""The working folder and the repository around it: how they began, and what has changed since the last look."""

import hashlib
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.edits import EXECUTABLE, LARGE, REGULAR, Version, blob_of, from_folder, is_kept, mode_of
from fleet_tui.session.changes import allowance, copies, reading, switches
from fleet_tui.session.changes.allowance import Allowance
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.git import answer, is_repository
from fleet_tui.session.changes.guarded import GuardedGit
from fleet_tui.session.changes.head import HeadWatch, Move, Switch
from fleet_tui.session.changes.ignored import MOST_WATCHED_BYTES, Ignored
from fleet_tui.session.changes.reading import Keeping, Known, Reader
from fleet_tui.session.changes.repository import Repository
from fleet_tui.session.changes.store import Store, size_on_disk
from fleet_tui.session.changes.unseen import IndexWatch, Pauses

NESTED = "it is a git repository of its own"


class Look(NamedTuple):
    found: list[Found]
    exposed: list[str]
    """Git ignored these files of the user's at the start, and no longer does."""
    move: Move | None
    by_users_git: set[str]
    """A git command of the user's has left these files uncommitted, whether or not it changed them."""


class Survey(NamedTuple):
    """What git says may have changed, anywhere. It takes most of the time of a look at everything."""

    began_at_ns: int
    suspects: list[tuple[list[str], list[str]]]
    """It has the touched files and the untracked ones of each repository."""


class _Reread(NamedTuple):
    paths: list[str]
    """These files had to be read again."""
    earlier: dict[str, Known]
    """All files were known to be so before that."""


class Checkout:
    def __init__(self, cwd: str, store: Store, scratch: Path, trusted: Collection[str] | None = None) -> None:
        self.folder = Path(cwd)
        self.prefix = ""
        """The path from the repository's top to the working folder."""
        self.dirty: set[str] = set()
        """The files in which the user had uncommitted work at the start."""
        self.ignored = Ignored()
        self.private = Store(scratch / "private", lender=store)
        """It has the user's own files. One goes on to the session's store only when an edit names it."""
        self._store = store
        self._for_the_record = Allowance(allowance.MOST_RECORDED, size_on_disk(store.objects))
        self._for_untracked = Allowance(allowance.MOST_UNTRACKED)
        self._for_uncommitted = Allowance(allowance.MOST_UNCOMMITTED)
        self._repositories: list[Repository] = []
        self._reader = Reader(self.folder, self._fixed_mode)
        self._private_versions: set[Version] = set()
        self._last_contents: dict[str, Known] = {}
        """It has the files that are gone, as they last were."""
        self._nested: set[str] = set()
        self._head: HeadWatch | None = None
        self._pauses = Pauses()
        self._ignored_by_tools: set[str] = set()
        """Git ignored these files when agents wrote them with a file tool."""
        self._trusts_modes = True
        if is_repository(cwd):
            self.prefix = answer(cwd, "rev-parse", "--show-prefix")
            self._open_repositories(Path(answer(cwd, "rev-parse", "--show-toplevel")), scratch, trusted)
            self._head = HeadWatch(self.git)
            self._trusts_modes = self.git.is_on("core.filemode", default=True)
        for repository in self._repositories:
            self._take_stock(repository)
        self._unkept = {path for path, known in self._reader.known.items() if not is_kept(known.version)}
        self._read_privately(self.ignored.worth_watching(), most_bytes=MOST_WATCHED_BYTES)
        self._index = IndexWatch(self._repositories[0], self.dirty) if self.sees_all else None

    def _open_repositories(self, top: Path, scratch: Path, trusted: Collection[str] | None) -> None:
        """Open the folder's own repository, and after it each submodule that is checked out."""
        places = [""]
        for number, place in enumerate(places):
            guarded = GuardedGit(top / place, scratch / f"git-{number}", trusted)
            repository = Repository(guarded, place, self.prefix)
            self._repositories.append(repository)
            places += repository.submodules()

    def _take_stock(self, repository: Repository) -> None:
        touched, untracked = repository.suspects()
        unwatched = repository.unwatched()
        self._read_privately([*touched, *unwatched], self._for_uncommitted)
        self._read_privately(repository.converted(), self._for_uncommitted)
        self._read_privately(sorted(untracked, key=self._size_of), self._for_untracked)
        self.dirty.update(repository.uncommitted(), untracked)
        self.dirty.update(path for path in unwatched if self.version_of(path) != repository.tracked[path])
        self.ignored.add(self.folder, repository.ignored())

    def _size_of(self, path: str) -> int:
        try:
            return os.lstat(f"{self.folder}/{path}").st_size
        except OSError:
            return 0

    def _read_privately(
        self, paths: Iterable[str], within: Allowance | None = None, most_bytes: int | None = None
    ) -> list[str]:
        reread = self._reader.read(paths, Keeping(self.private, within, most_bytes))
        self._private_versions.update(filter(is_kept, map(self.version_of, reread)))
        return reread

    def _fixed_mode(self, path: str) -> str | None:
        if self._trusts_modes:
            return None
        is_executable = any(mode_of(one.tracked.get(path, "")) == EXECUTABLE for one in self._repositories)
        return EXECUTABLE if is_executable else REGULAR

    # What it knows

    @property
    def sees_all(self) -> bool:
        """Whether it can find a change to any file. Without a repository it sees only those named to `covers`."""
        return bool(self._repositories)

    @property
    def git(self) -> GuardedGit:
        return self._repositories[0].git

    @property
    def top(self) -> Path:
        return self.git.root if self.sees_all else self.folder

    @property
    def head(self) -> str:
        """Return the commit that HEAD was at when the checkout was opened."""
        return self._repositories[0].head if self.sees_all else ""

    @property
    def unrecordable(self) -> dict[str, str]:
        """Return the paths whose contents cannot be recorded, and why. What the user had there is not among them."""
        found = dict.fromkeys(self._nested, NESTED) | self._reader.unreadable
        return {path: why for path, why in found.items() if path not in self.dirty and path not in self.ignored}

    def version_of(self, path: str) -> Version:
        known = self._reader.known.get(path)
        return known.version if known else ""

    def permissions_of(self, path: str) -> int:
        known = self._reader.known.get(path)
        return known.permissions if known else 0

    def is_as_known(self, path: str) -> bool:
        """Tell whether a look at this file would surely find nothing."""
        for repository in self._repositories:
            if path in repository.tracked and path not in self._reader.known:
                return self._reader.has_version(path, repository.tracked[path])
        return self._reader.is_as_known(path)

    def telling_versions(self, paths: Iterable[str]) -> list[Version]:
        """Return those versions of these files that another file would have only as a copy."""
        files = [self._reader.known[path] for path in paths if self.version_of(path)]
        return [file.version for file in files if copies.is_telling(file, is_gone=False)]

    def digest(self) -> str:
        """Sum up the contents of all files as of the last look. Committing or staging them does not change that."""
        versions = {}
        for repository in self._repositories:
            for path in repository.files_now():
                is_known = path in self._reader.known
                versions[path] = self.version_of(path) if is_known else repository.tracked.get(path, "")
        files = sorted((path, version) for path, version in versions.items() if version)
        return hashlib.sha256(ascii(files).encode()).hexdigest()

    def is_behind_a_link(self, path: str) -> bool:
        return self._reader.is_behind_a_link(path)

    def _repository_of(self, path: str) -> Repository | None:
        return next((repository for repository in reversed(self._repositories) if repository.holds(path)), None)

    @property
    def submodules(self) -> dict[str, GuardedGit]:
        """Return the submodules that are checked out, under their paths from the top."""
        return {repository.place.rstrip("/"): repository.git for repository in self._repositories[1:]}

    def is_in_a_submodule(self, path: str) -> bool:
        return any(repository.holds(path) for repository in self._repositories[1:])

    def covers(self, path: str) -> bool:
        """Get ready for a change to this file. Return False if it is out of the record's sight."""
        if known := self._reader.known.get(path):
            self._keep_after_all(path, known)
            return True
        repository = self._repository_of(path)
        if repository is None:
            self._read_privately([path])
            return True
        if path in repository.tracked:
            return True
        if path in self.ignored:
            return False
        self._ignored_by_tools |= repository.ignored_among([path])
        return path not in self._ignored_by_tools

    def _keep_after_all(self, path: str, known: Known) -> None:
        """Read a file of the user's that there was no room for at the start, unless it has changed since."""
        if is_kept(known.version) or path not in self._unkept:
            return
        self._unkept.remove(path)
        del self._reader.known[path]
        self._read_privately([path])
        if self._reader.known.get(path, Known("")).identity != known.identity:
            self._reader.known[path] = known

    def assume(self, path: str, version: Version) -> None:
        """Take the file to be as an earlier start last recorded it."""
        self._reader.known[path] = Known(version)
        self.dirty.discard(path)

    def assume_clean(self, path: str) -> None:
        """Take the file to be as git has it, so that the next look finds how it differs."""
        self._reader.known.pop(path, None)
        self.dirty.discard(path)

    def committed(self, paths: Iterable[str]) -> dict[str, Version]:
        """Return these files without the user's uncommitted work."""
        versions = {}
        files = {}
        for path in paths:
            repository = self._repository_of(path)
            versions[path] = ""
            if file := repository and repository.committed(path):
                files[path] = file
        return versions | self._stored(files)

    def stashed(self, path: str) -> list[tuple[Version, Version]]:
        """Return the file's versions without and with the work in each stash of the user's."""
        repository = self._repository_of(path)
        pairs = []
        for without, file in repository.stashed(path) if repository else ():
            before = self._stored({path: without})[path] if without else ""
            pairs.append((before, self._stored({path: file})[path]))
        return pairs

    def _stored(self, files: dict[str, tuple[str, bytes]]) -> dict[str, Version]:
        """Store files that are given by mode and content, and return their versions."""
        large = {path: f"{LARGE}:{len(data)}" for path, (_, data) in files.items() if len(data) > reading.MOST_BYTES}
        small = {path: file for path, file in files.items() if path not in large}
        blobs = self._store.put([content for _, content in small.values()])
        return large | {path: f"{mode}:{blob}" for (path, (mode, _)), blob in zip(small.items(), blobs, strict=True)}

    def _stored_from(self, repository: Repository, files: dict[str, Version]) -> dict[str, Version]:
        """Copy these versions of git's into the store, and return them as the record names them."""
        if not files:
            return {}
        contents = zip(files, repository.git.get(list(files.values())), strict=True)
        return self._stored({path: (mode_of(files[path]), content) for path, content in contents})

    def adopt(self, version: Version) -> None:
        """Note a version that was worked out in the private store, so that it is kept if an edit names it."""
        if is_kept(version):
            self._private_versions.add(version)

    def keep(self, versions: Iterable[Version]) -> None:
        """Make sure that the session's store has these."""
        private = list(self._private_versions.intersection(versions) - {""})
        if private:
            self._store.put(self.private.get(private))
            self._private_versions.difference_update(private)

    # Looking

    def survey(self) -> Survey:
        """Ask git about every file. This changes nothing that is known, so a look at single files may run beside it."""
        began_at_ns = time.time_ns()
        for repository in self._repositories:
            repository.git.refresh()
        return Survey(began_at_ns, [repository.suspects() for repository in self._repositories])

    def look(
        self,
        where: Survey | list[str],
        is_precious: Callable[[str], bool] | None = None,
        *,
        after_commands: bool = True,
    ) -> Look:
        """Return what has changed since the last look, among these paths or in the whole of a survey.

        `is_precious` says of a file whether copies of it must be noticed. `after_commands` says whether an agent's
        command has run since the last look at everything.
        """
        if not isinstance(where, Survey):
            return Look(self._found(self._read_again(set(where)), {}, is_precious), [], None, set())
        exposed: list[str] = []
        self._pauses.look(where.began_at_ns, after_commands=after_commands)
        reread = self._read_again(self._all_candidates(where, exposed, after_commands=after_commands))
        move = self._head.look() if self._head else None
        switched = {from_folder(self.prefix, path): switch for path, switch in (move.switched if move else {}).items()}
        if switched:  # The switch may have come after the survey.
            late = self._read_again(set(switched))
            reread = _Reread(list({*reread.paths, *late.paths}), late.earlier | reread.earlier)
        found = self._found(reread, switched, is_precious)
        by_git = set()
        if self._index:
            by_git = self._index.look(head_has_moved=move is not None, after_commands=after_commands)
        if after_commands:
            by_git = set(filter(self._was_made_unseen_by_the_user, by_git))
        return Look(found, exposed, move, by_git)

    def _read_again(self, candidates: set[str]) -> _Reread:
        earlier = dict(self._reader.known)
        hidden = candidates & self.ignored.files
        paths = self._reader.read(candidates - hidden, Keeping(self._store, self._for_the_record, compares=True))
        paths += self._read_privately(hidden, most_bytes=MOST_WATCHED_BYTES)
        self._unkept.difference_update(paths)
        paths = self._without_sparse_removals(paths, earlier)
        earlier |= self._as_indexed([path for path in paths if path not in earlier])
        return _Reread(paths, earlier)

    def _found(
        self, reread: _Reread, switched: Mapping[str, Switch], is_precious: Callable[[str], bool] | None
    ) -> list[Found]:
        found = []
        for path in sorted(reread.paths):
            before = reread.earlier[path]
            if self._is_unchanged(path, before):
                self._reader.known[path] = self._still(path, before)
            else:
                is_ignored = path in self.ignored.files
                after = self.version_of(path)
                found.append(Found(path, before.version, after, before.permissions, None, is_ignored, path in switched))
                if not after:
                    self._last_contents[path] = before
        if switched:
            found = switches.taken_apart(found, switched, self._repositories[0], self._stored_from, self.private)
            for step in found:
                if step.by_switch and step.after != self.version_of(step.path):
                    self.adopt(step.after)
        if found and is_precious:
            return self._with_origins(found, reread.earlier, is_precious)
        return found

    def _was_made_unseen_by_the_user(self, path: str) -> bool:
        """Tell whether no look has found this file yet, and it was last written while no agent could have done it."""
        if path in self._reader.known or path in self._ignored_by_tools:
            return False
        return self._pauses.had_the_last_write_to(self.folder / path)

    def _still(self, path: str, before: Known) -> Known:
        """A file that was only touched stays kept, though there is no room for more."""
        now = self._reader.known[path]
        return now if is_kept(now.version) else now._replace(version=before.version)

    def _is_unchanged(self, path: str, before: Known) -> bool:
        """A file that comes into view may be read now, though its content was not kept before."""
        now = self._reader.known[path]
        if is_kept(now.version) and is_kept(before.version):
            return now.version == before.version
        if blob_of(now.version) == blob_of(before.version):
            return True
        return not is_kept(before.version) and now.identity is not None and now.identity == before.identity

    def _all_candidates(self, survey: Survey, exposed: list[str], *, after_commands: bool) -> set[str]:
        paths = set(self._reader.known)
        self._nested = set()
        for repository, (touched, untracked) in zip(self._repositories, survey.suspects, strict=True):
            self._nested.update(path for path in untracked if path.endswith("/"))
            users = [path for path in untracked if path in self.ignored]
            if after_commands and any(path.endswith(".gitignore") for path in (*touched, *untracked)):
                users += filter(self._was_made_unseen_by_the_user, set(untracked) - self._nested - set(users))
            exposed += self._expose(users, repository)
            paths.update(touched, untracked)
        return paths - self._nested

    def _expose(self, paths: list[str], repository: Repository) -> list[str]:
        """Take these for the user's uncommitted work from now on. Return those that were not taken so before."""
        paths = [path for path in paths if path not in self.dirty or path in self.ignored.files]
        if not paths:
            return []
        self.ignored.files.difference_update(paths)
        self.dirty.update(paths)
        self._read_privately([path for path in paths if path not in self._reader.known], self._for_untracked)
        folders = {folder for path in paths if (folder := self.ignored.folder_of(path))}
        self.ignored.folders -= folders - repository.ignored_among(folders)
        return paths

    def _without_sparse_removals(self, reread: list[str], earlier: dict[str, Known]) -> list[str]:
        """A file that git takes out of a sparse checkout has not changed."""
        gone = {path for path in reread if not self.version_of(path)}
        if not gone:
            return reread
        left = gone & {path for repository in self._repositories for path in repository.left_by_sparse_checkout()}
        for path in left:
            self._reader.known.pop(path)
            if path in earlier:
                self._reader.known[path] = earlier[path]
        return [path for path in reread if path not in left]

    def _as_indexed(self, paths: list[str]) -> dict[str, Known]:
        """Return the versions that the index has of these files, and copy their contents into the store."""
        versions = dict.fromkeys(paths, "")
        for repository in self._repositories:
            indexed = {path: repository.tracked[path] for path in paths if repository.tracks_file(path)}
            versions |= self._stored_from(repository, indexed)
        return {path: Known(version) for path, version in versions.items()}

    def _with_origins(
        self, found: list[Found], earlier: dict[str, Known], is_precious: Callable[[str], bool]
    ) -> list[Found]:
        """Say of each file that is a moved or copied precious one where it came from. Those files come first."""
        just_deleted = {one.path for one in found if not one.after}
        sources = {}
        for path, known in earlier.items():
            if path in self.dirty or path in self.ignored.files or path in just_deleted or is_precious(path):
                last = known if known.version else self._last_contents.get(path, known)
                if last.version and copies.is_telling(last, is_gone=not self.version_of(path)):
                    sources[path] = last
        return copies.with_origins(found, sources, self._reader.known, self.private)
