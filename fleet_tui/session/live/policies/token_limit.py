"""Keeps the whole run within `--max-tokens`. Every agent waits at its next call, and the user is asked once."""

from typing import Any

import anyio

from fleet_tui.core import messages
from fleet_tui.core.agents import Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.text import amount
from fleet_tui.session.live.policies.policy import Means, Policy

MORE = "Give it as much again"
STOP = "Stop the run"


class TokenLimit(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._limit = self.options.max_tokens or 0
        self._turn = anyio.Lock()

    @property
    def is_used_up(self) -> bool:
        return 0 < self._limit <= (facts(self.run).tokens or 0)

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        if tool == "task_complete" or not self.is_used_up:
            return ""
        return "" if await self.allows_more() else messages.CALL_STOPPED

    async def allows_more(self) -> bool:
        """Ask the user if the budget is used up, and stop the run unless they give more."""
        async with self._turn:
            if not self.is_used_up:
                return True
            if self.run.halt or self.run.aborted:
                return False
            tokens = facts(self.run).tokens or 0
            spent = f"{amount(tokens)} of {amount(self._limit)} tokens"
            question = f"The run has used {spent}, and every agent is paused before its next step."
            if await self.ask("budget:run", self.run.parent, question, (MORE, STOP)) == MORE:
                self._limit = tokens + (self.options.max_tokens or 0)
                return True
            if not (self.connection.closing or self.run.aborted):
                await self.halt("tokens", f"The run was stopped at its budget, with {spent}.")
            return False
