"""Writes the text of a pull request. It describes the branch, and not the run that led to it."""

import re

from fleet_tui.core.branch import Branch, BranchCommit, Finding, how_it_was_checked
from fleet_tui.core.errors import BadInput
from fleet_tui.core.facts import facts
from fleet_tui.core.records import Goal
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.output import summary
from fleet_tui.output.markup import as_code, without_mentions

NO_BRANCH = "This session has made no branch. Resume it, and press B or give --commit."
LONGEST_APPROACH = 1500
LONGEST_BODY = 400
MOST_ITEMS = 100
"""GitHub refuses a text of more than 65,536 characters, so each list is cut at this many."""
_TRAILER = re.compile(r"^(?:Todo|Change-Id|[\w-]+-by): .*$", re.MULTILINE | re.IGNORECASE)
_PROSE = re.compile(r"^(?![#|>`~]|[-*+] |\d+[.)] )\S")
_VERDICTS = {"passed": "passed", "failed": "failed", "unknown": "could not be run", "": "was skipped"}
_SAID_ELSEWHERE = ("branch_failed", "not_recorded")
_ONLY_OF_THE_RUN = ("file_collision", "head_moved")


def as_pull_request(run: Run) -> str:
    branch = run.branch
    if branch is None:
        raise BadInput(NO_BRANCH)
    goals = [goal for goal in run.goals if goal.began_at <= branch.at]
    sections = {
        "Goal": "\n\n".join(without_mentions(goal.text) for goal in goals if goal.text),
        "Approach": "\n\n".join(filter(None, map(_approach, goals))),
        "Commits": _list([_commit(commit) for commit in branch.listing]),
        "How it was checked": _checks(branch),
        "Still open": _list([without_mentions(sentence) for sentence in _open_points(run, branch)]),
    }
    written = [f"## {heading}\n\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join([*written, "Made by a fleet of GitHub Copilot agents."])


def _list(items: list[str]) -> str:
    lines = [f"- {item}" for item in items[:MOST_ITEMS]]
    if len(items) > MOST_ITEMS:
        lines.append(f"- and {len(items) - MOST_ITEMS} more")
    return "\n".join(lines)


def _approach(goal: Goal) -> str:
    """Return the planner's summary of its plan, or else the plan's first paragraph of prose."""
    text = goal.summary.strip()
    if not text or text == goal.plan_text.strip():
        paragraphs = re.split(r"\n\s*\n|^#.*\n", goal.plan_text, flags=re.MULTILINE)
        text = next(filter(_PROSE.match, map(str.strip, paragraphs)), "")
    lines = []
    for line in text[:LONGEST_APPROACH].splitlines():
        words = line.strip().removeprefix("- ").removeprefix("* ")
        bullet = "" if words == line.strip() else "- "
        lines.append(bullet + without_mentions(words))
    if len(text) > LONGEST_APPROACH:
        lines[-1] += "…"
    return "\n".join(lines)


def _commit(commit: BranchCommit) -> str:
    item = f"**{without_mentions(commit.subject)}** (+{commit.added} −{commit.removed})"
    body = one_line(_TRAILER.sub("", commit.message.partition("\n")[2]), LONGEST_BODY)
    return f"{item}: {without_mentions(body)}" if body else item


def _checks(branch: Branch) -> str:
    whole = [finding for finding in branch.findings if not finding.commit]
    if not whole:
        return "Nothing was checked."
    paragraphs = [how_it_was_checked(branch.findings), _list([_finding(finding) for finding in whole])]
    passed_alone = [commit for commit in branch.listing if commit.verdict == "passed"]
    if not any(commit.verdict for commit in branch.listing):
        paragraphs.append("The commits were not checked one by one.")
    elif len(passed_alone) == len(branch.listing):
        paragraphs.append("Each commit also passed by itself.")
    else:
        paragraphs.append(f"Of the {len(branch.listing)} commits, {len(passed_alone)} also passed by themselves.")
    return "\n\n".join(paragraphs)


def _finding(finding: Finding) -> str:
    about = f" ({without_mentions(listing(finding.todos))})" if finding.todos else ""
    return f"{as_code(one_line(finding.command, 300))} {_VERDICTS.get(finding.verdict, 'did not end')}{about}"


def _open_points(run: Run, branch: Branch) -> list[str]:
    """The user's own files are nobody else's business, so those that were left out are not named."""
    points = []
    if not run.branch_is_current:
        points.append("Work was done or taken back after the branch was made, and the branch does not show that.")
    points += dict.fromkeys(finding.why for finding in branch.findings if finding.verdict in ("failed", "unknown"))
    unfinished = summary.unfinished(run)
    for todo in unfinished:
        points.append(f"Not done: {run.plan.todos[todo.id].title or todo.id}. {one_line(todo.why, 300)}")
    points += [_acceptance(run, todo) for todo in run.accepted]
    if lost := [one.path for one in branch.left_out if one.reason == "lost"]:
        points.append(f"The changes to {listing(lost, 8)} could not go on the branch.")
    points += [f"Removed by an agent: {line}." for line in summary.removed_todos(run)]
    points += [one_line(line, 300) for line in summary.worth_a_look(run)]
    explained = {todo.id for todo in unfinished}
    for problem in facts(run).causes:
        if problem.todo and problem.todo not in explained and problem.kind not in _SAID_ELSEWHERE + _ONLY_OF_THE_RUN:
            points.append(f"{problem.todo}: {one_line(problem.message, 300)}")
    return points


def _acceptance(run: Run, todo: str) -> str:
    check = run.checks[todo]
    title = run.plan.todos[todo].title or todo
    if check.was_last_reviewed and not check.review.approved:
        return f"Accepted without a reviewer's approval: {title}. The reviewer {check.review.result.how}"
    return f"Accepted without passing its check: {title}."
