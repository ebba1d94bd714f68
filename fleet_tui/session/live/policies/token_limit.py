"""Keeps the whole run within `--max-tokens`. Every agent waits at its next call, and the user is asked once."""

from typing import Any

import anyio

from fleet_tui.core import messages, updates
from fleet_tui.core.agents import Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.text import amount
from fleet_tui.session.live.policies.policy import Means, Policy

MORE = "Give it as much again"
STOP = "Stop the run"


class TokenLimit(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._turn = anyio.Lock()

    @property
    def is_used_up(self) -> bool:
        return facts(self.run).is_out_of_tokens

    async def watch(self) -> None:
        """A reviewer waits for the user's answer too, and there may be no agent whose call would ask for it."""
        if self.options.max_tokens is None:
            return
        self.connection.emit(updates.TokensAllowed(self.options.max_tokens))
        while True:
            await self.connection.wait_until(self._holds_a_reviewer)
            if not await self.allows_more():
                await self.connection.wait_until(lambda: not self._holds_a_reviewer())

    def _holds_a_reviewer(self) -> bool:
        return self.is_used_up and any(check.review.call for check in self.run.checks.values())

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
            spent = f"{amount(tokens)} of {amount(self.run.max_tokens or 0)} tokens"
            question = f"The run has used {spent}, and every agent is paused before its next step."
            if await self.ask("budget:run", self.run.parent, question, (MORE, STOP)) == MORE:
                self.connection.emit(updates.TokensAllowed(tokens + (self.options.max_tokens or 0)))
                return True
            if not (self.connection.closing or self.run.aborted):
                await self.halt("tokens", f"The run was stopped at its budget, with {spent}.")
            return False
