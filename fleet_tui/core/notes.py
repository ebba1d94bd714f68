"""What fleet-tui adds to a session's record, so that its folder alone tells the same as the live run.

Each is a `session.info` event, which never reaches the model. Its topic names the kind, and its message is JSON.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import ClassVar, NamedTuple, TypeVar

import msgspec

from fleet_tui.core.branch import BranchCommit, Choices, Finding, LeftOut
from fleet_tui.core.checks import CheckState
from fleet_tui.core.edits import Edit, LineComment, Version
from fleet_tui.core.worktree import Outlook, Worktree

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
    on_branch: bool = False
    """It runs in a scratch worktree, and decides nothing about a todo or the working folder."""
    is_a_trial: bool = False
    """The user tries it before the plan is approved, which decides nothing either."""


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


@topic("check_weakened")
@dataclass
class CheckWeakened(Note):
    todo: str
    command: str
    lines: list[str]
    """There are none once the command passes without them."""


@topic("tests_changed")
@dataclass
class TestsChanged(Note):
    remarks: list[str]


@topic("team")
@dataclass
class TeamChosen(Note):
    worker_model: str
    escalate: str
    reviews: bool
    review_model: str
    done_unreviewed: list[str]
    """These todos were done when reviews were turned on."""


@topic("todos_approved")
@dataclass
class TodosApproved(Note):
    todos: dict[str, tuple[str, str]]
    """It has the title and the description of each."""


@topic("plan_remarked")
@dataclass
class PlanRemarked(Note):
    text: str


@topic("escalated")
@dataclass
class Escalated(Note):
    todo: str
    model: str


@topic("review_began")
@dataclass
class ReviewBegan(Note):
    call: str
    todo: str
    agent: str
    """It shows in this agent's log."""
    work: str
    """This is the digest of what is reviewed."""


@topic("review_paused")
@dataclass
class ReviewPaused(Note):
    """The reviewer waits out an outage. It may be on a model of its own, so the rest of the run goes on."""

    call: str
    todo: str
    reason: str
    """It is empty when the wait is over."""
    until: float = 0
    is_long: bool = False


@topic("review_ended")
@dataclass
class ReviewEnded(Note):
    call: str
    todo: str
    agent: str
    approved: bool | None
    findings: str


@topic("reviewer_used")
@dataclass
class ReviewerUsed(Note):
    model: str
    tokens: int
    credits: float
    premium_requests: float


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


@topic("pause")
@dataclass
class Paused(Note):
    reason: str
    """It is empty when the pause is over."""
    until: float = 0
    is_long: bool = False


@topic("restarted")
@dataclass
class WorkersRestarted(Note):
    workers: list[str]


@topic("halted")
@dataclass
class Halted(Note):
    cause: str
    reason: str


@topic("stalled")
@dataclass
class CallStalled(Note):
    agent: str


@topic("looping")
@dataclass
class StoppedInALoop(Note):
    agent: str
    what: str


@topic("presence")
@dataclass
class Presence(Note):
    is_away: bool


@topic("recording")
@dataclass
class RecordingBegan(Note):
    scope: str
    prefix: str
    dirty: list[str]
    head: str
    trusted: list[str] | None = None
    anew: bool = False
    """The contents of the earlier edits have been removed, so those edits are forgotten."""
    digest: str = ""
    """It is that of all files, and is given only where the last start has left one to compare it with."""


@topic("recording_ended")
@dataclass
class RecordingEnded(Note):
    digest: str


class Net(NamedTuple):
    """These edits of one file come to this together."""

    edits: tuple[int, ...]
    size: tuple[int, int] | None


@topic("files")
@dataclass
class FilesChanged(Note):
    edits: list[Edit]
    totals: dict[str, tuple[int, int]]
    expires: bool = False
    """Even those of these edits that no agent made expire the checks' passes. Ticking a task file does not."""
    dirty: list[str] = field(default_factory=list)
    """These files have turned out to be the user's, though no look found the user changing them."""
    committed: dict[str, Version] = field(default_factory=dict)
    nets: list[Net] = field(default_factory=list)


@topic("comments")
@dataclass
class CommentsSent(Note):
    comments: list[LineComment]


@topic("head_moved")
@dataclass
class HeadMoved(Note):
    """HEAD has moved, or git's hooks or settings have changed. With no agents, the user did it."""

    agents: list[str]
    what: str
    head: str


@topic("not_recorded")
@dataclass
class NotRecorded(Note):
    path: str
    agents: list[str]
    why: str
    """It is empty once the path is no longer in that state."""


@topic("taken_back")
@dataclass
class TakenBack(Note):
    todo: str
    status: str
    """The todo had this status. It is empty when the taking back is undone, or the todo is retried."""
    edits: list[int]
    retried: bool = False
    removal: str = ""
    """This todo is to take the changes out."""


@topic("branch")
@dataclass
class BranchMade(Note):
    name: str
    tip: str
    commits: int
    remarks: list[str]
    start: str = ""
    base: str = ""
    listing: list[BranchCommit] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    edits: list[int] | None = None
    """With None, it holds all the agents' edits so far."""
    choices: Choices = field(default_factory=Choices)
    is_checked_out: bool = False
    is_all_ours: bool = False


@topic("worktree")
@dataclass
class WorktreeMade(Note):
    worktree: Worktree


@topic("merge")
@dataclass
class MergeJudged(Note):
    outlook: Outlook


def read(name: str, message: str) -> Note | None:
    """Return None for a note that is damaged, or from a later release."""
    if name not in KINDS:
        return None
    try:
        return msgspec.convert(json.loads(message), KINDS[name])
    except (ValueError, msgspec.ValidationError, RecursionError):
        return None
