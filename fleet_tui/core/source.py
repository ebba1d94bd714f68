"""What a screen or a printer may ask of the place that its run comes from."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure
from fleet_tui.core.state import Request, Run

Trust = Literal["no", "session", "user"]


class WorkerType(NamedTuple):
    name: str
    origin: str
    description: str


class Listing(NamedTuple):
    """A session in the picker."""

    id: str
    title: str
    cwd: str
    changed: float
    progress: str = ""
    live: bool = False


class Controls(Protocol):
    """Commands to a live session. Each raises a Failure that says why, if it cannot be carried out."""

    async def send(self, text: str) -> None:
        """The goal, a message to the parent or, while a plan waits for approval, feedback."""

    async def plan_again(self, goal: str) -> None: ...

    async def approve(self, action: str, remarks: str = "") -> None: ...

    async def request_changes(self, feedback: str) -> None: ...

    async def write_plan(self, text: str) -> None: ...

    async def edit_todos(self, change: Change) -> Change:
        """Return what really changed."""

    async def allow(self, request: Request, *, for_session: bool = False) -> None: ...

    async def deny(self, request: Request, reason: str = "") -> None: ...

    async def answer(self, request: Request, text: str) -> None: ...

    async def message_worker(self, worker: str, text: str) -> None: ...

    async def stop_worker(self, worker: str) -> None: ...

    async def stop_all(self) -> None: ...

    async def retry(self, todo: str, note: str) -> None: ...

    async def go_on(self, action: str = "") -> None:
        """Start the interrupted todos again, and carry on with whatever is left."""

    async def read_changes(self) -> None:
        """Bring `run.changes` up to date."""

    async def worker_types(self) -> list[WorkerType]: ...

    async def models(self) -> list[str]: ...

    async def use_model(self, model: str) -> None: ...


class Source(ABC):
    """Keeps `run` up to date while `serve` runs, and calls `on_change` when it has changed."""

    read_only = ""
    """Why commands cannot work here; empty if they can."""
    label = ""
    """A word for the header, such as `watching`."""
    welcome = ""
    """What the user should know before the goal."""
    skips_planning = False
    shared = False
    """Other clients may hold the session too."""
    lasting = True
    """The session can be taken up again later."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.on_change: Callable[[], None] = lambda: None

    def changed(self) -> None:
        self.run.version += 1
        self.on_change()

    @property
    def resume_command(self) -> str:
        return f"fleet-tui resume {self.run.id}"

    @abstractmethod
    async def serve(self) -> None:
        """Run until cancelled, and clean up then."""

    async def controls(self) -> Controls:
        """Wait until the session can take commands."""
        raise Failure(self.read_only)

    def trust(self, answer: Trust) -> None:
        """Answer the question that `run.untrusted` stands for."""
        raise NotImplementedError

    def restart(self) -> None:
        """Try again after `run.fault`."""
        raise NotImplementedError

    def seek(self, target: int | Literal["problem"]) -> None:
        """Move by so many moments of a finished session, or to the next with a new problem."""
        raise Failure("Only a watched session can be scrubbed through: `fleet-tui watch`.")
