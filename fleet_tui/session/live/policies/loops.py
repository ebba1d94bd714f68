"""Tells an agent that it repeats one failing call, and in the end asks the user or stops it."""

from typing import Any

from fleet_tui.core import messages, notes, repeats
from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.repeats import STOPPED_AFTER, WARNED_AFTER
from fleet_tui.session.live.policies.policy import Means, Policy

GO_ON = "Let it go on"
STOP = "Stop it"


class Loops(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._warned: dict[str, str] = {}
        """It has the call that each agent has been warned of."""
        self._excused: dict[str, int] = {}
        """The user let the agent go on when it had repeated its call this often."""

    def _times(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> int:
        """Return how often the agent has just made this very call in vain."""
        repeat = agent.repeat
        if repeat.times < WARNED_AFTER - 1:
            self._warned.pop(agent.id, None)
            self._excused.pop(agent.id, None)
            return 0
        return repeat.times if repeats.identity(tool, arguments) == repeat.call else 0

    def _warning(self, agent: Agent, times: int) -> str:
        if self._warned.get(agent.id) == agent.repeat.call:
            return ""
        self._warned[agent.id] = agent.repeat.call
        return messages.repeating(times)

    async def after_call(self, agent: Agent, tool: str, arguments: dict[str, Any], *, has_failed: bool) -> None:
        times = self._times(agent, tool, arguments) + 1
        if has_failed and times >= WARNED_AFTER and (warning := self._warning(agent, times)):
            self.mail.post(agent.id, warning)

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        """No hook follows a call that is denied, so an agent that repeats such a call is warned in its place."""
        if agent.loop:
            return messages.CALL_STOPPED
        times = self._times(agent, tool, arguments)
        if times < WARNED_AFTER:
            return ""
        if times < self._excused.get(agent.id, 0) + STOPPED_AFTER:
            return self._warning(agent, times)
        what = f"the same failing call {times} times in a row: {agent.repeat.words}"
        if await self.ask(f"loop:{agent.id}", agent, f"It has made {what}", (GO_ON, STOP)) == GO_ON:
            self._excused[agent.id] = times
            return ""
        if not (self.connection.closing or self.run.aborted or agent.state != "running"):
            await self._stop(agent, what)
        return messages.CALL_STOPPED

    async def _stop(self, agent: Agent, what: str) -> None:
        await self.connection.record(notes.StoppedInALoop(agent.id, what))
        if agent.id == PARENT:
            await self.halt("looping", "The parent was stopped for repeating one failing call.")
        else:
            await self.stop_and_block(agent)
