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
from fleet_tui.session.paths import is_in_a_checkout

if TYPE_CHECKING:
    from fleet_tui.core.events import Event
    from fleet_tui.core.updates import Update


STARTING = "Starting the Copilot runtime…"
Leaving = Literal["crash", "quit", "hang up", "detach", "stop"]
Listener = Callable[[], None]
EventListener = Callable[[tuple[object, ...]], None]


class Traits(NamedTuple):
    """What kind of session a source gives."""

    read_only: str = ""
    """Why commands cannot work here. It is empty if they can."""
    label: str = ""
    """A word for the header, such as `watching`."""
    welcome: str = ""
    """What the user should know before typing the goal."""
    skips_planning: bool = False
    address: str = ""
    """The address of a runtime elsewhere, whose session other clients may hold too."""
    allowed: tuple[str, ...] = ()
    """The patterns that flags have allowed in advance. `*` stands for everything."""
    resumes: str = ""
    """The id of the session to resume. The run has that id only once the runtime has opened the session."""
    ends_in_review: bool = False
    """Whether the changes open by themselves when the work ends."""
    in_background: bool = False
    """Whether another process owns the fleet, so that it can run on when the screen has gone."""
    follows: bool = False
    """Whether that process was already running when this one joined it."""
    task_file: str = ""
    why_no_ticks: str = ""
    """Why the task file cannot be ticked. It is empty if it can."""
    optional: tuple[str, ...] = ()
    """The todos that the task file marks as optional."""
    offers_worktree: bool = False
    """Whether the user can still choose to start the work in a worktree."""
    lasting: bool = True
    """Whether the session can be resumed later."""


def traits_of(options: Options) -> Traits:
    allowed = ("*",) if options.allow_all else tuple(map(str, options.allowed))
    traits = Traits(skips_planning=options.fleet, address=options.connect, allowed=allowed, resumes=options.resume)
    is_free = not (options.connect or options.resume or options.commit or options.worktree)
    traits = traits._replace(offers_worktree=is_free and is_in_a_checkout(options.cwd))
    if tasks := options.tasks:
        return traits._replace(task_file=tasks.name, why_no_ticks=tasks.why_no_ticks, optional=tasks.optional)
    return traits


def first_run(options: Options, progress: str, logs: Path | None = None) -> Run:
    """Return the state that a session has before its first event."""
    return Run.starting_with(
        None if options.resume else options.tasks,
        time.time(),
        log_store=FileLogStore(logs),
        cwd=options.cwd,
        is_thrown_away=options.is_thrown_away,
        progress=progress,
        ticks=options.tick,
        wants_worktree=options.wants_worktree and is_in_a_checkout(options.cwd),
        max_credits=options.max_credits,
        max_workers=options.max_workers,
    )


class Source(ABC):
    """Keeps `run` up to date while `serve` runs. It may put another run in its place, as scrubbing does."""

    traits = Traits()
    options = Options("", {})
    """A source that only reads has none of its own."""
    leaving: Leaving = "crash"
    """Why `serve` is about to be cancelled."""
    left_running = False
    """Whether the fleet runs on in the background now that `serve` has ended."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._change_listeners: list[Listener] = []
        self._event_listeners: list[EventListener] = []
        self._reset_listeners: list[Listener] = []

    def subscribe_to_changes(self, listener: Listener) -> None:
        """Call the listener after each change of the run."""
        self._change_listeners.append(listener)

    def subscribe_to_events(self, listener: EventListener) -> None:
        """Call the listener with each batch of emitted events, once they have been folded."""
        self._event_listeners.append(listener)

    def subscribe_to_resets(self, listener: Listener) -> None:
        """Call the listener whenever the run has changed by more than the events that were emitted."""
        self._reset_listeners.append(listener)

    def notify_change(self) -> None:
        for listener in self._change_listeners:
            listener()

    def notify_reset(self) -> None:
        for listener in self._reset_listeners:
            listener()

    def emit(self, *events: "Event | Update") -> None:
        """Fold the events into the run, and tell the subscribers."""
        from fleet_tui.core import fold  # the first screen must not wait for this import

        for event in events:
            fold.apply(self.run, event)
        for listener in self._event_listeners:
            listener(events)
        self.notify_change()

    @abstractmethod
    async def serve(self) -> None:
        """Run until cancelled, and clean up then."""

    async def ready_for(self, command: Command[Any]) -> None:  # noqa: B027 - most sources are always ready
        """Wait until the command can be taken. Its time limit does not count this: it may be a wait for the user."""

    @abstractmethod
    async def carry_out(self, command: Command[Any]) -> object:
        """Return the command's value, or raise a Failure that says why there is none."""
