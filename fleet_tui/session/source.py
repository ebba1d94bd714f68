"""Where a session's events come from, and where its commands go."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from fleet_tui.core.commands import Command
from fleet_tui.core.state import Run
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.options import Options

if TYPE_CHECKING:
    from fleet_tui.core.events import Event
    from fleet_tui.core.updates import Update


STARTING = "Starting the Copilot runtime…"
Leaving = Literal["crash", "quit", "hang up", "detach", "stop"]


class Traits(NamedTuple):
    """What kind of session a source gives."""

    read_only: str = ""
    """Why commands cannot work here; empty if they can."""
    label: str = ""
    """A word for the header, such as `watching`."""
    welcome: str = ""
    """What the user should know before the goal."""
    skips_planning: bool = False
    address: str = ""
    """Of a runtime elsewhere, whose session other clients may hold too."""
    allowed: tuple[str, ...] = ()
    """The patterns that flags have allowed ahead; `*` for everything."""
    resumes: str = ""
    """The session that it takes up, whose id the run has only once the runtime has opened it."""
    ends_in_review: bool = False
    """Its changes open by themselves when the work ends."""
    in_background: bool = False
    """Another process owns the fleet, so it can run on when the screen has gone."""
    follows: bool = False
    """That process was there already."""
    task_file: str = ""
    optional: tuple[str, ...] = ()
    """The todos that this file marks so."""
    lasting: bool = True
    """The session can be resumed later."""


def traits_of(options: Options) -> Traits:
    allowed, tasks = ("*",) if options.allow_all else tuple(map(str, options.allowed)), options.tasks
    traits = Traits(skips_planning=options.fleet, address=options.connect, allowed=allowed, resumes=options.resume)
    return traits._replace(task_file=Path(tasks.path).name, optional=tasks.optional) if tasks else traits


def first_run(options: Options, progress: str, logs: Path | None = None) -> Run:
    return Run.starting_with(
        None if options.resume else options.tasks,
        time.time(),
        log_store=FileLogStore(logs),
        cwd=options.cwd,
        progress=progress,
        ticks=options.tick,
        max_credits=options.max_credits,
        max_workers=options.max_workers,
    )


class Source(ABC):
    """Keeps `run` up to date while `serve` runs. It may put another run in its place, as scrubbing does."""

    traits = Traits()
    leaving: Leaving = "crash"
    """Why `serve` is about to be cancelled."""
    left_running = False

    def __init__(self, run: Run) -> None:
        self.run = run
        self.on_change: Callable[[], None] = lambda: None
        self.on_events: Callable[[tuple[object, ...]], None] = lambda events: None
        self.on_reset: Callable[[], None] = lambda: None
        """The run has changed by more than the events that were emitted."""

    def emit(self, *events: "Event | Update") -> None:
        from fleet_tui.core import fold  # the first screen must not wait for it

        for event in events:
            fold.apply(self.run, event)
        self.on_events(events)
        self.on_change()

    @abstractmethod
    async def serve(self) -> None:
        """Run until cancelled, and clean up then."""

    async def ready_for(self, command: Command[Any]) -> None:  # noqa: B027 - most sources are always ready
        """Wait until the command can be taken. Its time limit does not count this: it may be a wait for the user."""

    @abstractmethod
    async def carry_out(self, command: Command[Any]) -> object:
        """Return the command's value, or raise a Failure that says why there is none."""
