"""Tells what git did for a switch of branch from what the same command went on to do, as in `git pull && make`."""

from collections.abc import Callable, Mapping

from fleet_tui.core.edits import SUBMODULE, Version, mode_of
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.head import Switch
from fleet_tui.session.changes.repository import Repository


def taken_apart(
    found: list[Found],
    switched: Mapping[str, Switch],
    repository: Repository,
    stored_from: Callable[[Repository, dict[str, Version]], dict[str, Version]],
) -> list[Found]:
    """Make two changes of each file that was switched and then edited. `stored_from` keeps versions of git's.

    A file that was not as the old commit has it stays one change, since it may carry work of the user's along.
    """
    new_commits = {switch.new for switch in switched.values()}
    differing = {commit: repository.differing_now_from(commit) for commit in new_commits}
    in_git = {}
    for one in found:
        switch = switched.get(one.path)
        if switch and one.path in differing[switch.new] and one.before == repository.version_in(switch.old, one.path):
            in_git[one.path] = repository.version_in(switch.new, one.path)
    files = {path: version for path, version in in_git.items() if mode_of(version) not in ("", SUBMODULE)}
    switched_to = stored_from(repository, files)
    steps = []
    for one in found:
        if one.path in in_git:
            between = switched_to.get(one.path, "")
            steps += [one._replace(after=between), one._replace(before=between, by_switch=False)]
        else:
            steps.append(one)
    return [step for step in steps if step.before != step.after]
