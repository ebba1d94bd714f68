"""Shows checks, in the exit dialog and on a todo."""

from collections import Counter

from fleet_tui.core.check_lines import commands_in, unreadable_in
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.facts import facts
from fleet_tui.core.reviews import LONGEST_FINDINGS
from fleet_tui.core.state import Run
from fleet_tui.core.text import exactly, listing, one_line, plural
from fleet_tui.core.trials import Finding, finding_for
from fleet_tui.output.summary import unreadable_checks
from fleet_tui.ui.rows import Para, Row, Span, para
from fleet_tui.ui.views import marks

_WORDS = {
    "passed": ("checked", "ok"),
    "checking": ("checking", "accent"),
    "not passed": ("check failed; waits for its last try", "warn"),
    "failed": ("check failed", "bad"),
    "regressed": ("regressed", "bad"),
    "cut off": ("check cut off", "warn"),
    "accepted": ("accepted unchecked", "warn"),
}
_TRIAL_TONES: dict[Finding, str] = {
    "running": "accent",
    "cannot start": "bad",
    "did not end": "bad",
    "passes already": "warn",
    "fails for now": "ok",
}
_IN_THE_PLURAL = {"passes already": "pass already", "fails for now": "fail for now"}


def _own_checks(run: Run) -> dict[str, tuple[str, ...]]:
    """Return the commands of each todo that is not done, and has any."""
    todos = [todo for todo in facts(run).goal_plan.todos.values() if todo.status != "done"]
    return {todo.id: commands for todo in todos if (commands := commands_in(todo.description))}


def command(text: str, lead: tuple[Span, ...] = ()) -> Para:
    return Para(((exactly(text).replace("\n", "⏎ "), "run"),), (*lead, ("$ ", "accent")))


def trial(run: Run, text: str) -> Row:
    """Say what the command did when the user tried it."""
    finding = finding_for(run, text)
    return ((f"  {finding}", _TRIAL_TONES[finding]),) if finding else ()


def how_the_trial_stands(run: Run) -> str:
    findings = Counter(finding_for(run, text) for text in {*facts(run).checks_in_the_plan, *run.trials_of_flags})
    if not run.trials:
        return "You can try them now." if findings else ""
    counts = [_counted(finding, findings[finding]) for finding in _TRIAL_TONES if findings[finding]]
    if not counts:
        return ""
    verb = "Trying" if findings["running"] else "Tried"
    return f"{verb} the checks: {', '.join(counts)}."


def _counted(finding: Finding, count: int) -> str:
    words = finding if count == 1 else _IN_THE_PLURAL.get(finding, finding)
    return f"{count} {words}"


def coverage(run: Run) -> str:
    todos = facts(run).goal_plan.todos
    unchecked = len(todos) - len(_own_checks(run))
    if run.check_each or not unchecked:
        return ""
    if unchecked == len(todos):
        return "no checks"
    return f"{unchecked} unchecked"


def for_approval(run: Run) -> list[Para]:
    own = _own_checks(run)
    todos_by_command: dict[str, list[str]] = {}
    for todo, commands in own.items():
        for text in commands:
            todos_by_command.setdefault(text, []).append(todo)
    if run.check_each:
        todos_by_command[run.check_each] = ["every todo"]
    paras = []
    if todos_by_command:
        paras.append(para("Checks, which run without asking once you approve", "accent bold"))
    for text, todos in todos_by_command.items():
        paras += [Para((*para(", ".join(todos), "bold").body, *trial(run, text))), command(text, (("  ", ""),))]
    without_check = [todo for todo in facts(run).goal_plan.todos if todo not in own]
    if own and without_check and not run.check_each:
        paras.append(para(f"No check: {', '.join(without_check)}", "warn"))
    return paras + [para(sentence, "warn") for sentence in unreadable_checks(run)]


def word(run: Run, todo: str) -> Span:
    """Say how the todo's check stands. Say nothing where no todo has one."""
    state = run.check_state(todo)
    check = run.checks.get(todo) or TodoCheck()
    if state == "sent back":
        return f"sent back ({check.sent_back} of {run.check_retries})", "warn"
    if check.weakened_lines:
        return "check weakened", "bad"
    if state == "passed" and check.review.approved:
        return "reviewed", "ok"
    if check.review.pause:
        return "review paused", "warn"
    if state == "checking" and (check.review.call or not run.commands_of(todo)):
        return "reviewing", "accent"
    if state in ("failed", "regressed") and check.was_last_reviewed:
        return "review failed", "bad"
    if state:
        return _WORDS[state]
    if (run.checks or run.check_each) and run.plan.status(todo) == "done":
        return "not checked", "dim"
    return "", "dim"


def of_todo(run: Run, todo: str) -> list[Para]:
    paras = []
    label = "Check"
    for text in run.commands_of(todo):
        paras.append(command(text, marks.labelled(label)))
        label = ""
    if run.check_state(todo):
        paras.append(Para((word(run, todo), (_history(run, todo), "dim")), marks.labelled(label)))
        paras += [para(one_line(line), "bad", marks.labelled("")) for line in run.checks[todo].weakened_lines]
    if todo in run.checks and (findings := run.checks[todo].review.findings):
        paras.append(para(one_line(findings, LONGEST_FINDINGS), "warn", marks.labelled("Review")))
    for text in unreadable_in(run.plan.todos[todo].description):
        paras.append(para(f"This cannot be read, and is not run: {one_line(text, 200)}", "warn", marks.labelled(label)))
        label = ""
    return paras


def _history(run: Run, todo: str) -> str:
    check = run.checks[todo]
    counts = {"run": check.runs, "review": check.review.rounds}
    runs = "".join(f" · {plural(count, noun)}" for noun, count in counts.items() if count)
    if check.blamed:
        return f" after changes by {one_line(listing(check.blamed))}{runs}"
    if run.has_expired(todo):
        return f" before later changes{runs}"
    return runs
