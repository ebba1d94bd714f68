"""Everything that can happen to verification. `World`, `ToolCall` and `Stop` are inputs too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from fleet_tui.core.change import Change
from fleet_tui.core.checks import Result
from fleet_tui.core.verification.state import Entry, Stop, ToolCall, World

Outcome = Literal["passed", "failed", "not allowed", "no verdict"]


@dataclass(frozen=True)
class Recalled:
    """The record says this of some todos. An earlier process wrote it, or another client of the same runtime."""

    entries: Mapping[str, Entry]


@dataclass(frozen=True)
class Approved:
    """The user approves the plan, and with it the checks that its todos have now."""


@dataclass(frozen=True)
class Edited:
    """The todos are to be changed, by the user or by one of fleet-tui's own policies."""

    change: Change
    by_user: bool = True
    accepts: bool = True
    """A todo that this marks done is accepted without its check. Otherwise it is checked."""


@dataclass(frozen=True)
class AcceptAsked:
    todo: str


@dataclass(frozen=True)
class CheckAsked:
    todo: str


@dataclass(frozen=True)
class StopAsked:
    todo: str


@dataclass(frozen=True)
class StopAllAsked:
    pass


@dataclass(frozen=True)
class JobEnded:
    job: int
    outcome: Outcome
    result: Result


@dataclass(frozen=True)
class TimerRanOut:
    number: int


@dataclass(frozen=True)
class WorkEnded:
    """The ticket is answered once every done todo has a verdict on the files as they are."""

    ticket: int
    resumed: bool = False
    each_is_shared: bool = True
    """The command of `--check-each` does the same for every todo."""


@dataclass(frozen=True)
class Closed:
    pass


Input = (
    World
    | ToolCall
    | Stop
    | Recalled
    | Approved
    | Edited
    | AcceptAsked
    | CheckAsked
    | StopAsked
    | StopAllAsked
    | JobEnded
    | TimerRanOut
    | WorkEnded
    | Closed
)
