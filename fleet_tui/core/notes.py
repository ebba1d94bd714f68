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
CHECK_TOPIC, CHANGES_TOPIC = "fleet_tui_check", "fleet_tui_changes"
"""These two hold plain text: the command, and a line for each file."""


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
    """A command whose end no agent waited for. With no exit code, it was still running when the wait ran out."""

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
    commands: dict[str, str]


@topic("check_began")
@dataclass
class CheckBegan(Note):
    call: str
    todos: list[str]
    command: str
    agent: str
    """In whose log it shows."""
    first: bool
    """It is the first of the commands that make one run of the check."""
    consented: bool


@topic("check_ended")
@dataclass
class CheckEnded(Note):
    call: str
    exit_code: int | None
    output: str


@topic("check_judged")
@dataclass
class CheckJudged(Note):
    todo: str
    state: CheckState
    sent_back: int = 0
    blamed: list[str] = field(default_factory=list)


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


@topic("taken_back")
@dataclass
class TakenBack(Note):
    todo: str
    status: str
    """The one that it had. Empty when the taking back is undone."""
    edits: list[int]


@topic("branch")
@dataclass
class BranchMade(Note):
    name: str
    tip: str
    commits: int
    remarks: list[str]


def read(name: str, message: str) -> Note | None:
    """None for one that is damaged, or from a later release."""
    try:
        return msgspec.convert(json.loads(message), KINDS[name]) if name in KINDS else None
    except (ValueError, msgspec.ValidationError, RecursionError):
        return None
