"""What fleet-tui adds to a session's record, so that its folder alone tells the same as the live run.

Each is a `session.info` event, which never reaches the model. Its topic names the kind, and its message is JSON.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import ClassVar, TypeVar

import msgspec

from fleet_tui.core.checks import CheckState
from fleet_tui.core.edits import Edit

PREFIX = "fleet_tui_"
CHECK_TOPIC = "fleet_tui_check"
"""It holds the command of `--check`, where an earlier release had the runtime run that as the user's own."""
CHANGES_TOPIC = "fleet_tui_changes"
"""It holds plain text: a line for each file."""


@dataclass
class Note:
    TOPIC: ClassVar[str]

    @property
    def message(self) -> str:
        return json.dumps(asdict(self))


N = TypeVar("N", bound=Note)
KINDS: dict[str, type[Note]] = {}


def topic(name: str) -> Callable[[type[N]], type[N]]:
    def register(kind: type[N]) -> type[N]:
        kind.TOPIC = PREFIX + name
        KINDS[kind.TOPIC] = kind
        return kind

    return register


@topic("flags")
@dataclass
class FlagsGiven(Note):
    flags: list[str]


@topic("link")
@dataclass
class LinkCorrected(Note):
    worker: str
    todos: list[str]


@topic("command")
@dataclass
class BackgroundEnded(Note):
    """No agent waited for the end of this command. With no exit code, it was still running when the wait ran out."""

    shell: str
    exit_code: int | None
    output: str


@topic("check_rules")
@dataclass
class CheckRules(Note):
    each: str
    retries: int


@topic("checks_required")
@dataclass
class ChecksRequired(Note):
    commands: dict[str, list[str] | str]
    """Earlier releases wrote one string for each todo."""


@topic("check_began")
@dataclass
class CheckBegan(Note):
    call: str
    todos: list[str]
    """It is empty for the command of `--check`."""
    command: str
    agent: str
    """It shows in this agent's log."""
    first: bool
    """It is the first of the commands that make one run of the check, except for the todos in `continued`."""
    consented: bool
    continued: list[str] = field(default_factory=list)


@topic("check_ended")
@dataclass
class CheckEnded(Note):
    call: str
    exit_code: int | None
    output: str
    stopped: bool = False


@topic("check_judged")
@dataclass
class CheckJudged(Note):
    todo: str
    state: CheckState
    sent_back: int = 0
    blamed: list[str] = field(default_factory=list)


@topic("statuses_set")
@dataclass
class StatusesSet(Note):
    """The runtime does not record fleet-tui's own calls, so a replay learns from this what they did."""

    statuses: dict[str, str]


@topic("todo_removed")
@dataclass
class TodoRemoved(Note):
    todo: str
    title: str
    by_user: bool
    had_check: bool


@topic("dismissed")
@dataclass
class ProblemDismissed(Note):
    kind: str
    text: str


@topic("over_budget")
@dataclass
class OverBudget(Note):
    worker: str
    spent: str


@topic("recording")
@dataclass
class RecordingBegan(Note):
    scope: str
    prefix: str
    dirty: list[str]
    head: str


@topic("files")
@dataclass
class FilesChanged(Note):
    edits: list[Edit]
    totals: dict[str, tuple[int, int]]
    expires: bool = False
    """Even those of these edits that no agent made expire the checks' passes. Ticking a task file does not."""


@topic("taken_back")
@dataclass
class TakenBack(Note):
    todo: str
    status: str
    """The todo had this status. It is empty when the taking back is undone."""
    edits: list[int]


@topic("branch")
@dataclass
class BranchMade(Note):
    name: str
    tip: str
    commits: int
    remarks: list[str]


def read(name: str, message: str) -> Note | None:
    """Return None for a note that is damaged, or from a later release."""
    if name not in KINDS:
        return None
    try:
        return msgspec.convert(json.loads(message), KINDS[name])
    except (ValueError, msgspec.ValidationError, RecursionError):
        return None
