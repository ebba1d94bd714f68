"""Decides whether a branch can be made, and what its new commits go on top of."""

import os
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from fleet_tui.core.branch import Branch
from fleet_tui.core.edits import SWITCH, from_folder
from fleet_tui.core.errors import BadInput
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.session.changes.git import answer, commit_of, current_branch, git, is_repository, names

MOST_NAME_BYTES = 250
"""A file name has 255 at most, and git adds `.lock` to a branch's."""


class Base(NamedTuple):
    commit: str
    """It is empty in a repository that has no commit yet."""
    name: str
    old_tip: str = ""
    """The branch stands here now, if it exists."""
    adds_to: Branch | None = None
    """The commit has this earlier work of the run already."""
    replaces: Branch | None = None
    is_checked_out: bool = False


def ensure_possible(cwd: str, name: str, *, switches: bool = False, is_ours: bool = False) -> None:
    """Raise BadInput unless commits can go on a branch of this name. It must be new, ours, or switched to."""
    if not is_repository(cwd):
        raise BadInput(f"{cwd} is not in a git repository, so no branch can be made.")
    if not _is_valid_name(cwd, name):
        raise BadInput(f"{one_line(name, 80)!r} is not a name that a branch can have.")
    is_current = current_branch(cwd) == name
    if is_current and not (switches or is_ours):
        raise BadInput(f"{name} is the current branch. Choose another name, or add to it with --switch.")
    branches = git(cwd, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads").stdout
    for branch in os.fsdecode(branches).splitlines():
        is_taken = branch == name and not (is_current or is_ours)
        if is_taken or branch.startswith(f"{name}/") or name.startswith(f"{branch}/"):
            raise BadInput(f"The branch {branch} exists already. Choose another name.")
    for identity in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        if git(cwd, "var", identity, ok=(0, 128)).returncode:
            raise BadInput("git does not know who you are. Set user.name and user.email with `git config`.")


def _is_valid_name(cwd: str, name: str) -> bool:
    if name.startswith("-") or name == "HEAD" or "\0" in name:
        return False
    if any(len(os.fsencode(part)) > MOST_NAME_BYTES for part in name.split("/")):
        return False
    return git(cwd, "check-ref-format", f"refs/heads/{name}", ok=(0, 1)).returncode == 0


def base_for(run: Run, name: str, *, switches: bool) -> Base:
    cwd = run.cwd
    earlier = run.branch
    is_ours = earlier is not None and earlier.name == name
    ensure_possible(cwd, name, switches=switches, is_ours=is_ours)
    is_checked_out = current_branch(cwd) == name
    if not is_checked_out and _is_in_a_worktree(cwd, name):
        raise BadInput(f"{name} is checked out in another worktree, so it was left as it is. Choose another name.")
    tip = commit_of(cwd, f"refs/heads/{name}")
    if not tip:
        head = run.history.head
        has_earlier_work = earlier is not None and _is_ancestor(cwd, earlier.tip, head)
        return Base(
            head, _name_of(cwd, head), adds_to=earlier if has_earlier_work else None, is_checked_out=is_checked_out
        )
    if earlier and is_ours and not is_checked_out and _should_be_made_anew(run, earlier, tip):
        return Base(earlier.start, earlier.base, tip, replaces=earlier)
    if earlier and is_ours and tip != earlier.tip and _is_ancestor(cwd, tip, earlier.tip):
        earlier = _rewound(run, earlier, tip)
    has_earlier_work = earlier is not None and (is_ours or _is_ancestor(cwd, earlier.tip, tip))
    return Base(tip, name, tip, adds_to=earlier if has_earlier_work else None, is_checked_out=is_checked_out)


def _rewound(run: Run, branch: Branch, tip: str) -> Branch:
    """Return the branch as the user has reset it. Work that they kept in the folder is uncommitted again."""
    history = run.history
    lost_commits = int(answer(run.cwd, "rev-list", "--count", f"{tip}..{branch.tip}"))
    listing = branch.listing[: max(len(branch.listing) - lost_commits, 0)]
    compare = ("diff-tree", "-r", "--name-only", "--no-renames", "-z", tip, branch.tip)
    edits = set(branch.edits)
    for path in names(git(run.cwd, *compare).stdout):
        same_file = history.by_path.get(from_folder(history.prefix, path), [])
        edits -= {edit.number for edit in takewhile(lambda edit: SWITCH not in edit.agents, reversed(same_file))}
    subjects = {"", *(commit.subject for commit in listing)}
    findings = tuple(finding for finding in branch.findings if finding.commit in subjects)
    return replace(branch, tip=tip, commits=len(listing), listing=listing, findings=findings, edits=frozenset(edits))


def _should_be_made_anew(run: Run, branch: Branch, tip: str) -> bool:
    """What was taken back is left out of the branch's history, unless somebody may have built on that history."""
    history = run.history
    if tip != branch.tip or not branch.is_all_ours:
        return False
    if all(history.stands(history.edits[number]) for number in branch.edits if number in history.edits):
        return False
    commits = git(run.cwd, "rev-list", tip, *([f"^{branch.start}"] if branch.start else [])).stdout.decode().split()
    holders = answer(run.cwd, "for-each-ref", "--format=%(refname)", "--contains", commits[-1])
    return holders == f"refs/heads/{branch.name}" and not _is_ancestor(run.cwd, commits[-1], "HEAD")


def _is_ancestor(cwd: str, older: str, newer: str) -> bool:
    return git(cwd, "merge-base", "--is-ancestor", older, newer, ok=(0, 1, 128)).returncode == 0


def _is_in_a_worktree(cwd: str, name: str) -> bool:
    listed = git(cwd, "worktree", "list", "--porcelain").stdout.replace(b"\n", b"\0")
    return f"branch refs/heads/{name}" in names(listed)


def _name_of(cwd: str, commit: str) -> str:
    if commit and commit != commit_of(cwd, "HEAD"):
        return commit[:7]
    return current_branch(cwd) or commit[:7]
