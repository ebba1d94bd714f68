"""Tells what git did for a switch of branch from what else the same command did, as in `git stash && git pull`."""

from collections.abc import Callable, Mapping

from fleet_tui.core.edits import SUBMODULE, Version, mode_of
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.head import Switch
from fleet_tui.session.changes.merging import Blobs, merged
from fleet_tui.session.changes.repository import Repository


def taken_apart(
    found: list[Found],
    switched: Mapping[str, Switch],
    repository: Repository,
    stored_from: Callable[[Repository, dict[str, Version]], dict[str, Version]],
    blobs: Blobs,
) -> list[Found]:
    """Make separate changes of what came before a switch, the switch, and what followed it.

    `stored_from` keeps versions of git's. Versions that have to be worked out are put among the `blobs`.
    """
    new_commits = {switch.new for switch in switched.values()}
    differing = {commit: repository.differing_now_from(commit) for commit in new_commits}
    old_in_git = {}
    new_in_git = {}
    for one in found:
        if switch := switched.get(one.path):
            old = repository.version_in(switch.old, one.path)
            new = repository.version_in(switch.new, one.path)
            has_work_now = one.path in differing[switch.new]
            has_lost_work = one.after == new and one.before != old
            if (has_work_now or has_lost_work) and SUBMODULE not in (mode_of(old), mode_of(new)):
                old_in_git[one.path] = old
                new_in_git[one.path] = new
    olds = stored_from(repository, {path: version for path, version in old_in_git.items() if version})
    news = stored_from(repository, {path: version for path, version in new_in_git.items() if version})
    steps = []
    for one in found:
        if one.path in new_in_git:
            start, end = _ends_of_the_switch(one, olds.get(one.path, ""), news.get(one.path, ""), blobs)
            steps.append(one._replace(after=start, by_switch=False))
            steps.append(one._replace(before=start, after=end))
            steps.append(one._replace(before=end, by_switch=False))
        else:
            steps.append(one)
    return [step for step in steps if step.before != step.after]


def _ends_of_the_switch(change: Found, old: Version, new: Version, blobs: Blobs) -> tuple[Version, Version]:
    """Return the file just before git switched it, and just after. The two commits have it as `old` and `new`."""
    if change.before == old:
        return old, new
    with_its_work = merged(blobs, change.before, old, new)
    has_kept_its_work = merged(blobs, change.after, old, change.before) == change.after
    if with_its_work is not None and (has_kept_its_work or change.after == with_its_work):
        return change.before, with_its_work
    has_lost_its_work = change.after == new or merged(blobs, change.after, change.before, old) == change.after
    if has_lost_its_work:
        return old, new
    return change.before, change.after  # Nothing is counted as an agent's that may be the user's.
