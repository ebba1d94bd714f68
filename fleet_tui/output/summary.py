"""The summary of a run, as the facts that every form of it shows."""

import shlex
from typing import NamedTuple

from fleet_tui.core.account import premium_requests
from fleet_tui.core.advice import shape_line
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.edits import LARGE
from fleet_tui.core.facts import State, facts
from fleet_tui.core.state import Agent, FileChange, Run
from fleet_tui.core.text import amount, clock, listing, one_line, plural, terminal_output

CHECK_LINES = 20


class Line(NamedTuple):
    """One todo in the summary, or one worker that had none."""

    id: str
    title: str
    state: State | str
    workers: str
    time: str
    tokens: str
    files: list[str]


def duration(run: Run, worker: Agent, now: float = 0) -> float:
    return (worker.ended or max(now, run.at)) - worker.started


def _line(run: Run, name: str, title: str, state: str, workers: list[Agent]) -> Line:
    counted = [worker.tokens for worker in workers if worker.tokens is not None]
    return Line(
        name,
        title,
        state,
        ", ".join(w.name + (" (a guess)" if w.link.todos and not w.link.certain else "") for w in workers),
        clock(sum(duration(run, worker) for worker in workers)) if workers else "",
        amount(sum(counted)) if counted else "",
        list(dict.fromkeys(path for worker in workers for path in worker.files)),
    )


def lines(run: Run) -> list[Line]:
    known = facts(run)
    todos = [
        _line(run, t.id, t.title, known.state(t.id), known.attempts.get(t.id, [])) for t in run.plan.todos.values()
    ]
    loose = [worker for worker in run.workers.values() if not worker.link.todos]
    return todos + [_line(run, "(no todo)", w.brief.description, w.state, [w]) for w in loose]


def unfinished(run: Run) -> list[tuple[str, State, str]]:
    """Each todo that is not done, its state, and why."""
    known = facts(run)
    if run.tasks:
        return []
    return [(t.id, known.state(t.id), known.why(t.id)) for t in run.plan.todos.values() if t.status != "done"]


def totals(run: Run) -> str:
    known = facts(run)
    if run.tasks:
        return shape_line(run.plan)
    parts = [clock(known.elapsed(run.at)), plural(len(run.workers), "worker")]
    if known.tokens is not None:
        parts.append(f"{amount(known.tokens)} tokens")
    if known.credits is not None:
        parts.append(f"{known.credits:,.1f}{f' of {run.max_credits:g}' if run.max_credits else ''} credits")
    if run.premium_requests is not None:
        parts.append(premium_requests(run.premium_requests))
    return " · ".join(parts)


def changes(run: Run) -> tuple[str, list[FileChange]]:
    """A heading, and the files. Without the runtime's diff they are only those that the agents' tools wrote."""
    if run.history.scope == "all":
        return "Changes", [FileChange(path, *size) for path, size in sorted(run.history.totals.items())]
    if run.changes is not None and not run.crashed:
        return "Changes", run.changes
    sizes: dict[str, tuple[int, int]] = {}
    for agent in run.agents:
        for path, (added, removed) in agent.files.items():
            before = sizes.get(path, (0, 0))
            sizes[path] = before[0] + added, before[1] + removed
    files = {path: FileChange(path, *size) for path, size in sizes.items()} | {f.path: f for f in run.changes or ()}
    known = (
        "Files written (without shell edits)"
        if run.changes is None
        else "Changes (shell edits before the crash are not known)"
    )
    return known, sorted(files.values())


def nothing_changed(run: Run) -> str:
    whole = run.history.scope == "all" or not (run.changes is None or run.crashed)
    return "No file was changed." if whole else "No file was written by a tool."


def branch_lines(run: Run) -> list[str]:
    """What was committed, and the commands that publish it. fleet-tui never runs those."""
    if (branch := run.branch) is None:
        return []
    name, title = shlex.quote(branch.name), shlex.quote(one_line(run.heading, 72) or branch.name)
    return [
        f"The branch {branch.name} has {plural(branch.commits, 'commit')}. To push it and open a pull request:",
        f"git push -u origin {name}",
        f"fleet-tui report {shlex.quote(run.id[:8])} | gh pr create --head {name} --title {title} --body-file -",
        *branch.remarks,
    ]


def todo_checks(run: Run) -> list[tuple[str, str, str]]:
    """Each todo that has a check, its command, and how that went."""
    words = {
        "": "not run",
        "accepted": "accepted by the user without passing",
        "sent back": "failed",
        "not passed": "failed",
    }
    found = []
    for todo in run.plan.todos:
        if commands := facts(run).commands_of(todo):
            check = run.checks.get(todo) or TodoCheck()
            code = f" with exit code {check.exit_code}" * bool(check.exit_code and check.state != "accepted")
            runs = f", {plural(check.runs, 'run')}" * bool(check.runs)
            found.append((todo, " && ".join(commands), f"{words.get(check.state, check.state)}{code}{runs}"))
    return found


def awaited(run: Run) -> str:
    """The commands that the end waits for."""
    names = (f"`{one_line(one.command, 60)}` of {run.agent(one.agent).label}" for one in run.background.values())
    return listing(names, 3) if run.waiting_until else ""


def verdict(run: Run) -> str:
    """One line, for when the screen has closed."""
    known = facts(run)
    return known.headline.replace("Running", "Left while running", 1) + f". {known.stop_reason}".rstrip()


def closing_words(run: Run) -> str:
    return "" if facts(run).running else run.closing_words


def check_result(run: Run) -> tuple[str, str]:
    """How the check went, and the end of its output if it failed."""
    check = run.check
    if check is None or check.running:
        return ("is running" if check else ""), ""
    if check.passed:
        return "passed", ""
    unfinished = "was cut off" if check.cut_off else "could not be run"
    how = unfinished if check.exit_code is None else f"failed with exit code {check.exit_code}"
    return how, "\n".join(terminal_output(check.output).split("\n")[-CHECK_LINES:])


def notes(run: Run) -> list[str]:
    damaged = run.damaged_lines
    skipped = f"{plural(len(damaged), 'damaged line')} of the log could not be read: {listing(map(str, damaged), 10)}."
    large = [path for path in run.history.totals if any(one.startswith(LARGE) for one in run.history.whole(path))]
    unkept = [f"Too large to be kept, and so in no diff, patch or commit: {listing(large, 10)}."] * bool(large)
    return [*run.notices, *unkept, *([skipped] if damaged else [])]
