"""Writes commits, and moves the branch and the checkout to them. No working file is ever touched."""

from collections.abc import Iterable

from fleet_tui.core.edits import from_folder
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import listing
from fleet_tui.session.branch.selection import Selection
from fleet_tui.session.branch.trees import Snapshot, differing
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.changes.git import commit_of, current_branch, git, line
from fleet_tui.session.changes.guarded import Entries, GuardedGit
from fleet_tui.session.changes.merging import merged
from fleet_tui.session.changes.store import leaving_no_half_packs

_UNFINISHED_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def write_commits(guarded: GuardedGit, parent: str, commits: Iterable[tuple[str, str]], *, signs: bool) -> str:
    """Write a commit for each tree and message, and return the id of the last."""
    for tree, message in commits:
        words = ["commit-tree", tree]
        if parent:
            words += ["-p", parent]
        if signs:
            words.append("-S")
        parent = line(guarded.call(*words, given=f"{message.strip()}\n".encode(errors="replace")).stdout)
    return parent


def publish(guarded: GuardedGit, name: str, tip: str, base: str, old_tip: str) -> None:
    """Give the repository only the objects that the commits need. Then move the branch, unless it has moved."""
    wanted = f"{tip}\n^{base}\n" if base else f"{tip}\n"
    pack = guarded.call("pack-objects", "--revs", "--local", "--window=0", "--stdout", "-q", given=wanted.encode())
    with leaving_no_half_packs(guarded.common_folder / "objects"):
        git(guarded.root, "index-pack", "--stdin", given=pack.stdout)
    git(guarded.root, "update-ref", "-m", "fleet-tui", f"refs/heads/{name}", tip, old_tip)


def index_for_switching(checkout: Checkout, tree: str, selection: Selection, folder: Snapshot) -> Entries:
    """Return the entries that the user's index needs on the branch. Raise a Failure if it cannot go there."""
    guarded = checkout.git
    prefix = checkout.prefix
    if any((guarded.git_folder / name).exists() for name in _UNFINISHED_OPERATIONS):
        raise Failure("a merge or a rebase is under way")
    if (guarded.git_folder / "index.lock").exists():
        raise Failure("another git command holds the index")
    apart = [from_folder(prefix, path) for path in sorted(selection.elsewhere)]
    apart += [one.path for one in selection.left_out if one.reason == "switch"]
    if apart:
        raise Failure(f"the working folder rests on other commits than the branch, in {listing(apart)}")
    head = guarded.entries(commit_of(guarded.root, "HEAD"))
    branch = guarded.entries(tree)
    staged = {path: version for path, _, version in guarded.index_rows(guarded.real_index)}
    entries = {}
    for path in differing(staged, branch):
        before = head.get(path, "")
        now = staged.get(path, "")
        after = branch.get(path, "")
        in_folder = folder.entries.get(path, "")
        is_all_agents_work = path not in selection.users and after == in_folder
        if now == before or (is_all_agents_work and (not now or checkout.private.has(now))):
            entries[path] = after
        elif now != in_folder and after != before:
            with_staged_work = merged(guarded, after, before, now)
            if with_staged_work is None:
                raise Failure(f"what you have staged in {from_folder(prefix, path)} conflicts with the branch")
            if with_staged_work:
                git(
                    guarded.root,
                    "hash-object",
                    "-w",
                    "--no-filters",
                    "--stdin",
                    given=guarded.get([with_staged_work])[0],
                )
            entries[path] = with_staged_work
    return entries


def switch(guarded: GuardedGit, name: str, entries: Entries) -> None:
    guarded.set_entries(guarded.real_index, entries)
    old_name = current_branch(guarded.root)
    if old_name != name:
        reason = f"checkout: moving from {old_name or commit_of(guarded.root, 'HEAD')} to {name}"
        git(guarded.root, "symbolic-ref", "-m", reason, "HEAD", f"refs/heads/{name}")
    guarded.call("update-index", "-q", "--ignore-submodules", "--refresh", index=guarded.real_index, ok=(0, 1))
