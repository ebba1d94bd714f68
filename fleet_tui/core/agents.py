"""What is known of the parent and each worker, and of what they ask for."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fleet_tui.core.links import Brief, Link
from fleet_tui.core.log import Log
from fleet_tui.core.repeats import Repeat
from fleet_tui.core.shell import Verification
from fleet_tui.core.text import exactly

PARENT = ""
"""This is the parent's id among the agents."""
MOST_ACTIONS = 200
ONLY_READ = ("explore", "research", "code-review", "rubber-duck")
"""A worker of these types cannot change anything."""

WorkerState = Literal["running", "completed", "failed", "cancelled", "interrupted"]


@dataclass(slots=True)
class Call:
    """This is a tool call that has not ended."""

    tool: str
    arguments: dict[str, Any]
    place: int
    paths: list[str]
    is_check: bool = False


class Setback(NamedTuple):
    """Something went wrong at this place in the agent's log."""

    message: str
    place: int


class Evidence(NamedTuple):
    """This is the last run of a command that verifies."""

    command: str
    passed: bool
    how: str
    place: int


class WriteAttempt(NamedTuple):
    """This is the last time that an agent wrote a file, or tried to."""

    place: int
    at: float


@dataclass(slots=True)
class Batch:
    """A batch has the todos that an agent claimed and the workers that it started, in one reply."""

    claims: list[str] = field(default_factory=list)
    earlier_claims: list[str] = field(default_factory=list)
    """These are from the replies just before it, which started no worker."""
    workers: list[str] = field(default_factory=list)


class CallFailure(NamedTuple):
    """This is one try of a model call that failed."""

    status: int | None
    is_transport: bool
    attempt: int
    """The first try has the number 0."""
    at: float


class Unread(NamedTuple):
    text: str
    receipt: str | None = None
    """This is the runtime's id for the message, once it has been handed over."""


@dataclass(slots=True, eq=False)
class Agent:
    """An agent is the parent or a worker."""

    id: str
    name: str
    log: Log
    brief: Brief = field(default_factory=Brief)
    briefing: str = ""
    """fleet-tui told it this as it started. `brief` is what the agent that started it said."""
    link: Link = field(default_factory=Link)
    runtime_id: str = ""
    started_by: str = PARENT
    kind: str = ""
    model: str = ""

    state: WorkerState = "running"
    started: float = 0
    ended: float | None = None
    heard: float = 0
    """It last gave a sign of life at this time."""
    woken: bool = False
    rests: list[tuple[float, float]] = field(default_factory=list)
    """Each rest lasts from one of its ends to the message that woke it again."""
    error: str = ""
    outage: str = ""
    """This is the cause of its last error, if that lay with the sign-in, the quota or the provider."""
    retries: int = 0
    retry_cause: str = ""
    failure: CallFailure | None = None
    """This is the last failure of its present model call."""
    gave_up_at: float = 0
    """The runtime last gave a model call of its up then."""
    limit_message: str = ""
    """The runtime said this then, which may tell when a limit ends."""
    answered_at: float = 0
    """The model last sent it something then."""
    answered_turn: float = 0
    """That was in the turn which began then."""
    is_stalled: bool = False
    is_replaced: bool = False
    """It was cut off through no fault of its own, and the parent has been asked for a new worker."""
    repeat: Repeat = field(default_factory=Repeat)
    loop: str = ""
    """This says what it had repeated when it was stopped for that."""

    tokens: int | None = None
    counted: int = 0
    """This is the sum over its calls. Its end reports a total too, and the cost of a call can still follow that."""
    credits: float | None = None
    over_budget: str = ""
    """This says what it had spent when it was stopped for that."""

    reply: str = ""
    replied_at: float = 0
    proposed_commit: str = ""
    """This is the latest message that any of its replies has proposed."""
    unread: dict[str, Unread] = field(default_factory=dict)
    """It has not been given these messages of the user's yet. They are kept by the id of their command."""
    speaking: tuple[str, int] | None = None
    """This is the id of the message that it streams, and its place in the log."""
    thinking: int | None = None
    """This is the place in the log of the reasoning that it streams."""
    thought: bool = False
    """The reasoning for its coming message is in the log already."""
    said_at: str = ""
    """This is the timestamp of its last whole message. Reasoning from before that may still trail in."""
    spoken: deque[str] = field(default_factory=lambda: deque(maxlen=16))
    """These are the ids of its last whole messages, whose words may still trail in."""
    compacting: bool = False

    in_turn: bool = False
    turn_started: float = 0
    turn_tools: set[str] = field(default_factory=set)
    calls: dict[str, Call] = field(default_factory=dict)
    batch: Batch = field(default_factory=Batch)
    """This is the batch of its own current reply."""
    born_in: Batch | None = None

    files: dict[str, tuple[int, int]] = field(default_factory=dict)
    """It has the lines added and removed in each file that the agent changed."""
    actions: deque[int] = field(default_factory=lambda: deque(maxlen=MOST_ACTIONS))
    """These are the places in the log of its last commands and writes."""
    wrote_at: dict[str, float] = field(default_factory=dict)
    tried: dict[str, WriteAttempt] = field(default_factory=dict)
    bad_write: Setback | None = None
    bad_command: Setback | None = None
    """This is its last command that did more than look, if that failed and was none that verifies."""
    evidence: dict[Verification, Evidence] = field(default_factory=dict)

    @property
    def setback(self) -> Setback | None:
        """Return what speaks against its work being done."""
        if self.bad_write:
            return self.bad_write
        for evidence in self.evidence.values():
            if not evidence.passed:
                return Setback(f"`{evidence.command}`: {evidence.how}", evidence.place)
        return self.bad_command

    @property
    def label(self) -> str:
        """Return its todo where that is certain, and otherwise its name."""
        if self.link.certain and 0 < len(self.link.todos) <= 2:
            return "+".join(self.link.todos)
        return self.name


@dataclass(frozen=True, slots=True)
class Request:
    """A request is a permission or a question that waits for the user."""

    id: str
    agent: str
    kind: str
    subject: str
    at: float
    call_id: str = ""
    reason: str = ""
    diff: str = ""
    warning: str = ""
    choices: tuple[str, ...] = ()
    freeform: bool = True
    session_rule: dict[str, Any] | None = None
    """This says in the runtime's terms what to allow for the session, where it offers that."""
    session_scope: str = ""
    writes: tuple[str, ...] = ()
    """A plain edit has every name here that the runtime gives for its files."""
    check_of: str = ""
    """It asks to run this todo's check."""

    @property
    def summary(self) -> str:
        if self.kind == "question":
            return self.subject
        return f"{self.kind} {self.on_one_line}"

    @property
    def on_one_line(self) -> str:
        if self.kind == "question":
            return self.subject
        return exactly(self.subject).replace("\n", "⏎ ")


class Refusal(NamedTuple):
    """A worker was asked for and never started."""

    brief: Brief
    link: Link
    agent: str
    at: float
    setback: Setback


class Background(NamedTuple):
    """This command runs on after its call has ended."""

    agent: str
    command: str
    on_purpose: bool
