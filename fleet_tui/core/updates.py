"""fleet-tui's own events: what a source learns or does, and the runtime has no event for. Each is plain data."""

from dataclasses import dataclass

from fleet_tui.core.change import Change
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.state import FileChange, Moment


@dataclass(frozen=True)
class Update:
    pass


# The source


@dataclass(frozen=True)
class Progressed(Update):
    text: str
    """What the source is busy with before the session can be used. Empty once it is done."""


@dataclass(frozen=True)
class Identified(Update):
    id: str
    cwd: str
    title: str = ""


@dataclass(frozen=True)
class AliveChanged(Update):
    alive: bool


@dataclass(frozen=True)
class Faulted(Update):
    message: str
    exit_code: int


@dataclass(frozen=True)
class Restarted(Update):
    pass


@dataclass(frozen=True)
class CutOff(Update):
    """Nothing runs any more, whatever was open."""


@dataclass(frozen=True)
class Noted(Update):
    """Something that the user should be told, once."""

    text: str


@dataclass(frozen=True)
class TrustAsked(Update):
    files: tuple[str, ...]
    """Empty once it is answered."""


@dataclass(frozen=True)
class LineDamaged(Update):
    number: int


@dataclass(frozen=True)
class MomentShown(Update):
    moment: Moment


@dataclass(frozen=True)
class CaughtUp(Update):
    """A session with a history has been opened."""

    mode: str
    at_work: bool


# The plan


@dataclass(frozen=True)
class TodosRead(Update):
    plan: Plan
    touched: tuple[Todo, ...] | None = None
    """The only rows that can have changed, if that is known."""
    at: float = 0


@dataclass(frozen=True)
class TodosEdited(Update):
    change: Change


@dataclass(frozen=True)
class EditUndone(Update):
    pass


@dataclass(frozen=True)
class PlanRead(Update):
    text: str
    path: str


# The work


@dataclass(frozen=True)
class ModeSet(Update):
    mode: str


@dataclass(frozen=True)
class ModelChosen(Update):
    model: str


@dataclass(frozen=True)
class WorkBegan(Update):
    action: str


@dataclass(frozen=True)
class SettledChanged(Update):
    settled: bool


@dataclass(frozen=True)
class RequestAnswered(Update):
    id: str


@dataclass(frozen=True)
class MessageQueued(Update):
    id: str
    """Of the command that brought it."""
    agent: str
    text: str


@dataclass(frozen=True)
class MessageHandedOver(Update):
    """The runtime has taken a message for the parent, and calls it `receipt`."""

    id: str
    receipt: str


@dataclass(frozen=True)
class MessageRefused(Update):
    id: str
    agent: str


@dataclass(frozen=True)
class CostRead(Update):
    agent: str
    tokens: int
    credits: float | None


# The ending


@dataclass(frozen=True)
class FinishingChanged(Update):
    finishing: bool


@dataclass(frozen=True)
class ChangesRead(Update):
    changes: tuple[FileChange, ...]


@dataclass(frozen=True)
class CheckNotRun(Update):
    command: str
    reason: str
