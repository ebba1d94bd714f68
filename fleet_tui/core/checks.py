"""A todo's check is the commands that must pass before it counts as done. This is what the record says of one."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.reviews import ReviewResult, TodoReview
from fleet_tui.core.secrets import MASK
from fleet_tui.core.text import one_line, terminal_output
from fleet_tui.core.tool_rows import tests_result

CheckState = Literal["", "checking", "passed", "not passed", "sent back", "failed", "regressed", "cut off", "accepted"]
"""These are the names that the record and the report have for the verdicts in `verification.state`."""
SETTLED = ("passed", "accepted", "regressed")
"""A todo may be done in these states."""
UNDER_WAY = ("checking", "not passed")
"""A check that has `not passed` waits for its last try."""
TOOL = "check"
TODO_VARIABLE = "FLEET_TODO"
NOT_ALLOWED = "It was not run, because it was not allowed"


class CommandResult(NamedTuple):
    command: str
    exit_code: int | None
    output: str

    @property
    def how(self) -> str:
        """Say in one line how a command that did not pass has ended."""
        if self.exit_code is None:
            ending = "could not be run to its end"
        else:
            ending = f"failed with exit code {self.exit_code}"
        sentence = f"`{one_line(self.command, 200)}` {ending}"
        if said := gist(self.output):
            return f"{sentence}: {said}"
        return sentence


Result = CommandResult | ReviewResult


def gist(output: str) -> str:
    """Return the test runner's own count if the output has one, and otherwise the output's last line."""
    end = terminal_output(output[-2000:])
    return tests_result(end) or one_line(end.rpartition("\n")[2], 200)


def commands_for(required: tuple[str, ...], description: str, each: str, declined: Collection[str]) -> tuple[str, ...]:
    """Return the commands that a todo must pass, in the order in which they run.

    An agent cannot take a required command away by rewriting the description. What it writes there instead is only a
    proposal, which must pass as well unless the user declines to run it.
    """
    described = commands_in(description)
    if required == (" && ".join(described),):  # the first format kept several lines as one command
        described = ()
    if required:
        described = tuple(command for command in described if command not in declined)
    commands = [*required, *described]
    if each:
        commands.append(each)
    return tuple(dict.fromkeys(commands))


def is_among(command: str, recorded: Iterable[str]) -> bool:
    """Say whether a command is one of those from the record, where secrets are masked."""
    for one in recorded:
        if one == command:
            return True
        if MASK in one and re.fullmatch(r"\S*".join(map(re.escape, one.split(MASK))), command):
            return True
    return False


@dataclass(slots=True)
class TodoCheck:
    required: tuple[str, ...] = ()
    """These are the todo's own commands as they were approved or first seen. Only the user can change them."""
    declined: set[str] = field(default_factory=set)
    """The user did not allow these commands to run."""
    state: CheckState = ""
    runs: int = 0
    sent_back: int = 0
    blamed: tuple[str, ...] = ()
    """These changed files between the check's pass and its regression."""

    call: str = ""
    """This and the fields below it describe the command that runs, or that ran last."""
    command: str = ""
    exit_code: int | None = None
    output: str = ""
    agent: str = ""
    """The command shows in this agent's log, at `place`."""
    place: int | None = None

    files: int = 0
    """The latest run began on this version of the files."""
    passed_so_far: list[str] = field(default_factory=list)
    last_pass: tuple[str, ...] = ()
    """These commands passed in the last run that passed as a whole."""

    failed_at: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each command that has failed, it has the numbers of the latest edits at its first and last failures."""
    weakened: dict[str, list[str]] = field(default_factory=dict)
    """These commands passed after these changes to their tests or their scripts."""
    review: TodoReview = field(default_factory=TodoReview)
    last_objections: str = ""
    was_last_reviewed: bool = False
    """The review is the step that runs, or that ran last."""

    @property
    def result(self) -> Result:
        if self.was_last_reviewed:
            return self.review.result
        return CommandResult(self.command, self.exit_code, self.output)

    @property
    def weakened_lines(self) -> list[str]:
        lines = [line for command in self.last_pass for line in self.weakened.get(command, ())]
        return list(dict.fromkeys(lines)) if self.state == "passed" else []
