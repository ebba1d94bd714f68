"""What the user can ask of a session. A command is plain data with an id and a time limit, and so is its result."""

from dataclasses import dataclass, field
from secrets import token_hex
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar, cast

from fleet_tui.core.account import ModelOffer
from fleet_tui.core.branch import Choices
from fleet_tui.core.change import Change
from fleet_tui.core.edits import LineComment
from fleet_tui.core.errors import failure

T = TypeVar("T")
LONGEST_CHECKS = 24 * 3600
Place = Literal["worktree", "checkout", "nowhere"]
Trust = Literal["no", "session", "user"]


class WorkerType(NamedTuple):
    name: str
    origin: str
    description: str


class TakeBackTrial(NamedTuple):
    obstacle: str = ""
    """It says why the todo cannot be taken back."""
    deleted: tuple[str, ...] = ()
    """Taking it back would delete these files."""


@dataclass
class Result(Generic[T]):
    id: str
    value: T | None = None
    error: str = ""
    exit_code: int = 0

    def unwrap(self) -> T:
        """Return the value, or raise the Failure that says why there is none."""
        if self.exit_code:
            raise failure(self.error, self.exit_code)
        return cast(T, self.value)


@dataclass
class Command(Generic[T]):
    DOING: ClassVar[str]
    """These words go in the line that says what is being waited for."""
    IN_ORDER: ClassVar[bool] = False
    """It builds on the ordered commands before it, and waits for them. The others wait for nothing."""

    id: str = field(default_factory=lambda: token_hex(8), kw_only=True, compare=False)
    seconds: float = field(default=60, kw_only=True, compare=False)
    """The runtime may take this long, counted from when it is asked."""


@dataclass
class Ordered(Command[T]):
    IN_ORDER = True


@dataclass
class Send(Ordered[str]):
    """Send the goal, a message to the parent or, while a plan waits for approval, feedback.

    Text that starts with one of the offered `/` commands runs that, and the result is what it printed.
    """

    DOING = "sending your message"
    text: str
    mentions: tuple[str, ...] = ()
    """These paths are attached. They are named apart, because the text may quote a model or a tool."""


@dataclass
class PlanAgain(Ordered[None]):
    DOING = "sending the goal"
    goal: str
    mentions: tuple[str, ...] = ()


@dataclass
class Approve(Ordered[None]):
    DOING = "approving the plan"
    action: str
    remarks: str = ""
    allow_edits: bool = False
    checks: tuple[str, ...] = ()
    """The user was shown these commands of the todos' checks."""
    ticks: bool | None = None
    """It says whether the task file is ticked. None leaves that to the flag."""
    programs: tuple[str, ...] = ()
    """The user allows these programs for the run."""
    reviews: bool | None = None
    """It says whether a reviewer reads each todo. None leaves that as it is."""
    worker_model: str = ""


@dataclass
class TryChecks(Ordered[None]):
    """It has its result once they have begun. `run.trials` follows them."""

    DOING = "starting the checks"
    checks: tuple[str, ...]
    """The user was shown these commands."""


@dataclass
class RequestChanges(Ordered[None]):
    DOING = "sending your feedback"
    feedback: str


@dataclass
class WritePlan(Ordered[None]):
    DOING = "saving the plan"
    text: str


@dataclass
class EditTodos(Ordered[None]):
    DOING = "saving the todos"
    change: Change


@dataclass
class UndoEdit(Ordered[Change]):
    """Its result is the change that took the last edit back."""

    DOING = "undoing the edit"


@dataclass
class Retry(Ordered[None]):
    DOING = "retrying the todo"
    todo: str
    note: str = ""


@dataclass
class Continue(Ordered[None]):
    """End a pause. Without one, start the interrupted todos again, and carry on with whatever is left."""

    DOING = "continuing"


@dataclass
class UseModel(Ordered[None]):
    DOING = "changing the model"
    model: str


@dataclass
class Reply(Command[None]):
    """This replies to a permission request or a question."""

    DOING = "sending your answer"
    request: str


@dataclass
class Allow(Reply):
    for_session: bool = False


@dataclass
class Deny(Reply):
    reason: str = ""


@dataclass
class Answer(Reply):
    text: str


@dataclass
class MessageWorker(Command[None]):
    DOING = "sending your message"
    worker: str
    text: str


@dataclass
class RunCheck(Command[None]):
    DOING = "starting the check"
    todo: str


@dataclass
class Accept(Ordered[None]):
    DOING = "accepting the todo"
    todo: str


@dataclass
class StopCheck(Command[None]):
    DOING = "stopping the check"
    todo: str


@dataclass
class Dismiss(Command[None]):
    """Dismiss the warning that has this kind and message."""

    DOING = "dismissing the warning"
    kind: str
    message: str


@dataclass
class ReadDiff(Command[str]):
    DOING = "reading the diff"
    path: str
    edits: tuple[int, ...] = ()
    """With no edits, the diff is that of the whole run."""
    since_comments: bool = False
    """The diff is then only that of what has changed since the last comments were sent."""


@dataclass
class Reopen(Ordered[None]):
    DOING = "sending your comments"
    comments: tuple[LineComment, ...]


@dataclass
class TryTakeBack(Ordered[TakeBackTrial]):
    """Find out what taking the todo back would do, and change nothing."""

    DOING = "looking at the changes"
    todo: str


@dataclass
class HaveRemoved(Ordered[None]):
    """Drop the todo, and add one that has an agent take its changes out."""

    DOING = "asking for the removal"
    todo: str


@dataclass
class TakeBack(Ordered[None]):
    DOING = "taking the changes back"
    todo: str


@dataclass
class PutBack(Ordered[None]):
    DOING = "putting the edits back"


@dataclass
class AboutBranch(Command[None]):
    branch: str
    choices: Choices = field(default_factory=Choices)
    checks_commits: bool = False
    skips_checks: bool = False
    seconds: float = field(default=LONGEST_CHECKS, kw_only=True, compare=False)


@dataclass
class PreviewBranch(AboutBranch):
    """It has its result once `run.draft` shows the branch. The checks then run, and that draft follows them.

    If the branch has no name yet, one is proposed.
    """

    DOING = "working out the branch"


@dataclass
class ClosePreview(Command[None]):
    DOING = "closing the preview"


@dataclass
class Commit(AboutBranch):
    """Make the branch, once its checks have ended."""

    DOING = "making the branch"
    switches: bool = False
    tree: str = ""
    """The user saw this draft's tree. If files have changed since, the preview is renewed and no branch is made."""


@dataclass
class LinkWorker(Command[None]):
    DOING = "recording the worker's todo"
    worker: str
    todos: tuple[str, ...] = ()


@dataclass
class StopWorker(Command[None]):
    DOING = "stopping the worker"
    worker: str


@dataclass
class StopAll(Command[None]):
    DOING = "stopping everything"


@dataclass
class PauseAll(Command[None]):
    DOING = "pausing"


@dataclass
class RestartStalled(Ordered[None]):
    DOING = "restarting the stalled call"
    agent: str


@dataclass
class NotePresence(Command[None]):
    """The last screen has left, or the user has been told what happened since."""

    DOING = "noting what you have seen"
    is_away: bool


@dataclass
class ReadChanges(Command[None]):
    """Bring `run.changes` up to date. The runtime answers only once nothing is at work."""

    DOING = "reading the diff"


@dataclass
class ListWorkerTypes(Command[list[WorkerType]]):
    DOING = "listing the worker types"


@dataclass
class ListModels(Command[list[ModelOffer]]):
    DOING = "listing the models"


@dataclass
class ListFiles(Command[list[str]]):
    DOING = "listing the files"


@dataclass
class ListSlashCommands(Command[dict[str, str]]):
    """List Copilot's skills, and those of its commands that make sense here, with their descriptions."""

    DOING = "listing the skills"


@dataclass
class DecideTrust(Command[None]):
    """This answers the question that `run.untrusted` stands for."""

    DOING = "deciding on trust"
    answer: Trust


@dataclass
class ChoosePlace(Command[None]):
    """Say where the work is to start. This also answers the question that `run.other_fleet` stands for."""

    DOING = "choosing where to work"
    place: Place


@dataclass
class Open(Command[None]):
    """It has its result once the session is open. After a fault, it tries again."""

    DOING = "opening the session"


@dataclass
class Seek(Command[None]):
    """Move by so many moments of a finished session, or to the next with a new problem."""

    DOING = "finding the moment"
    target: int | Literal["problem"]
