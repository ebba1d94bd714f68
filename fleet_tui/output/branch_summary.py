"""Says what has become of a run's branch, and which commands take it further."""

import shlex
from typing import NamedTuple

from fleet_tui.core.branch import how_it_was_checked
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line, plural


class Offer(NamedTuple):
    purpose: str
    commands: tuple[str, ...]


def about_the_branch(run: Run) -> list[str]:
    """Say what was committed, and how it was checked."""
    branch = run.branch
    if branch is None:
        return _about_uncommitted_work(run)
    lines = [f"The branch {branch.name} has {plural(branch.commits, 'commit')}."]
    if branch.listing:
        lines[0] += f" {how_it_was_checked(branch.findings)}"
    if run.worktree:
        lines.append(f"Its worktree is {run.worktree.path}.")
    elif branch.is_checked_out:
        lines.append("Your checkout is on it.")
    if run.outlook:
        lines.append(run.outlook.sentence)
    if not run.branch_is_current:
        lines.append("It is out of date: work was done or taken back since it was made. Make it again.")
    lines += dict.fromkeys(finding.why for finding in branch.findings if finding.verdict in ("failed", "unknown"))
    return [*lines, *branch.remarks]


def _about_uncommitted_work(run: Run) -> list[str]:
    if run.worktree is None or facts(run).running or not run.history.totals:
        return []
    return [f"Nothing is committed yet. The work lies in the worktree {run.worktree.path}. Resume to commit it."]


def offers(run: Run) -> list[Offer]:
    """Return the commands that merge or publish the branch. fleet-tui never runs those."""
    branch = run.branch
    if branch is None or branch.verdict == "failed":
        return []
    if run.is_thrown_away:
        return [Offer("After a real run, the commands that push it and open a pull request stand here.", ())]
    name = shlex.quote(branch.name)
    title = shlex.quote(one_line(run.goals[0].heading, 72) or branch.name)
    report = f"fleet-tui report {shlex.quote(run.id[:8])} --format pr"
    commands = (f"git push -u origin {name}", f"{report} | gh pr create --head {name} --title {title} --body-file -")
    pushing = Offer("To push it and open a pull request:", commands)
    if run.worktree is None:
        return [pushing]
    if run.outlook and run.outlook.is_merged:
        return [Offer("To remove its worktree:", ("fleet-tui clean",))]
    return [Offer("To merge it, in your checkout:", (f"git merge {name}",)), pushing]


def branch_lines(run: Run) -> list[str]:
    lines = about_the_branch(run)
    for offer in offers(run):
        lines += [offer.purpose, *offer.commands]
    return lines
