"""A fleet as the screens see it: its session, and what the user has selected and prepared."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from fleet_tui.core.agents import Agent, Request
from fleet_tui.core.commands import PreviewBranch
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import Run
from fleet_tui.session.outbox import Pending
from fleet_tui.session.session import Session

SLOW = 0.4
"""After this many seconds, a command shows that it is waiting."""


@dataclass
class Selection:
    todo: str | None = None
    agent: str | None = None
    """This is set when a pane or a bar was selected, rather than a todo."""
    following: bool = True
    """The selection moves with the running work, until the user moves it."""

    @property
    def stamp(self) -> Hashable:
        return self.todo, self.agent, self.following

    def select_todo(self, todo: str) -> None:
        self.todo = todo
        self.agent = None
        self.following = False

    def select_agent(self, agent: Agent) -> None:
        self.agent = agent.id
        self.following = False
        if agent.link.todos and self.todo not in agent.link.todos:
            self.todo = agent.link.todos[0]

    def follow(self, run: Run) -> None:
        """Stay on a todo while it runs. Then go to the next that runs or, with none, to the first that went wrong."""
        known = facts(run)
        if not self.following or known.states.get(self.todo or "") in BUSY:
            return
        candidates = list(run.last_changed) if run.moment else []
        candidates += [todo for todo, state in known.states.items() if state in BUSY]
        candidates += [problem.todo for problem in known.causes if problem.todo]
        if candidates:
            self.todo = candidates[0]

    def follow_again(self, run: Run) -> None:
        self.agent = None
        self.following = True
        self.follow(run)

    def todo_in(self, run: Run) -> str | None:
        """Return the selected todo if the plan has it, or else the plan's first todo."""
        todos = facts(run).shown_plan.todos
        if self.todo in todos:
            return self.todo
        return next(iter(todos), None)

    def agent_in(self, run: Run) -> Agent | None:
        """Return the selected agent, or else the latest worker of the selected todo."""
        if self.agent is not None:
            return run.agent(self.agent)
        workers = facts(run).attempts.get(self.todo_in(run) or "")
        return workers[-1] if workers else None


@dataclass
class FleetView:
    session: Session
    selection: Selection = field(default_factory=Selection)
    comments: dict[tuple[str, int], Comment] = field(default_factory=dict)
    """The key is a block's text and the number of equal blocks before it, or a todo's id and -1."""
    line_comments: dict[tuple[str, str, int, str], str] = field(default_factory=dict)
    """The key is the todo, the file, the line's number and the line's text."""
    ticks: bool | None = None
    """Whether to tick the task file's boxes. It is None until the user chooses in the approval dialog."""
    reviews: bool | None = None
    worker_model: str = ""
    """These two are chosen there as well."""
    seen: set[Hashable] = field(default_factory=set)
    """These are the changed files that the user has marked as seen."""
    branch_wish: PreviewBranch | None = None
    """The user had chosen this when they closed the preview of the branch."""
    now: Callable[[], float] = time.time
    stopped_waiting: float = 0
    """Commands that were sent before this time continue unseen."""

    @property
    def run(self) -> Run:
        return self.session.run

    @property
    def clock(self) -> float:
        """The time on the session's own clock, which stands still unless work is running now."""
        run = self.run
        if run.alive and not run.moment and facts(run).running:
            return max(self.now(), run.at)
        return run.at

    @property
    def allowed_ahead(self) -> tuple[str, ...]:
        """The patterns that flags and Copilot's saved settings allow. `*` stands for everything."""
        return self.session.traits.allowed + self.run.rights.saved

    @property
    def may_choose_a_worktree(self) -> bool:
        run = self.run
        return self.session.traits.offers_worktree and not (run.worktree or run.prompted_at) and run.settled

    @property
    def optional(self) -> list[str]:
        """The task file's optional todos that are still in the plan."""
        return [todo for todo in self.session.traits.optional if todo in self.run.plan.todos]

    @property
    def first_request(self) -> Request | None:
        """The request that the banner names and the inbox opens on: the selected todo's, or else the oldest."""
        agent = self.selection.agent_in(self.run)
        if agent and agent.id in facts(self.run).asking:
            return facts(self.run).asking[agent.id]
        return next(iter(self.run.requests.values()), None)

    @property
    def waiting_for(self) -> Pending | None:
        """The first command that is slow, and that the user still waits for."""
        slow_if_sent_by = time.monotonic() - SLOW
        for pending in self.session.outbox:
            if self.stopped_waiting < pending.sent_at <= slow_if_sent_by:
                return pending
        return None
