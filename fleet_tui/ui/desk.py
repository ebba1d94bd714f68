"""What the user is looking at and has prepared: the only state that the fold cannot hold."""

from dataclasses import dataclass, field

from fleet_tui.core.facts import facts
from fleet_tui.core.messages import Comment
from fleet_tui.core.state import Agent, Run


@dataclass
class Desk:
    todo: str | None = None
    agent: str | None = None
    """Set when a pane or a bar was selected, rather than a todo."""
    comments: dict[tuple[str, int], Comment] = field(default_factory=dict)
    """By a block's text and which of its twins it is, or by a todo's id and -1."""

    def select_todo(self, todo: str) -> None:
        self.todo, self.agent = todo, None

    def select_agent(self, agent: Agent) -> None:
        self.agent = agent.id
        if agent.link.todos and self.todo not in agent.link.todos:
            self.todo = agent.link.todos[0]

    def selected_todo(self, run: Run) -> str | None:
        return self.todo if self.todo in run.plan.todos else next(iter(run.plan.todos), None)

    def selected_agent(self, run: Run) -> Agent | None:
        if self.agent is not None:
            return run.agent(self.agent)
        return next(reversed(facts(run).attempts.get(self.selected_todo(run) or "", [])), None)
