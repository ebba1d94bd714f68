"""What a policy is given, and the moments at which it can act."""

from typing import Any

from fleet_tui.core.agents import Agent, Request
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.supervisor import Supervisor


class Policy:
    def __init__(self, connection: Connection, recording: Recording, supervisor: Supervisor) -> None:
        self.connection = connection
        self.recording = recording
        self.supervisor = supervisor
        self.run = connection.run
        self.options = connection.options

    async def watch(self) -> None:
        """Run for as long as the session is held, or return if there is nothing to do."""

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        """Hold the agent's tool call for as long as needed. Return why it is refused, or nothing."""
        return ""

    async def answer(self, request: Request, text: str) -> bool:
        """Take the user's answer if this policy asked the question, and return whether it did."""
        return False

    async def at_the_end(self) -> None:
        """Do what must be done before the run's changes are read, or the session closes."""
