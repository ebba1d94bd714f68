"""Tells each worker, as it starts, what fleet-tui knows that it needs."""

from fleet_tui.core.agents import Agent
from fleet_tui.core.briefs import brief_for
from fleet_tui.session.live.policies.policy import Policy


class Briefing(Policy):
    async def worker_starts(self, worker: Agent) -> str:
        await self.recording.close_windows()
        return brief_for(self.run, worker)
