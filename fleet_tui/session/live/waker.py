"""Waking a parent that has ended its turn. Left alone it sleeps until every worker is idle, and ready todos wait.

An enqueued message starts a turn at once if the parent is at rest, and never moves a command to the background as an
immediate one can. Enqueued a moment too early, it would wait for every worker, so it is then taken back.
"""

import anyio
from copilot import rpc

from fleet_tui.core import messages
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.live.held import Held

TOGETHER_SECONDS = 0.05
TAKEN_SECONDS = 0.5
MOST_TRIES = 3


class Waker:
    def __init__(self, held: Held) -> None:
        self._held, self._run = held, held.run
        self._told: set[str] = set()
        """Once for each todo while it stays ready: the parent may have its reasons to leave it."""

    def _untold(self) -> list[str]:
        run, known = self._run, facts(self._run)
        asleep = not (
            run.parent.in_turn or run.parent.turn_tools or run.parent.unread or run.parent.error or run.aborted
        )
        if not (asleep and run.carrying_out and 0 < len(known.active) < run.cap):
            return []
        ready = [todo for todo, state in known.states.items() if state == "ready"]
        self._told.intersection_update(ready)
        return [todo for todo in ready if todo not in self._told]

    async def watch(self) -> None:
        held = self._held
        while held.options.wake_parent and not self._run.joined:
            await held.until(self._untold)
            await anyio.sleep(TOGETHER_SECONDS)
            with failing_as(RuntimeFault, "The parent could not be woken"):
                for _ in range(MOST_TRIES):
                    if not (ready := self._untold()) or await self._wake(ready):
                        break
            self._told.update(ready)

    async def _wake(self, ready: list[str]) -> bool:
        held, parent = self._held, self._run.parent
        text, last_turn = messages.OURS + messages.now_ready(ready), parent.turn_started
        # A message of the user's would wait for the running commands, for the sake of the runtime's change tracking.
        # It only brings forward the runtime's own waking, which is not billed as a request of the user's.
        await held.rpc.send(rpc.SendRequest(text, source="system", billable=False))
        with anyio.move_on_after(TAKEN_SECONDS):
            await held.until(lambda: parent.turn_started != last_turn)
        stuck = [item for item in (await held.rpc.queue.pending_items()).items if item.display_text == text]
        for item in stuck:
            await held.rpc.queue.remove_at(rpc.QueueRemoveAtRequest(item.id))
        return not stuck
