"""Checks, in the exit dialog and on a todo."""

from fleet_tui.core.checks import described
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import exactly, listing, one_line, plural
from fleet_tui.ui.rows import Para, Span, para
from fleet_tui.ui.views import marks


def own_checks(run: Run) -> dict[str, str]:
    """What approving the plan consents to."""
    todos = (todo for todo in run.plan.todos.values() if todo.status != "done")
    return {todo.id: command for todo in todos if (command := described(todo.description))}


def command(text: str, lead: tuple[Span, ...] = ()) -> Para:
    return Para(((exactly(text).replace("\n", "⏎ "), "run"),), (*lead, ("$ ", "accent")))


def coverage(run: Run) -> str:
    unchecked = len(run.plan.todos) - len(own_checks(run))
    return (
        ""
        if run.check_each or not unchecked
        else "no checks"
        if unchecked == len(run.plan.todos)
        else f"{unchecked} unchecked"
    )


def for_approval(run: Run) -> list[Para]:
    own, by_command = own_checks(run), dict[str, list[str]]()
    for todo, text in own.items():
        by_command.setdefault(text, []).append(todo)
    by_command |= {run.check_each: ["every todo"]} if run.check_each else {}
    paras = [
        one
        for text, todos in by_command.items()
        for one in (para(", ".join(todos), "bold"), command(text, (("  ", ""),)))
    ]
    if paras and (bare := [todo for todo in run.plan.todos if todo not in own and not run.check_each]):
        paras.append(para(f"No check: {', '.join(bare)}", "warn"))
    return [para("Checks, which run without asking once you approve", "accent bold"), *paras] * bool(paras)


def word(run: Run, todo: str) -> Span:
    """How its check stands. Nothing where no todo has one."""
    check = run.checks.get(todo)
    if check is None or not check.state:
        unchecked = (run.checks or run.check_each) and run.plan.status(todo) == "done"
        return "not checked" * bool(unchecked), "dim"
    words = {
        "passed": ("checked", "ok"),
        "checking": ("checking", "accent"),
        "not passed": ("check failed; waits for the others", "warn"),
        "sent back": (f"sent back ({check.sent_back} of {run.check_retries})", "warn"),
        "failed": ("check failed", "bad"),
        "regressed": ("regressed", "bad"),
        "cut off": ("check cut off", "warn"),
        "accepted": ("accepted unchecked", "warn"),
    }
    return words[check.state]


def of_todo(run: Run, todo: str) -> list[Para]:
    commands, check = facts(run).commands_of(todo), run.checks.get(todo)
    paras = [command(text, marks.labelled("" if number else "Check")) for number, text in enumerate(commands)]
    if check and check.state:
        blamed = f" after changes by {listing(check.blamed)}" * bool(check.blamed)
        paras.append(
            Para(
                (word(run, todo), (one_line(f".{blamed} · {plural(check.runs, 'run')}")[1:], "dim")), marks.labelled("")
            )
        )
    return paras
