"""Tells what git did for a switch of branch from what the same command went on to do, as in `git pull && make`."""

from collections.abc import Callable, Mapping

from fleet_tui.core.edits import Version
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.head import Switch
from fleet_tui.session.changes.repository import Repository


def taken_apart(
    found: list[Found],
    switched: Mapping[str, Switch],
    repository: Repository,
    version_in: Callable[[str, str], Version],
) -> list[Found]:
    """Make two changes of each file that was switched and then edited. `version_in` takes a commit and a path.

    A file that had uncommitted work stays one change, since that work may be all that differs from the new commit.
    """
    new_commits = {switch.new for switch in switched.values()}
    differing = {commit: repository.differing_now_from(commit) for commit in new_commits}
    steps = []
    for one in found:
        switch = switched.get(one.path)
        if switch and one.path in differing[switch.new] and one.before == version_in(switch.old, one.path):
            between = version_in(switch.new, one.path)
            steps += [one._replace(after=between), one._replace(before=between, by_switch=False)]
        else:
            steps.append(one)
    return [step for step in steps if step.before != step.after]
