"""Works out the parts of a run's summary, which the screen and the reports then lay out."""

from typing import NamedTuple

from fleet_tui.core.account import premium_requests
from fleet_tui.core.advice import shape_line
from fleet_tui.core.agents import Agent
from fleet_tui.core.check_lines import unreadable_in
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.edits import LARGE
from fleet_tui.core.facts import State, facts
from fleet_tui.core.records import FileChange
from fleet_tui.core.state import Run
from fleet_tui.core.team import Spent
from fleet_tui.core.text import amount, clock, listing, one_line, plural, terminal_output

CHECK_LINES = 20
MOST_FILES = 40
_CHECK_STATE_WORDS = {
    "": "not run",
    "accepted": "accepted by the user without passing",
    "sent back": "failed",
    "not passed": "failed",
}


class Line(NamedTuple):
    """One todo in the summary, or one worker that had none."""

    id: str
    title: str
    state: State | str
    workers: str
    time: str
    tokens: str
    files: list[str]


class UnfinishedTodo(NamedTuple):
    id: str
    state: State
    why: str


class ChangedFiles(NamedTuple):
    heading: str
    """It says so if the list may be incomplete."""
    files: list[FileChange]


class TodoCheckLine(NamedTuple):
    todo: str
    command: str
    how: str


class CheckResult(NamedTuple):
    how: str
    """It continues a sentence that starts with the command, as `passed` does."""
    output: str = ""


def duration(run: Run, worker: Agent, now: float = 0) -> float:
    end = worker.ended or max(now, run.at)
    return end - worker.started


def _worker_name(run: Run, worker: Agent) -> str:
    name = worker.name
    if worker.link.todos and not worker.link.certain:
        name += " (a guess)"
    if worker.model and run.parent.model and worker.model != run.parent.model:
        name += f" on {worker.model}"
    return name


def _line(run: Run, name: str, title: str, state: str, workers: list[Agent]) -> Line:
    seconds = sum(duration(run, worker) for worker in workers)
    tokens = [worker.tokens for worker in workers if worker.tokens is not None]
    paths = [path for worker in workers for path in worker.files]
    return Line(
        id=name,
        title=title,
        state=state,
        workers=", ".join(_worker_name(run, worker) for worker in workers),
        time=clock(seconds) if workers else "",
        tokens=amount(sum(tokens)) if tokens else "",
        files=list(dict.fromkeys(paths)),
    )


def lines(run: Run) -> list[Line]:
    """Return a line for each todo, and then one for each worker that had no todo."""
    known = facts(run)
    found = []
    for todo in run.plan.todos.values():
        workers = known.attempts.get(todo.id, [])
        found.append(_line(run, todo.id, todo.title, known.state(todo.id), workers))
    for worker in run.workers.values():
        if not worker.link.todos:
            found.append(_line(run, "(no todo)", worker.brief.description, worker.state, [worker]))
    return found


def unfinished(run: Run) -> list[UnfinishedTodo]:
    """Return the todos that are left to do. A task file that has not been started has none."""
    if run.tasks:
        return []
    known = facts(run)
    todos = [todo.id for todo in run.plan.todos.values() if todo.status != "done" and not run.is_dropped(todo.id)]
    return [UnfinishedTodo(todo, known.state(todo), known.why(todo)) for todo in todos]


def totals(run: Run) -> str:
    if run.tasks:
        return shape_line(run.plan)
    known = facts(run)
    parts = [clock(known.elapsed(run.at)), plural(len(run.workers), "worker")]
    if run.paused_seconds >= 1:
        parts.insert(1, f"paused for {clock(run.paused_seconds)}")
    if known.tokens is not None:
        parts.append(f"{amount(known.tokens)} tokens")
    if known.credits is not None:
        limit = f" of {run.max_credits:g}" if run.max_credits else ""
        parts.append(f"{known.credits:,.1f}{limit} credits")
    if run.premium_requests is not None:
        parts.append(premium_requests(run.premium_requests))
    if run.earlier_goals:
        return f"{parts[0]} · for all goals: {' · '.join(parts[1:])}"
    return " · ".join(parts)


def cost_by_model(run: Run) -> list[str]:
    """Return a line for each model, and one for the reviews' share. A run on one model with no review has none."""
    reviews = run.spent_on_reviews
    if len(run.spent_by_model) < 2 and not reviews.tokens:
        return []
    lines = [f"{model or 'an unnamed model'}: {_cost(spent)}" for model, spent in sorted(run.spent_by_model.items())]
    return [*lines, f"Of that, reviews: {_cost(reviews)}"] if reviews.tokens else lines


def _cost(spent: Spent) -> str:
    parts = [f"{amount(spent.tokens)} tokens"]
    if spent.credits:
        parts.append(f"{spent.credits:,.1f} credits")
    if spent.premium_requests:
        parts.append(premium_requests(spent.premium_requests))
    return " · ".join(parts)


def reviews(run: Run) -> list[str]:
    """Return a line for each review that has found something, or took several rounds."""
    found = []
    accepted = set(run.accepted)
    for todo, check in run.checks.items():
        review = check.review
        if todo in run.plan.todos and not review.call and (review.findings or review.rounds > 1):
            verdict = {True: "approved", False: "not approved", None: "no verdict"}[review.approved]
            if not review.approved and todo in accepted:
                verdict += ", but accepted by the user"
            findings = review.findings
            if not findings and check.last_objections:
                findings = f"It had objected: {check.last_objections}"
            found.append(f"{todo}: {verdict}, {plural(review.rounds, 'round')}. {one_line(findings, 1000)}")
    return found


def worth_a_look(run: Run) -> list[str]:
    """Return what fails no run, but could mean that less was done than it seems."""
    known = facts(run)
    done = [todo for todo in known.attempts if run.plan.status(todo) == "done" and todo not in known.earlier_todos]
    idle = [todo for todo in done if todo not in known.work] if run.history.scope == "all" else []
    return [*run.remarks_on_tests, *(f"{todo} is done, but changed nothing." for todo in idle)]


def changes(run: Run) -> ChangedFiles:
    """Return the changed files. Without the runtime's diff they are only those that the agents' tools wrote."""
    if run.history.scope == "all":
        recorded = sorted(run.history.totals.items())
        return ChangedFiles("Changes", [FileChange(path, added, removed) for path, (added, removed) in recorded])
    if run.changes is not None and not run.crashed:
        return ChangedFiles("Changes", run.changes)
    files = _written_by_tools(run)
    if run.changes is None:
        return ChangedFiles("Files written (without shell edits)", sorted(files.values()))
    for change in run.changes:
        files[change.path] = change
    return ChangedFiles("Changes (shell edits before the crash are not known)", sorted(files.values()))


def changes_for_the_goal(run: Run) -> ChangedFiles:
    """Return the changed files, less what was done for earlier goals."""
    if not (run.earlier_goals and run.history.scope):
        return changes(run)
    first_edit = run.earlier_goals[-1].edits
    files: dict[str, FileChange] = {}
    for work in facts(run).work.values():
        for file in work:
            if max(file.edits) >= first_edit:
                before = files.get(file.path, FileChange(file.path, 0, 0))
                files[file.path] = FileChange(file.path, before.added + file.added, before.removed + file.removed)
    return ChangedFiles("Changes", sorted(files.values()))


def earlier_goals(run: Run) -> list[str]:
    """Return a line for each goal before the present one."""
    found = []
    named: set[str] = set()
    for goal in run.earlier_goals:
        todos = [todo for todo in goal.todos if todo in facts(run).earlier_todos and todo not in named]
        named.update(todos)
        found.append(f"{one_line(goal.heading, 80)}: {listing(todos, 8)}".removesuffix(": "))
    return found


def _written_by_tools(run: Run) -> dict[str, FileChange]:
    files: dict[str, FileChange] = {}
    for agent in run.agents:
        for path, (added, removed) in agent.files.items():
            before = files.get(path, FileChange(path, 0, 0))
            files[path] = FileChange(path, before.added + added, before.removed + removed)
    return files


def nothing_changed(run: Run) -> str:
    """Return the sentence for an empty list of changes. It claims no more than is known."""
    has_whole_diff = run.changes is not None and not run.crashed
    if run.history.scope == "all" or has_whole_diff:
        return "No file was changed."
    return "No file was written by a tool."


def other_files(files: list[FileChange]) -> str:
    """Sum up the files that a summary has no room to list."""
    rest = files[MOST_FILES:]
    if not rest:
        return ""
    added = sum(file.added for file in rest)
    removed = sum(file.removed for file in rest)
    return f"and {plural(len(rest), 'more file')} +{added} −{removed}"


def todo_checks(run: Run) -> list[TodoCheckLine]:
    """Return a line for each todo that has a check."""
    found = []
    for todo in run.plan.todos:
        commands = run.commands_of(todo)
        if commands and not run.is_dropped(todo):
            found.append(TodoCheckLine(todo, " && ".join(commands), _how_it_went(run, todo)))
    return found


def _how_it_went(run: Run, todo: str) -> str:
    check = run.checks.get(todo) or TodoCheck()
    state = run.check_state(todo)
    if check.was_last_reviewed and state in ("sent back", "failed", "regressed"):
        state = "passed"  # The review begins only once the commands have passed.
    if state in ("failed", "cut off") and check.command in check.declined:
        return "not run, because it was not allowed"
    how = _CHECK_STATE_WORDS.get(state, state)
    if check.exit_code and state not in ("", "passed", "accepted"):
        how += f" with exit code {check.exit_code}"
    if check.weakened_lines:
        how += " only after its tests or its script were changed"
    if run.has_expired(todo):
        how += " before later changes"
    if check.runs:
        how += f", {plural(check.runs, 'run')}"
    return how


def unreadable_checks(run: Run) -> list[str]:
    """Return a sentence for each `Check:` that gives no command."""
    found = []
    for todo in run.plan.todos.values():
        for text in unreadable_in(todo.description):
            found.append(f"A check of {todo.id} cannot be read, and is not run: {one_line(text, 200)}")
    return found


def dropped_todos(run: Run) -> list[str]:
    """Return a line for each todo that the user has taken back, since the present goal began."""
    dropped = [todo for todo in run.dropped if todo not in facts(run).earlier_todos]
    return [f"{todo}: {run.plan.todos[todo].title}. {facts(run).why(todo)}" for todo in dropped]


def removed_todos(run: Run) -> list[str]:
    """Return a line for each todo that an agent has removed."""
    return [f"{todo}: {run.removed[todo].title}" for todo in facts(run).removed_by_agents]


def awaited(run: Run) -> str:
    """Name the background commands that the end of the run waits for."""
    if not run.waiting_until:
        return ""
    names = []
    for started in run.background.values():
        names.append(f"`{one_line(started.command, 60)}` of {run.agent(started.agent).label}")
    return listing(names, 3)


def verdict(run: Run) -> str:
    """Return the line that is printed after the screen has closed."""
    if run.joined and run.has_todos_left:
        return "You have left the session. It goes on for as long as another client holds it."
    known = facts(run)
    headline = known.headline.replace("Running", "Left while running", 1).replace("Paused", "Left while paused", 1)
    return f"{headline}. {known.stop_reason}".rstrip()


def closing_words(run: Run) -> str:
    if facts(run).running:
        return ""
    return run.closing_words


def check_result(run: Run) -> CheckResult:
    """Return how the run's own check went, with the end of its output if it did not pass."""
    check = run.check
    if check is None:
        return CheckResult("")
    if check.running:
        return CheckResult("is running")
    if check.passed:
        return CheckResult("passed")
    if check.exit_code is not None:
        how = f"failed with exit code {check.exit_code}"
    elif check.cut_off:
        how = "was cut off"
    else:
        how = "could not be run"
    last_lines = terminal_output(check.output).split("\n")[-CHECK_LINES:]
    return CheckResult(how, "\n".join(last_lines))


def notes(run: Run) -> list[str]:
    found = [f"Paused: {run.pause.words}."] if run.pause else []
    found += [*run.notices, *unreadable_checks(run)]
    large = [path for path in run.history.totals if _is_too_large(run, path)]
    if large:
        found.append(f"Too large for the record, and so in no diff or patch: {listing(large, 10)}.")
    if run.damaged_lines:
        count = plural(len(run.damaged_lines), "damaged line")
        numbers = listing(map(str, run.damaged_lines), 10)
        found.append(f"{count} of the log could not be read: {numbers}.")
    return found


def _is_too_large(run: Run, path: str) -> bool:
    return any(version.startswith(LARGE) for version in run.history.whole(path))
