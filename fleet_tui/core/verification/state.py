"""What verification knows: each todo's verdict, the calls that it holds, and the commands that run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple

from fleet_tui.core.checks import CheckState, Result
from fleet_tui.core.plan import Plan


class Rules(NamedTuple):
    each: str = ""
    """Every todo must pass this command."""
    retries: int = 2
    jobs: int = 4


@dataclass(frozen=True)
class ShellStep:
    command: str


@dataclass(frozen=True)
class ReviewStep:
    """It comes last, so that nobody pays for the review of work that fails its commands."""


Step = ShellStep | ReviewStep
"""A step is one thing that a todo must pass. Whoever carries out `effects.StartJob` knows how to run each kind."""


class Subject(NamedTuple):
    """A verdict is about this and nothing else."""

    todo: str
    steps: tuple[Step, ...]
    files: int
    """This is the version of the files on which the first step began."""
    attempt: int


class Neighbour(NamedTuple):
    """A neighbour is a worker that may be in the middle of an edit."""

    agent: str
    label: str
    files: tuple[str, ...]
    started: tuple[str, ...] = ()
    """It waits for these workers of its own, so they must not wait for it."""


class Occasion(NamedTuple):
    """This says why a check runs."""

    claimed_by: str | None = None
    """This agent says that the todo is done, and is sent back if it is not."""
    repeats: bool = False
    """The final round repeats an expired pass. Such checks share their commands' runs."""


# The verdicts


@dataclass(frozen=True)
class Unchecked:
    NAME: ClassVar[CheckState] = ""


@dataclass(frozen=True)
class DoneBefore:
    """The todo was done before the work began, so it is not checked unless the user asks."""

    NAME: ClassVar[CheckState] = ""


@dataclass(frozen=True)
class Queued:
    NAME: ClassVar[CheckState] = "checking"
    occasion: Occasion
    number: int
    """Lower numbers run first."""


@dataclass(frozen=True)
class Checking:
    NAME: ClassVar[CheckState] = "checking"
    occasion: Occasion
    subject: Subject
    remaining: tuple[Step, ...]
    job: int | None = None
    """It is None between two steps."""
    alone: bool = False
    """This is the last try, and no other check runs beside it."""
    neighbours: tuple[Neighbour, ...] = ()
    """These were at work when it began."""


@dataclass(frozen=True)
class AwaitingLastTry:
    """The check failed with no retry left, but another check or a neighbour's edit may have been the cause."""

    NAME: ClassVar[CheckState] = "not passed"
    occasion: Occasion
    number: int
    waits_for: frozenset[str]


@dataclass(frozen=True)
class Passed:
    NAME: ClassVar[CheckState] = "passed"
    subject: Subject


@dataclass(frozen=True)
class SentBack:
    NAME: ClassVar[CheckState] = "sent back"
    subject: Subject
    result: Result
    agent: str
    times: int
    neighbours: tuple[Neighbour, ...] = ()


@dataclass(frozen=True)
class Failed:
    NAME: ClassVar[CheckState] = "failed"
    subject: Subject
    result: Result


@dataclass(frozen=True)
class Regressed:
    NAME: ClassVar[CheckState] = "regressed"
    subject: Subject
    result: Result
    blamed: tuple[str, ...]


@dataclass(frozen=True)
class CutOff:
    """The check was stopped, so it has neither passed nor failed."""

    NAME: ClassVar[CheckState] = "cut off"


@dataclass(frozen=True)
class Accepted:
    """The user has said that the todo is done, whatever its check says."""

    NAME: ClassVar[CheckState] = "accepted"


UnderWay = Queued | Checking | AwaitingLastTry
Settled = Passed | Regressed | Accepted | DoneBefore
"""With one of these verdicts a todo may be done, and its dependents may start."""
NotPassed = SentBack | Failed | Regressed
Verdict = Unchecked | UnderWay | Settled | NotPassed | CutOff


@dataclass(frozen=True)
class Entry:
    """An entry is all that is known of one todo's check."""

    verdict: Verdict = field(default_factory=Unchecked)
    steps: tuple[Step, ...] = ()
    required: tuple[str, ...] = ()
    declined: frozenset[str] = frozenset()
    attempt: int = 0
    """It rises whenever somebody sets the todo back, which withdraws every claim that it is done."""
    last_pass: Subject | None = None
    failures: tuple[str, ...] = ()
    """An agent stands here once for each of its claims that failed."""
    blocked_by_user: bool = False
    dropped_by_user: bool = False


# What is held, and what runs


@dataclass(frozen=True)
class ToolCall:
    """An agent is about to call a tool, and is held until the ticket is answered. This is also an input."""

    ticket: int
    agent: str
    starts: tuple[str, ...] = ()
    finishes: tuple[str, ...] = ()
    """It marks these todos done. Each stands after those that it depends on."""
    removes: tuple[str, ...] = ()
    together: tuple[str, ...] = ()
    """It hands these todos to one worker, which may do them one after another."""
    beside_edits: bool = False
    """Other calls of the same reply may change files. None of them runs while this one is held."""
    has_unread: bool = False
    """Others have changed files that the agent has read, and it learns that only from the answer to this call."""
    ends_its_work: bool = False
    """A worker has no todo left after it, so its report comes next."""
    has_waited: bool = False


@dataclass(frozen=True)
class Stop:
    """An agent is about to end its turn, and is held until the ticket is answered. This is also an input."""

    ticket: int
    agent: str
    todos: tuple[str, ...] = ()
    """It was given these todos to do."""


@dataclass(frozen=True)
class Claim:
    """An agent says that these todos are done."""

    kind: Literal["call", "stop", "postponed"]
    """A postponed claim holds nothing, since its call was refused so that the edits beside it could run."""
    agent: str
    attempts: Mapping[str, int]
    """These are the todos, in order, with the attempt that each was in when the claim was made."""
    marks: frozenset[str] = frozenset()
    """No call will mark these done, so verification does that when they pass."""
    starts: tuple[str, ...] = ()
    checked: frozenset[str] = frozenset()
    """A check has been started for these, and its verdict decides."""
    after_reply: float | None = None
    """It waits until the calls of this reply have run."""


@dataclass(frozen=True)
class Job:
    """A job is one run of one step, for one todo or for several that share it."""

    number: int
    step: Step
    todos: tuple[str, ...]
    had_company: bool = False
    stopping: bool = False


class FinalRound(NamedTuple):
    ticket: int
    each_is_shared: bool
    number: int = 0


@dataclass(frozen=True)
class World:
    """The world is what verification is shown of the run. This is also an input."""

    plan: Plan = field(default_factory=Plan)
    files: int = 0
    changed_by: Mapping[str, int] = field(default_factory=dict)
    """It has the version of the files that each author's latest change made."""
    neighbours: tuple[Neighbour, ...] = ()
    replies: Mapping[str, float] = field(default_factory=dict)
    """It has the reply that each agent is in the middle of, known by the time at which that began."""
    stopped: frozenset[str] = frozenset()
    """These agents have failed or been stopped."""
    guarded: bool = False
    """The plan is being carried out. Until then, the agents may change it as they like."""
    halted: bool = False
    """The run was stopped or has just been resumed, so nothing starts unasked."""
    dropped: frozenset[str] = frozenset()
    """The user has taken these todos back, so nobody waits for their checks."""
    reviews: bool = False
    done_unreviewed: frozenset[str] = frozenset()


@dataclass
class State:
    rules: Rules = field(default_factory=Rules)
    world: World = field(default_factory=World)
    entries: dict[str, Entry] = field(default_factory=dict)
    arrivals: dict[int, ToolCall | Stop] = field(default_factory=dict)
    """These wait for a check before they can be looked at. They and the claims are kept by their ticket."""
    claims: dict[int, Claim] = field(default_factory=dict)
    jobs: dict[int, Job] = field(default_factory=dict)
    untold: dict[str, str] = field(default_factory=dict)
    """It has the todo on which an agent's postponed claim failed, until that agent has been told."""
    unheeded: dict[str, str] = field(default_factory=dict)
    """It has the todo for which a worker was sent back, until that worker makes another call."""
    deferred: dict[str, Mapping[str, int]] = field(default_factory=dict)
    """It has the todos that a worker is taken to claim when it ends its turn, with the attempt that each is in."""
    final_round: FinalRound | None = None
    last_number: int = 0
    closed: bool = False

    def copy(self) -> "State":
        """Everything in the dictionaries is frozen, so a change to the copy cannot reach the original."""
        return replace(
            self,
            entries=dict(self.entries),
            arrivals=dict(self.arrivals),
            claims=dict(self.claims),
            jobs=dict(self.jobs),
            untold=dict(self.untold),
            unheeded=dict(self.unheeded),
            deferred=dict(self.deferred),
        )

    def entry(self, todo: str) -> Entry:
        return self.entries.get(todo, _NO_ENTRY)

    def verdict(self, todo: str) -> Verdict:
        return self.entry(todo).verdict

    @property
    def held_agents(self) -> set[str]:
        held = {arrival.agent for arrival in self.arrivals.values()}
        return held | {claim.agent for claim in self.claims.values() if claim.kind != "postponed"}

    @property
    def waiting_agents(self) -> set[str]:
        """Return the agents that are held, and those whose postponed claim is open."""
        return self.held_agents | {claim.agent for claim in self.claims.values()}

    def concerns(self, agent: str) -> bool:
        """Say whether even a call that touches no todo must be shown to verification."""
        if agent in self.untold or agent in self.unheeded:
            return True
        return any(claim.agent == agent for claim in self.claims.values())


_NO_ENTRY = Entry()
