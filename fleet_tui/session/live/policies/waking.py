"""Wakes a parent that has ended its turn. Left alone it sleeps until every worker is idle, and ready todos wait."""

import anyio

from fleet_tui.core import messages
from fleet_tui.core.facts import facts
from fleet_tui.session.live.mail import TOGETHER_SECONDS
from fleet_tui.session.live.policies.policy import Policy

MOST_TRIES = 3


class Waking(Policy):
    async def watch(self) -> None:
        if not self.options.wake_parent or self.run.joined:
            return
        # The parent is told once of each todo while that stays ready, since it may have its reasons to leave it.
        told: set[str] = set()
        while True:
            await self.connection.wait_until(lambda: self._untold(told))
            await anyio.sleep(TOGETHER_SECONDS)
            for _ in range(MOST_TRIES):
                ready = self._untold(told)
                if not ready or await self.mail.wake_parent(messages.now_ready(ready)):
                    break
            told.update(ready)

    def _untold(self, told: set[str]) -> list[str]:
        run = self.run
        is_asleep = self.mail.parent_is_at_rest and not (run.parent.error or self.mail.will_wake_the_parent)
        if run.pause or not (is_asleep and run.carrying_out and 0 < len(facts(run).active) < run.cap):
            return []
        ready = [todo for todo, state in facts(run).states.items() if state == "ready"]
        told.intersection_update(ready)
        return [todo for todo in ready if todo not in told]
