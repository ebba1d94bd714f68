"""Notices a model call that stays silent. The runtime itself would wait for it for ever."""

import time

import anyio

from fleet_tui.core import notes
from fleet_tui.core.agents import Agent
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.runtime import lookups
from fleet_tui.session.live.runtime.client import failing_as

STALL_SECONDS = 300.0
LISTENING_SHARE = 0.2
"""For this last part of that time, fleet-tui also listens for what it does not show, such as a long tool call."""


class Stalls(Policy):
    async def watch(self) -> None:
        listening_seconds = STALL_SECONDS * LISTENING_SHARE
        while not self.run.joined:
            await self.connection.wait_until(self._calling)
            quiet_since = min(map(self._quiet_since, self._calling()), default=0)
            await anyio.sleep(max(0, quiet_since + STALL_SECONDS - listening_seconds - time.time()))
            if suspects := self._silent_for(STALL_SECONDS - listening_seconds):
                with failing_as(RuntimeFault, self.connection.loss):
                    streaming = await lookups.who_streams(self.connection, listening_seconds)
                    await self._note([agent for agent in suspects if agent.runtime_id not in streaming])

    async def _note(self, suspects: list[Agent]) -> None:
        for agent in self._silent_for(STALL_SECONDS):
            if agent in suspects:
                await self.connection.record(notes.CallStalled(agent.id))

    def _calling(self) -> list[Agent]:
        """Return the agents that wait for the model, and are not known to have stalled."""
        run = self.run
        if run.pause:
            return []
        waiting = [agent for agent in (run.parent, *facts(run).active) if agent.in_turn and not agent.calls]
        held = self.supervisor.state.held_agents
        return [agent for agent in waiting if not (agent.is_stalled or agent.id in held)]

    def _quiet_since(self, agent: Agent) -> float:
        end_of_pause = self.run.past_pauses[-1].ended if self.run.past_pauses else 0
        failed_at = agent.failure.at if agent.failure else 0
        return max(agent.turn_started, agent.answered_at, failed_at, end_of_pause)

    def _silent_for(self, seconds: float) -> list[Agent]:
        return [agent for agent in self._calling() if time.time() - self._quiet_since(agent) >= seconds]
