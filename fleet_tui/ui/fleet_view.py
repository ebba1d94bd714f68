"""A fleet as the screens see it: its session, and what the user has selected and prepared."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import chain

from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import Agent, Request, Run
from fleet_tui.session.outbox import Pending
from fleet_tui.session.session import Session

SLOW = 0.4
"""Seconds after which a command shows that it is waiting."""


@dataclass
class Selection:
    todo: str | None = None
    agent: str | None = None
    """Set when a pane or a bar was selected, rather than a todo."""
    following: bool = True
    """It moves with the running work, until the user moves it."""

    @property
    def stamp(self) -> Hashable:
        return self.todo, self.agent, self.following

    def select_todo(self, todo: str) -> None:
        self.todo, self.agent, self.following = todo, None, False

    def select_agent(self, agent: Agent) -> None:
        self.agent, self.following = agent.id, False
        if agent.link.todos and self.todo not in agent.link.todos:
            self.todo = agent.link.todos[0]

    def follow(self, run: Run) -> None:
        """Stay on a todo while it runs; then go to the next that does or, with none, to the first that went wrong."""
        known = facts(run)
        if self.following and known.states.get(self.todo or "") not in BUSY:
            busy = (todo for todo, state in known.states.items() if state in BUSY)
            wrong = (problem.todo for problem in known.causes if problem.todo)
            changed = run.last_changed if run.moment else ()
            self.todo = next(chain(changed, busy, wrong), self.todo)

    def follow_again(self, run: Run) -> None:
        self.agent, self.following = None, True
        self.follow(run)

    def todo_in(self, run: Run) -> str | None:
        return self.todo if self.todo in run.plan.todos else next(iter(run.plan.todos), None)

    def agent_in(self, run: Run) -> Agent | None:
        if self.agent is not None:
            return run.agent(self.agent)
        return next(reversed(facts(run).attempts.get(self.todo_in(run) or "", [])), None)


@dataclass
class FleetView:
    session: Session
    selection: Selection = field(default_factory=Selection)
    comments: dict[tuple[str, int], Comment] = field(default_factory=dict)
    """By a block's text and which of its twins it is, or by a todo's id and -1."""
    line_comments: dict[tuple[str, str, int, str], str] = field(default_factory=dict)
    """By the todo, the file, the line's number and its text."""
    ticks: bool | None = None
    """Chosen in the dialog."""
    seen: set[Hashable] = field(default_factory=set)
    now: Callable[[], float] = time.time
    stopped_waiting: float = 0
    """Commands sent before this continue unseen."""

    @property
    def run(self) -> Run:
        return self.session.run

    @property
    def clock(self) -> float:
        """Now, on the session's own clock."""
        run = self.run
        return max(self.now(), run.at) if run.alive and not run.moment and facts(run).running else run.at

    @property
    def allowed_ahead(self) -> tuple[str, ...]:
        """The patterns that flags and Copilot's saved settings allow; `*` for everything."""
        return self.session.traits.allowed + self.run.rights.saved

    @property
    def optional(self) -> list[str]:
        return [todo for todo in self.session.traits.optional if todo in self.run.plan.todos]

    @property
    def first_request(self) -> Request | None:
        """The one that the banner names and the inbox opens on: the selected todo's, or else the oldest."""
        agent = self.selection.agent_in(self.run)
        return (agent and facts(self.run).asking.get(agent.id)) or next(iter(self.run.requests.values()), None)

    @property
    def waiting_for(self) -> Pending | None:
        latest = time.monotonic() - SLOW
        return next((one for one in self.session.outbox if self.stopped_waiting < one.sent_at <= latest), None)
