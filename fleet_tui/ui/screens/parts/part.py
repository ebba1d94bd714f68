"""What every part has: its screen, the fleet, and the todo or the agent that its keys act on."""

from collections.abc import Callable
from typing import Any

from fleet_tui.core.agents import Agent
from fleet_tui.core.commands import Command
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.sender import Sender
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.problems import Problems

NO_TODO = "No todo is selected."


class Target:
    """Says which todo and which agent the keys of a screen act on."""

    def __init__(self, page: Page[Any], fleet: FleetView) -> None:
        self.page = page
        self.fleet = fleet

    @property
    def selection(self) -> Selection:
        if isinstance(self.page.focused, Problems):
            return self.page.focused.selection
        return self.fleet.selection

    @property
    def todo(self) -> str:
        """The id of the todo. It is empty in the pane of an agent that does not work on the selected one."""
        run = self.fleet.run
        selection = self.selection
        todo = selection.todo_in(run)
        if todo is None:
            return ""
        if selection.agent is None or not isinstance(self.page.focused, LogPane | Problems):
            return todo
        return todo if todo in run.agent(selection.agent).link.todos else ""

    @property
    def agent(self) -> Agent | None:
        return self.selection.agent_in(self.fleet.run)

    @property
    def addressee(self) -> Agent:
        """Who gets a message. A worker that has ended is woken only from its own pane; otherwise the parent gets it."""
        agent = self.agent
        focused = self.page.focused
        in_its_pane = isinstance(focused, LogPane) and focused.agent is agent
        if agent and (agent.state == "running" or in_its_pane):
            return agent
        return self.fleet.run.parent


class Part:
    """A feature of a screen. Its `action_stop`, say, is off while its `cannot_stop` gives a reason."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.page = target.page
        self.app = target.page.app
        self.fleet = target.fleet
        self.sender = Sender(self.app, self.fleet.session)

    @property
    def run(self) -> Run:
        return self.fleet.run

    @property
    def todo(self) -> str:
        return self.target.todo

    def has_running_worker(self, todo: str) -> bool:
        return any(worker.state == "running" for worker in facts(self.run).attempts.get(todo, ()))

    def send_if_confirmed(
        self, question: str, yes: str, command: Command[None], then: Callable[[None], object] = lambda value: None
    ) -> None:
        """Ask a question, and send the command if the user takes the answer that is labelled `yes`."""

        def answered(key: str | None) -> None:
            if key:
                self.sender.send(command, then)

        self.app.push_screen(Confirm(question, y=yes), answered)
