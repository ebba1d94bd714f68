"""A fleet as the screens see it: its session, and what the user has selected and prepared."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from fleet_tui.core.facts import facts
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import Agent, Run
from fleet_tui.session.outbox import Pending
from fleet_tui.session.session import Session

SLOW = 0.4
"""Seconds after which a command shows that it is waiting."""


@dataclass
class Selection:
    todo: str | None = None
    agent: str | None = None
    """Set when a pane or a bar was selected, rather than a todo."""

    def select_todo(self, todo: str) -> None:
        self.todo, self.agent = todo, None

    def select_agent(self, agent: Agent) -> None:
        self.agent = agent.id
        if agent.link.todos and self.todo not in agent.link.todos:
            self.todo = agent.link.todos[0]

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
    now: Callable[[], float] = time.time
    stopped_waiting: float = 0
    """Commands sent before this go on unseen."""

    @property
    def run(self) -> Run:
        return self.session.run

    @property
    def clock(self) -> float:
        """Now, on the session's own clock."""
        run = self.run
        return max(self.now(), run.at) if run.alive and not run.moment and facts(run).running else run.at

    @property
    def waiting_for(self) -> Pending | None:
        latest = time.monotonic() - SLOW
        return next((one for one in self.session.outbox if self.stopped_waiting < one.sent_at <= latest), None)
