"""A todo's check: the command that must pass before it counts as done."""

import re
from dataclasses import dataclass
from typing import Literal

from fleet_tui.core.text import one_line, terminal_output
from fleet_tui.core.tool_rows import tests_result

CheckState = Literal["", "checking", "passed", "not passed", "sent back", "failed", "regressed", "cut off", "accepted"]
"""`not passed` lasts from a failure until it is decided what follows from it."""
SETTLED = ("passed", "accepted", "regressed")
"""In these, a todo may be done."""
TOOL = "check"
_LINE = re.compile(
    r"^[ \t]*(?:[-*+] +)?\**Check(?:\**:|:\**)[ \t]*(`+)(?!`)[ ]?((?:(?!\1).)*?\S)[ ]?\1(?!`)[ \t.]*\r?$",
    re.MULTILINE | re.I,
)


def described(description: str) -> str:
    """The command on the line ``Check: `CMD` ``. Several such lines must all pass."""
    found = [match[2] for match in _LINE.finditer(description)] if "`" in description else []
    return " && ".join(found)


def with_check(description: str, command: str) -> str:
    rest = _LINE.sub("", description).strip()
    fence = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
    line = f"Check: {fence}{command}{fence}" if fence == "`" else f"Check: {fence} {command} {fence}"
    return "\n".join(filter(None, [rest, command and line]))


@dataclass(slots=True)
class TodoCheck:
    required: str = ""
    """The todo's own check as it was approved or first seen. Only the user can change it."""
    state: CheckState = ""
    command: str = ""
    """The one that runs, or that ran last."""
    exit_code: int | None = None
    output: str = ""
    runs: int = 0
    sent_back: int = 0
    began: float = 0
    blamed: tuple[str, ...] = ()
    """The todos that changed files between its pass and its regression."""
    agent: str = ""
    place: int | None = None
    """Its place in that agent's log."""

    @property
    def how(self) -> str:
        """Of a run that did not pass."""
        output = terminal_output(self.output[-2000:])
        said = tests_result(output) or one_line(output.rpartition("\n")[2], 200)
        how = "could not be run to its end" if self.exit_code is None else f"failed with exit code {self.exit_code}"
        return f"`{one_line(self.command, 200)}` {how}" + f": {said}" * bool(said)
