"""Asks git whether a fleet's branch would merge into the user's. Nothing is written to the repository."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from fleet_tui.core.worktree import Outlook, Worktree
from fleet_tui.session.changes.git import commit_of, current_branch, git, names
from fleet_tui.session.changes.guarded import GuardedGit


def where_both_stand(worktree: Worktree, branch: str) -> tuple[str, str]:
    """Return the commit that the user's checkout is on, and the tip of the fleet's branch."""
    return commit_of(worktree.checkout, "HEAD"), commit_of(worktree.checkout, f"refs/heads/{branch}")


def outlook(worktree: Worktree, commit: str, tip: str, trusted: Collection[str] | None) -> Outlook:
    unknown = Outlook(current_branch(worktree.checkout) or "your checkout", commit, tip, None)
    if git(worktree.checkout, "merge-base", "--is-ancestor", tip, commit, ok=(0, 1)).returncode == 0:
        return unknown._replace(conflicts=(), is_merged=True)
    with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch:
        guarded = GuardedGit(Path(worktree.checkout), Path(scratch), trusted)
        words = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", commit, tip)
        merged = guarded.call(*words, ok=(0, 1, 128, 129))
    if not merged.stdout:  # The histories are unrelated, or git is older than 2.38.
        return unknown
    _tree, *conflicts = names(merged.stdout)
    return unknown._replace(conflicts=tuple(dict.fromkeys(conflicts)))
