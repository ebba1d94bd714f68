"""Everything known about a session. The fold writes it; screens and printers only read it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fleet_tui.core.account import Account, Quota
from fleet_tui.core.change import Change
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.edits import History
from fleet_tui.core.errors import Failure
from fleet_tui.core.links import Brief, Link
from fleet_tui.core.log import Log, LogStore, NoLogStore
from fleet_tui.core.plan import Plan
from fleet_tui.core.shell import Verification
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.text import exactly

RUNTIME_CAP = 32
"""The most workers that the runtime runs at once."""
MOST_DEEDS = 200
TICK = 1e-6
PARENT = ""
"""The parent's id among the agents."""

_FLEET_NOTE = "Fleet deployed: "
"""What the runtime puts before the goal of a fleet that starts with no plan."""

WorkerState = Literal["running", "completed", "failed", "cancelled", "interrupted"]


@dataclass(slots=True)
class Call:
    """A tool call that has not ended."""

    tool: str
    arguments: dict[str, Any]
    place: int
    paths: list[str]
    is_check: bool = False


class Setback(NamedTuple):
    """Something that went wrong, and its place in the agent's log."""

    message: str
    place: int


class Evidence(NamedTuple):
    """The last run of a command that verifies."""

    command: str
    passed: bool
    how: str
    place: int


class Background(NamedTuple):
    """A command that runs on after its call has ended."""

    agent: str
    command: str
    on_purpose: bool


class CheckCall(NamedTuple):
    todos: tuple[str, ...]
    agent: str
    consented: bool


class Totals(NamedTuple):
    """The cost that a session's shutdowns add up to, and what the last of them said."""

    tokens: int = 0
    credits: float = 0
    models: dict[str, tuple[int, int]] = {}
    last_tokens: int = 0
    last_credits: float = 0
    premium_requests: float = 0
    last_premium_requests: float = 0


@dataclass(slots=True)
class Batch:
    """The todos that an agent claimed and the workers that it started, in one reply."""

    claims: list[str] = field(default_factory=list)
    earlier_claims: list[str] = field(default_factory=list)
    """From the replies just before it, which started no worker."""
    workers: list[str] = field(default_factory=list)


class Unread(NamedTuple):
    text: str
    receipt: str | None = None
    """The runtime's id for it, once it has been handed over."""


@dataclass(slots=True, eq=False)
class Agent:
    """The parent or a worker."""

    id: str
    name: str
    log: Log
    brief: Brief = field(default_factory=Brief)
    link: Link = field(default_factory=Link)
    runtime_id: str = ""
    started_by: str = PARENT
    kind: str = ""
    model: str = ""
    state: WorkerState = "running"
    started: float = 0
    ended: float | None = None
    heard: float = 0
    """When it last gave a sign of life."""
    tokens: int | None = None
    counted: int = 0
    """The sum over its calls. Its end reports a total too, and the cost of a call can still follow that."""
    credits: float | None = None
    reply: str = ""
    replied_at: float = 0
    unread: dict[str, Unread] = field(default_factory=dict)
    """The user's messages that it has not been given yet, by the id of their command."""
    error: str = ""
    outage: str = ""
    """The cause of its last error, if that lay with the sign-in, the quota or the provider."""
    retries: int = 0
    retry_cause: str = ""
    calls: dict[str, Call] = field(default_factory=dict)
    speaking: tuple[str, int] | None = None
    """The id of the message that it streams, and its place in the log."""
    thinking: int | None = None
    """The place in the log of the reasoning that it streams."""
    thought: bool = False
    """The reasoning for its coming message is in the log already."""
    said_at: str = ""
    """The timestamp of its last whole message. Reasoning from before that may still trail in."""
    compacting: bool = False
    spoken: deque[str] = field(default_factory=lambda: deque(maxlen=16))
    """The ids of its last whole messages, whose words may still trail in."""
    in_turn: bool = False
    turn_started: float = 0
    turn_tools: set[str] = field(default_factory=set)
    woken: bool = False
    rests: list[tuple[float, float]] = field(default_factory=list)
    """From each end to the message that woke it again."""
    files: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Lines added and removed in each file that it changed."""
    deeds: deque[int] = field(default_factory=lambda: deque(maxlen=MOST_DEEDS))
    """The places in the log of its last commands and writes."""
    wrote_at: dict[str, float] = field(default_factory=dict)
    tried: dict[str, int] = field(default_factory=dict)
    """Each file that it wrote or tried to, and the place in the log."""
    bad_write: Setback | None = None
    bad_command: Setback | None = None
    """Its last command that did more than look, if that failed and was none that verifies."""
    evidence: dict[Verification, Evidence] = field(default_factory=dict)
    batch: Batch = field(default_factory=Batch)
    """Of its own current reply."""
    born_in: Batch | None = None
    changed_at: float = 0
    """When it last wrote a file, or ran a command that may have."""
    over_budget: str = ""
    """What it had spent when it was stopped for that."""

    @property
    def setback(self) -> Setback | None:
        """What speaks against its work being done."""
        failed = (Setback(f"`{e.command}`: {e.how}", e.place) for e in self.evidence.values() if not e.passed)
        return self.bad_write or next(failed, self.bad_command)

    @property
    def label(self) -> str:
        """Its todo where that is certain, else its name."""
        return "+".join(self.link.todos) if self.link.certain and 0 < len(self.link.todos) <= 2 else self.name


@dataclass(frozen=True, slots=True)
class Request:
    """A permission or a question that waits for the user."""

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
    """What to allow for the session, in the runtime's terms, where it offers that."""
    session_scope: str = ""
    writes: tuple[str, ...] = ()
    """Of a plain edit: every name that the runtime gives for its files."""
    check_of: str = ""
    """The todo whose check it is."""

    @property
    def summary(self) -> str:
        return self.subject if self.kind == "question" else f"{self.kind} {self.on_one_line}"

    @property
    def on_one_line(self) -> str:
        return self.subject if self.kind == "question" else exactly(self.subject).replace("\n", "⏎ ")


class Refusal(NamedTuple):
    """A worker that was asked for and never started."""

    brief: Brief
    link: Link
    agent: str
    at: float
    setback: Setback


class Revision(NamedTuple):
    text: str
    plan: Plan


class Approval(NamedTuple):
    request_id: str
    summary: str
    recommended: str


class Check(NamedTuple):
    command: str
    exit_code: int | None = None
    output: str = ""
    running: bool = True
    cut_off: bool = False

    @property
    def failed(self) -> bool:
        return not (self.running or self.cut_off) and self.exit_code != 0

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class FileChange(NamedTuple):
    path: str
    added: int
    removed: int
    diff: str = ""


class Rights(NamedTuple):
    """What Copilot's own settings allow or restrict in this session."""

    saved: tuple[str, ...] = ()
    """Patterns that need no asking, `*` for everything."""
    sandboxed: bool = False


class Branch(NamedTuple):
    name: str
    tip: str
    commits: int
    remarks: tuple[str, ...]


class Moment(NamedTuple):
    """Where the user stands in a finished session."""

    number: int
    total: int
    what: str


@dataclass(eq=False)
class Run:
    log_store: LogStore = field(default_factory=NoLogStore)
    version: int = 0
    """Rises with every change except streamed text, which raises its log's version alone."""
    at: float = 0

    id: str = ""
    title: str = ""
    cwd: str = ""
    model: str = ""
    """Chosen by the user during the session."""
    mode: str = "interactive"
    action: str = ""
    goal: str = ""
    began: float = 0
    prompted_at: float = 0
    stopped_at: float = 0

    plan: Plan = field(default_factory=Plan)
    plan_text: str = ""
    plan_path: str = ""
    status_at: dict[str, float] = field(default_factory=dict)
    explained: set[str] = field(default_factory=set)
    """Todos whose description was rewritten together with their status."""
    last_changed: list[str] = field(default_factory=list)
    """The todos whose status the latest change of the tables set."""
    revisions: list[Revision] = field(default_factory=list)
    approval: Approval | None = None
    tasks: TaskFile | None = None
    """The file that the plan came from, while no model has been told of it."""
    ticks: bool = False
    edits: list[Change] = field(default_factory=list)
    """The user's changes to the todos that can still be undone."""

    workers: dict[str, Agent] = field(default_factory=dict)
    by_runtime_id: dict[str, Agent] = field(default_factory=dict)
    requests: dict[str, Request] = field(default_factory=dict)
    allows_edits: bool = False
    """The user has allowed edits in the working folder, for this run."""
    granted: dict[str, Request] = field(default_factory=dict)
    """Requests that this covers, until the runtime has been told so. They do not wait for the user."""
    refusals: list[Refusal] = field(default_factory=list)
    unstarted: dict[str, tuple[Agent, Call]] = field(default_factory=dict)
    """Dispatches that succeeded with no start recorded, and who made them."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Workers by the name that the call which started them returned, where events name them by no other."""
    background: dict[str, Background] = field(default_factory=dict)
    """By the shell's id."""
    hooks: dict[str, str] = field(default_factory=dict)
    """The worker that each running hook is about."""
    written_off: set[str] = field(default_factory=set)
    """Workers that had been cut off when the user gave the parent its latest prompt."""
    receipts: deque[str] = field(default_factory=lambda: deque(maxlen=64))
    """The runtime's ids of the last messages that the parent read."""
    moved_on_at: float = 0
    """The start of the parent's last turn that dispatched more work or ended its reply."""
    rested_at: float = 0
    """The start of its last turn that ended its reply."""

    alive: bool = False
    """A runtime holds the session."""
    settled: bool = True
    """No further turn is about to begin."""
    end_due: bool = False
    """There was work whose end has not been taken up yet. Until then, nobody may take the run for ended."""
    finishing: bool = False
    """The work has ended, and the check and the diff are being taken."""
    waiting_until: float = 0
    """When the wait for commands in the background runs out, by the wall clock; 0 if none is waited for."""
    aborted: bool = False
    halt: str = ""
    """The limit that stopped the run: `continuations` or `credits`."""
    closed: bool = False
    """It was shut down in good order."""
    crashed: bool = False
    """It was once taken up again without that. The runtime's diff then starts anew."""
    resumed: bool = False
    """Taken up again, and not yet told to continue."""
    joined: bool = False
    """It was running on a shared runtime when this client came."""
    summary: str = ""
    check: Check | None = None
    checks: dict[str, TodoCheck] = field(default_factory=dict)
    check_each: str = ""
    check_retries: int = 2
    check_calls: dict[str, CheckCall] = field(default_factory=dict)
    """The checks that run, by their call's id."""
    own_notes: list[str] = field(default_factory=list)
    """Those that have been folded, and will come again from the runtime."""
    changes: list[FileChange] | None = None
    """The runtime's own diff, which is taken where not every change is recorded."""
    history: History = field(default_factory=History)
    taken_back: dict[str, tuple[str, list[int], int]] = field(default_factory=dict)
    """For each such todo the status that it had, the edits that took it back, and how many `edits` there were then."""
    reverted_at: float = 0
    """When the user last had files taken back, restored or put back."""
    branch: Branch | None = None
    totals: Totals = field(default_factory=Totals)
    unassigned_tokens: int = 0
    unassigned_credits: float = 0
    """What those totals hold beyond the agents' own costs."""
    premium_requests: float | None = None
    """It is None where the account is billed otherwise, or nothing has been billed yet."""
    account: Account | None = None
    quota: Quota | None = None
    sign_in_refused: bool = False
    """GitHub answered a call with 401, and no call has succeeded since."""
    runtime_version: str = ""
    flags: list[str] = field(default_factory=list)
    """Those that it was ever started with."""
    rights: Rights = field(default_factory=Rights)

    progress: str = ""
    """What the source is busy with before the session can be used."""
    fault: Failure | None = None
    untrusted: list[str] = field(default_factory=list)
    """The folder's hook and MCP files, while the user is asked about them."""
    notices: list[str] = field(default_factory=list)
    damaged_lines: list[int] = field(default_factory=list)
    max_credits: float | None = None
    max_workers: int | None = None
    moment: Moment | None = None

    memo: Any = None
    """Where `facts` keeps what it has worked out from this version."""

    def __post_init__(self) -> None:
        self.parent = Agent(PARENT, "parent", Log(self.log_store))

    @classmethod
    def starting_with(cls, tasks: TaskFile | None, now: float, **fields: Any) -> "Run":
        """A task file's plan is up for review from the start, before there is any runtime."""
        if tasks:
            fields |= {"tasks": tasks, "plan": tasks.plan, "plan_text": tasks.text, "goal": tasks.title, "mode": "plan"}
            fields |= {"at": now, "began": now, "revisions": [Revision(tasks.text, tasks.plan)]}
            fields["notices"] = [*tasks.notes, *tasks.faults]
        return cls(**fields)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "memo": None}

    def advance(self, to: float = 0) -> None:
        """The clock always moves on, so that times keep the events' order even where timestamps are equal or wrong."""
        self.at = to if to > self.at else self.at + TICK

    def agent(self, agent_id: str) -> Agent:
        return self.workers.get(agent_id, self.parent)

    @property
    def agents(self) -> list[Agent]:
        return [self.parent, *self.workers.values()]

    @property
    def current_model(self) -> str:
        if self.model or self.account is None:
            return self.model
        return self.account.model

    @property
    def quota_warning(self) -> str:
        return self.quota.warning if self.quota else ""

    @property
    def cap(self) -> int:
        return self.max_workers or RUNTIME_CAP

    @property
    def stage(self) -> str:
        """`goal`, `planning`, or the action that the work is done under."""
        if not self.began:
            return "goal"
        if self.mode == "plan":
            return "planning"
        return self.action or ("autopilot_fleet" if any(w.link.todos for w in self.workers.values()) else self.mode)

    @property
    def carrying_out(self) -> bool:
        return self.stage not in ("goal", "planning", "exit_only")

    @property
    def reviewable(self) -> bool:
        """A plan waits for approval, or lies ready with nobody at work on it."""
        at_rest = self.alive and self.settled and self.stage in ("planning", "exit_only")
        given = self.tasks is not None and self.settled and self.stage == "planning" and not self.fault
        return self.approval is not None or given or (at_rest and bool(self.plan_text or self.plan.todos))

    @property
    def undoable_take_back(self) -> str | None:
        """The todo that was taken back last, unless a todo has been edited since."""
        last = next(reversed(self.taken_back), None)
        return last if last is not None and self.taken_back[last][2] >= len(self.edits) else None

    @property
    def closing_words(self) -> str:
        return self.summary or (self.parent.reply if self.parent.replied_at > self.prompted_at else "")

    @property
    def heading(self) -> str:
        first = self.plan_text.lstrip()[:300].partition("\n")[0]
        return first.lstrip("# ") if first.startswith("#") else (self.title or self.goal).removeprefix(_FLEET_NOTE)
