"""fleet-tui's own events: what a source learns or does, and the runtime has no event for. Each is plain data."""

from dataclasses import dataclass

from fleet_tui.core.account import Account, ModelOffer, Quota
from fleet_tui.core.agents import Request
from fleet_tui.core.branch import Draft
from fleet_tui.core.change import Change
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.records import FileChange, Moment, Rights
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.worktree import Worktree


@dataclass
class Update:
    pass


# The source


@dataclass
class Progressed(Update):
    text: str
    """The source is busy with this before the session can be used. It is empty once that is done."""


@dataclass
class Identified(Update):
    id: str
    cwd: str
    title: str = ""


@dataclass
class WorktreeWanted(Update):
    wanted: bool


@dataclass
class PlaceAsked(Update):
    other_fleet: str
    """It is empty once the user has answered."""


@dataclass
class SetupPrinted(Update):
    lines: list[str]


@dataclass
class WorktreeEntered(Update):
    worktree: Worktree
    tasks: TaskFile | None


@dataclass
class AliveChanged(Update):
    alive: bool


@dataclass
class Faulted(Update):
    message: str
    exit_code: int


@dataclass
class Restarted(Update):
    pass


@dataclass
class CutOff(Update):
    """Nothing runs any more, whatever was open."""


@dataclass
class Noted(Update):
    """The user should be told this, once."""

    text: str


@dataclass
class TrustAsked(Update):
    files: tuple[str, ...]
    """It is empty once the user has answered."""


@dataclass
class LineDamaged(Update):
    number: int


@dataclass
class MomentShown(Update):
    moment: Moment


@dataclass
class CaughtUp(Update):
    """A session with a history has been opened."""

    mode: str
    at_work: bool


@dataclass
class AccountRead(Update):
    account: Account
    quota: Quota | None
    offers: tuple[ModelOffer, ...] | None = None


# The plan


@dataclass
class TodosRead(Update):
    plan: Plan
    touched: tuple[Todo, ...] | None = None
    """Only these rows can have changed. It is None if that is not known."""
    at: float = 0


@dataclass
class TodosEdited(Update):
    change: Change


@dataclass
class EditUndone(Update):
    pass


@dataclass
class PlanRead(Update):
    text: str
    path: str


# The work


@dataclass
class ModeSet(Update):
    mode: str


@dataclass
class ModelChosen(Update):
    model: str


@dataclass
class WorkBegan(Update):
    action: str


@dataclass
class SettledChanged(Update):
    settled: bool


@dataclass
class CallHeld(Update):
    """A pause holds a call before it has begun or after it has ended. To the runtime, it runs all that time."""

    agent: str
    call: str
    state: str
    """It is `waiting` and then `running` in the first case, and `ok` or `failed` in the second."""
    at: float


@dataclass
class RequestAnswered(Update):
    id: str


@dataclass
class NoteMade(Update):
    """One of `notes` is folded ahead of its echo in the session's events."""

    topic: str
    message: str


@dataclass
class RequestRaised(Update):
    """fleet-tui asks this itself, and the runtime knows nothing of it."""

    request: Request


@dataclass
class TickingChosen(Update):
    ticks: bool


@dataclass
class RightsRead(Update):
    rights: Rights


@dataclass
class BackgroundAwaited(Update):
    until: float


@dataclass
class EditsAllowed(Update):
    allowed: bool


@dataclass
class GrantWithheld(Update):
    """A request that looked like an edit in the working folder is none, and waits for the user after all."""

    id: str


@dataclass
class Printed(Update):
    """One of Copilot's commands has answered with this text."""

    command: str
    text: str


@dataclass
class MessageQueued(Update):
    id: str
    """This is the id of the command that brought the message."""
    agent: str
    text: str


@dataclass
class MessageHandedOver(Update):
    """The runtime has taken a message for the parent, and calls it `receipt`."""

    id: str
    receipt: str


@dataclass
class MessageRefused(Update):
    id: str
    agent: str


@dataclass
class CostRead(Update):
    agent: str
    tokens: int
    credits: float | None


@dataclass
class PremiumRequestsRead(Update):
    count: float


# The ending


@dataclass
class EndDue(Update):
    due: bool


@dataclass
class FinishingChanged(Update):
    finishing: bool
    ended_at: float = 0
    """The finishing ended then, by the wall clock."""


@dataclass
class ChangesRead(Update):
    changes: tuple[FileChange, ...]


@dataclass
class DraftChanged(Update):
    draft: Draft | None


@dataclass
class ChecksConsented(Update):
    commands: tuple[str, ...]


@dataclass
class FinalCheckGiven(Update):
    command: str


@dataclass
class ProgramsAllowed(Update):
    programs: tuple[str, ...]


@dataclass
class AllowedForTheSession(Update):
    pattern: str


@dataclass
class TokensAllowed(Update):
    tokens: int


@dataclass
class LimitsSet(Update):
    max_credits: float | None
    max_workers: int | None
