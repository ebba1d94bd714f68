"""Says what the trial of a plan's checks has shown, before any work is done."""

import re
from typing import Literal

from fleet_tui.core.advice import Advice
from fleet_tui.core.checks import CommandResult, gist
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line

Finding = Literal["", "running", "fails for now", "passes already", "cannot start", "did not end"]
_NOT_STARTED = (126, 127)
"""A shell gives these exit codes for a program that it may not run, or cannot find."""
_TOOL_IS_MISSING = re.compile(
    r"^\S*python[\d.]*(?:\.exe)?: No module named \w+$|is not recognized as (?:the|a) name|syntax error near|"
    r"unexpected EOF while looking|Missing script:|No rule to make target|No makefile found",
    re.MULTILINE | re.IGNORECASE,
)


def finding_for(run: Run, command: str) -> Finding:
    if command not in run.trials:
        return ""
    result = run.trials[command]
    return "running" if result is None else _finding(result)


def _finding(result: CommandResult) -> Finding:
    if result.exit_code == 0:
        return "passes already"
    if result.exit_code is None and "It was stopped after" in result.output:
        return "did not end"
    if result.exit_code is None or result.exit_code in _NOT_STARTED or _TOOL_IS_MISSING.search(result.output):
        return "cannot start"
    return "fails for now"


def advice_from_trials(run: Run) -> list[Advice]:
    """The commands of `--check` and `--check-each` are meant to pass from the start."""
    todos = [todo for todo in facts(run).goal_plan.todos if run.plan.status(todo) != "done"]
    cannot_start = []
    passing = []
    for command, result in run.trials.items():
        owners = [todo for todo in todos if command in run.commands_of(todo) and command != run.check_each]
        is_current = bool(owners) or command in run.trials_of_flags
        if result is None or not is_current:
            continue
        if _finding(result) in ("cannot start", "did not end"):
            cannot_start.append(_cannot_start(result, owners))
        elif _finding(result) == "passes already":
            passing += owners
    unproven = [todo for todo in dict.fromkeys(passing) if not _has_a_failing_command(run, todo)]
    return cannot_start + ([_passes_already(unproven)] if unproven else [])


def _has_a_failing_command(run: Run, todo: str) -> bool:
    return any(finding_for(run, command) == "fails for now" for command in run.commands_of(todo))


def _cannot_start(result: CommandResult, owners: list[str]) -> Advice:
    whose = f"The check of {listing(owners)}" if owners else "The check"
    what = f"{whose}, `{one_line(result.command, 120)}`, {_finding(result)}: {gist(result.output)}"
    return Advice(what, f"{what}\nGive it a check that can run here, unless a todo provides what is missing.")


def _passes_already(todos: list[str]) -> Advice:
    return Advice(
        f"The check of {listing(todos)} passes before any work, so it proves little.",
        f"The check of {listing(todos, 50)} passes already. Give each one that fails until its todo is really done.",
    )
