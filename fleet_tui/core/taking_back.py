"""What the user is told before a todo is taken back, on a screen or in lines."""

from collections.abc import Collection

from fleet_tui.core.authorship import FileWork, built_on
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line

MOST_FILES = 8
AN_AGENT_CAN = "An agent can remove its changes, as a new todo. That spends tokens, and cannot be undone."


def why_busy(run: Run, todo: str) -> str:
    """Return a sentence if the todo is being worked on, and otherwise nothing."""
    known = facts(run)
    has_a_worker = any(worker.state == "running" for worker in known.attempts.get(todo, ()))
    if has_a_worker or known.state(todo) in BUSY:
        return f"{todo} is still being worked on. Stop its worker first."
    return ""


def why_not(run: Run, todo: str, retry: str) -> str:
    """Return why the todo cannot be taken back now, or nothing. `retry` is the key or command that retries a todo."""
    if not run.history.scope:
        return "This session's changes are not recorded."
    if run.is_dropped(todo):
        return f"You took it back already. {retry} has it done again."
    if reason := why_busy(run, todo):
        return reason
    if todo not in facts(run).work:
        return f"{todo} has no changes to take back."
    return ""


def files_at_stake(run: Run, todo: str, deleted: Collection[str]) -> list[FileWork]:
    """Return the todo's files, with those first whose loss could hurt most."""
    return sorted(facts(run).work.get(todo, ()), key=lambda file: (file.path not in deleted, not file.inferred))


def affected_todos(run: Run, todo: str) -> list[str]:
    """Return a sentence for each way in which other todos are affected."""
    later = built_on(run, todo)
    behind = set(run.plan.graph.behind([todo]))
    dependents = run.plan.graph.needed_by.get(todo, ())
    ways = {
        "Built on it": [other for other in later if other in behind],
        "Changed the same files later": [other for other in later if other not in behind],
        "Cannot start without it": [other for other in dependents if run.plan.status(other) == "pending"],
    }
    return [one_line(f"{way}: {listing(todos, 12)}.") for way, todos in ways.items() if todos]
