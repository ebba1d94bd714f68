"""Tells the user when the runtime does not keep to `--max-workers`."""

from fleet_tui.core import updates
from fleet_tui.core.facts import facts
from fleet_tui.session.live.policies.policy import Policy


class WorkerCap(Policy):
    async def watch(self) -> None:
        cap = self.run.max_workers
        if not cap:
            return
        await self.connection.wait_until(lambda: len(facts(self.run).active) > cap)
        notice = f"This account does not enforce --max-workers {cap}; the parent was only told."
        self.connection.emit(updates.Noted(notice))
