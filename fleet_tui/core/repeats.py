"""Tells when an agent makes one failing call over and over."""

import json
import re
from typing import Any, NamedTuple

from fleet_tui.core import tools

WARNED_AFTER = 5
STOPPED_AFTER = 10
_NO_STEP = ("report_intent", "check")
"""A model makes the first beside its real calls, and the second is fleet-tui's own."""
_DIGITS = re.compile(r"\d+")


class Repeat(NamedTuple):
    """The agent's last calls were all this one, and all failed alike."""

    call: str = ""
    failure: str = ""
    times: int = 0
    words: str = ""


def is_a_step(tool: str) -> bool:
    return tool not in _NO_STEP


def identity(tool: str, arguments: dict[str, Any]) -> str:
    """A model words the description of the same command anew each time."""
    essential = {name: value for name, value in arguments.items() if name not in ("description", "shellId")}
    if tool in tools.SHELL_READERS:
        essential = arguments
    return f"{tool} {json.dumps(essential, sort_keys=True, default=str)}"


def after_failure(last: Repeat, tool: str, arguments: dict[str, Any], output: str, words: str) -> Repeat:
    """Numbers are left out of the comparison, since durations and the ids of shells differ each time."""
    call = identity(tool, arguments)
    failure = _DIGITS.sub("0", output[-2000:])
    times = last.times + 1 if (call, failure) == (last.call, last.failure) else 1
    return Repeat(call, failure, times, words)
