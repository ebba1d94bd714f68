"""What verification asks to be done. Effects are carried out in order, and all of them before the next input."""

from dataclasses import dataclass

from fleet_tui.core.change import Change
from fleet_tui.core.notes import Note
from fleet_tui.core.verification.state import Job


@dataclass(frozen=True)
class Record:
    note: Note


@dataclass(frozen=True)
class Store:
    """The todos' tables are to be changed."""

    change: Change


@dataclass(frozen=True)
class Answer:
    """Whoever holds this ticket may go on."""

    ticket: int
    refusal: str = ""
    """The agent is told this in place of making its call, or of ending its turn."""
    truth: str = ""
    """The parent must know this of a worker that ends."""


@dataclass(frozen=True)
class StartJob:
    """The job's end must be reported as `JobEnded`, also when it was stopped."""

    job: Job
    agent: str | None
    """This agent waits for it."""
    continued: tuple[str, ...]
    """For these todos it is not the first step of their run."""


@dataclass(frozen=True)
class StopJob:
    job: int


@dataclass(frozen=True)
class StartTimer:
    number: int
    seconds: float


@dataclass(frozen=True)
class Notify:
    text: str


Effect = Record | Store | Answer | StartJob | StopJob | StartTimer | Notify
