"""Wakes a parent that has ended its turn. Left alone it sleeps until every worker is idle, and ready todos wait.

An enqueued message starts a turn at once if the parent is at rest, and never moves a command to the background as an
immediate one can. Enqueued a moment too early, it would wait for every worker, so it is then taken back.
"""

import anyio

from fleet_tui.core import messages
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.runtime import talk
from fleet_tui.session.live.runtime.client import failing_as

TOGETHER_SECONDS = 0.05
TAKEN_SECONDS = 0.5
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
                if not ready or await self._wake(ready):
                    break
            told.update(ready)

    def _untold(self, told: set[str]) -> list[str]:
        run = self.run
        parent = run.parent
        is_asleep = not (parent.in_turn or parent.turn_tools or parent.unread or parent.error or run.aborted)
        if not (is_asleep and run.carrying_out and 0 < len(facts(run).active) < run.cap):
            return []
        ready = [todo for todo, state in facts(run).states.items() if state == "ready"]
        told.intersection_update(ready)
        return [todo for todo in ready if todo not in told]

    async def _wake(self, ready: list[str]) -> bool:
        """Return whether the parent took the message. It is not billed, as the runtime's own waking is not."""
        parent = self.run.parent
        text = messages.OURS + messages.now_ready(ready)
        last_turn = parent.turn_started
        with failing_as(RuntimeFault, "The parent could not be woken"):
            await talk.enqueue_unbilled(self.connection, text)
            with anyio.move_on_after(TAKEN_SECONDS):
                await self.connection.wait_until(lambda: parent.turn_started != last_turn)
            return not await talk.withdraw(self.connection, text)
