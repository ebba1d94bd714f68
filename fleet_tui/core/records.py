"""The small records that the state of a run is made of."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fleet_tui.core.plan import Plan


class CheckCall(NamedTuple):
    """This command of a check runs now. With no todos, it is that of `--check`."""

    todos: tuple[str, ...]
    agent: str
    consented: bool
    on_branch: bool = False
    trial: str = ""
    """The user tries this command, before the plan is approved."""


class Shutdown(NamedTuple):
    """This is the cost that one shutdown of the session reported."""

    tokens: int
    credits: float
    premium_requests: float
    models: dict[str, tuple[int, int]]
    """It has the requests and the tokens of each model."""
    version: str
    is_by_stretch: bool
    """Its version is known to count only what was used since the session was last opened."""


class Revision(NamedTuple):
    text: str
    plan: Plan


class Goal(NamedTuple):
    """This is one thing that the user asked for, with the plan for it. A session can have several in a row."""

    text: str
    heading: str
    summary: str
    plan_text: str
    began_at: float
    todos: tuple[str, ...] = ()
    """These were done or dropped when the user went on to the next goal."""
    edits: int = 0
    """The next goal's edits have numbers from this one on."""
    ended_at: float = 0


class Approval(NamedTuple):
    request_id: str
    summary: str
    recommended: str


class Check(NamedTuple):
    """This is a run of `--check`, which belongs to no todo."""

    command: str
    exit_code: int | None = None
    output: str = ""
    running: bool = True
    cut_off: bool = False
    files: int = 0
    """It began on this version of the files."""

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


@dataclass
class FileVersions:
    """The version rises with every change to the working folder that could alter what a check says."""

    version: int = 0
    by_agent: dict[str, int] = field(default_factory=dict)
    """It has the version that each agent's latest change made."""
    by_others: dict[str, int] = field(default_factory=dict)
    """It has the same for changes that no agent made, under words such as `a revert`."""

    def changed_by_agent(self, agent: str) -> None:
        self.version += 1
        self.by_agent[agent] = self.version

    def changed_by_other(self, words: str) -> None:
        self.version += 1
        self.by_others[words] = self.version


class TakenBack(NamedTuple):
    status: str
    """The todo had this status before."""
    edits: list[int]
    """These edits took it back."""
    todo_edits: int
    """The user had made this many edits to the todos by then."""
    was_accepted: bool
    removal: str = ""
    """This todo is to take the changes out, because no edit of fleet-tui's could."""


class Removal(NamedTuple):
    title: str
    by_user: bool
    had_check: bool


class Rights(NamedTuple):
    """This is what Copilot's own settings allow in this session, and what restricts it."""

    saved: tuple[str, ...] = ()
    """These patterns need no asking, and `*` stands for everything."""
    sandboxed: bool = False
    denied: tuple[str, ...] = ()
    """Flags deny these patterns, whatever allows them."""


class Moment(NamedTuple):
    """This is where the user stands in a finished session."""

    number: int
    total: int
    what: str
