"""Removes a worktree, unless it holds work that is in no commit."""

import contextlib
import filecmp
import tempfile
from collections.abc import Collection
from pathlib import Path

from fleet_tui.core.text import listing
from fleet_tui.core.worktree import Worktree
from fleet_tui.session.changes.git import answer, commit_of, git, is_repository, names
from fleet_tui.session.changes.guarded import GuardedGit, is_unwatched
from fleet_tui.session.changes.ignored import looks_generated
from fleet_tui.session.worktrees.making import included


def loose_files(worktree: Worktree, trusted: Collection[str] | None) -> list[str]:
    """Return the files that differ from the worktree's last commit. No filter runs that an agent has planted."""
    top = Path(worktree.path)
    with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch:
        guarded = GuardedGit(top, Path(scratch), trusted)
        index = guarded.copy_index("index")
        rows = guarded.index_rows(index)
        guarded.set_entries(
            index, {path: one for path, tag, one in rows if is_unwatched(tag) and (top / path).exists()}
        )
        compare = ("diff", "--name-only", "--no-renames", "--ignore-submodules=dirty", commit_of(top, "HEAD"))
        found = []
        for words in (compare, (*compare, "--cached"), ("ls-files", "--others", "--exclude-standard")):
            found += names(guarded.call(*words, "-z", index=index).stdout)
    return sorted(set(found))


def _is_in_the_checkout_too(worktree: Worktree, path: str) -> bool:
    with contextlib.suppress(OSError):
        return filecmp.cmp(Path(worktree.path, path), Path(worktree.checkout, path), shallow=False)
    return False


def _ignored_work(worktree: Worktree, written: Collection[str]) -> list[str]:
    """Return what git ignores and no setup makes again: files that were written or edited, and repositories."""
    ignored = names(git(worktree.path, "ls-files", "--others", "--ignored", "--exclude-standard", "-z").stdout)
    repositories = [path for path in ignored if path.endswith("/") and not looks_generated(path)]
    return [*repositories, *(path for path in ignored if path in written), *_edited_copies(worktree, ignored)]


def _edited_copies(worktree: Worktree, ignored: list[str]) -> list[str]:
    """A file that `.worktreeinclude` brought in keeps its time, so it is older than the worktree until it is edited."""
    made_at = Path(worktree.path, ".git").stat().st_mtime_ns
    copies = set(included(worktree.checkout)).intersection(ignored)
    return sorted(path for path in copies if Path(worktree.path, path).lstat().st_mtime_ns > made_at)


def why_it_is_kept(worktree: Worktree, trusted: Collection[str] | None, written: Collection[str]) -> str:
    """`written` has the files that agents wrote with a file tool, as paths from the top."""
    top = Path(worktree.path)
    if not ((top / ".git").is_file() and is_repository(worktree.path)):
        return "git no longer knows it as a worktree"
    git_folder = top / answer(top, "rev-parse", "--git-dir")
    if (git_folder / "locked").exists():
        return "it is locked"
    loose = loose_files(worktree, trusted)
    if work := [path for path in loose if not (path in worktree.copied and _is_in_the_checkout_too(worktree, path))]:
        return f"it holds work that is in no commit: {listing(work, 8)}"
    if work := [path for path in _ignored_work(worktree, written) if not _is_in_the_checkout_too(worktree, path)]:
        return f"it holds work that git ignores: {listing(work, 8)}"
    if not answer(top, "for-each-ref", "--count=1", "--contains=HEAD", "refs/heads", "refs/remotes", "refs/tags"):
        return "it has commits that are on no branch"
    if (git_folder / "modules").exists():
        return "its submodules may hold work of their own"
    return ""


def remove(worktree: Worktree) -> None:
    """Its ignored files go with it, and its branch stays."""
    common_folder = Path(worktree.path, answer(worktree.path, "rev-parse", "--git-common-dir"))
    git(common_folder, "worktree", "remove", "--force", worktree.path)
    for folder in Path(worktree.path).parents[: len(Path(worktree.name).parts)]:
        with contextlib.suppress(OSError):  # It is removed only if it is empty.
            folder.rmdir()
