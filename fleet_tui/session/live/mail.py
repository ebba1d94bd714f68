"""What fleet-tui itself has to tell an agent. It goes with the agent's next tool result, and is never billed.

A parent at rest has no next tool result, so it is woken. An enqueued message starts a turn at once if the parent is at
rest, and never moves a command to the background as an immediate one can. Enqueued a moment too early, it would wait
for every worker, so it is then taken back.
"""

from collections import defaultdict

import anyio

from fleet_tui.core import messages
from fleet_tui.core.agents import PARENT
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.text import joined
from fleet_tui.session.live.runtime import talk
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection

TOGETHER_SECONDS = 0.05
TAKEN_SECONDS = 0.5


class Mail:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run
        self._unread: dict[str, list[str]] = defaultdict(list)
        self._is_waking = False

    def post(self, agent: str, text: str) -> None:
        self._unread[agent].append(text)
        self._connection.notify()

    def take(self, agent: str) -> str:
        return joined(*dict.fromkeys(self._unread.pop(agent, ())))

    @property
    def will_wake_the_parent(self) -> bool:
        return self._is_waking or (PARENT in self._unread and not self._run.aborted)

    @property
    def parent_is_at_rest(self) -> bool:
        parent = self._run.parent
        goes_on_after_its_calls = bool(parent.turn_tools) and not (parent.error or self._run.settled)
        return not (parent.in_turn or goes_on_after_its_calls or parent.unread or self._run.aborted)

    async def watch(self) -> None:
        while True:
            await self._connection.wait_until(lambda: PARENT in self._unread and self.parent_is_at_rest)
            await anyio.sleep(TOGETHER_SECONDS)
            if self.parent_is_at_rest and PARENT in self._unread:
                self._is_waking = True
                text = self.take(PARENT)
                if not await self.wake_parent(text):
                    self.post(PARENT, text)
                self._is_waking = False
                self._connection.notify()

    async def wake_parent(self, news: str) -> bool:
        """Return whether the parent took the message. It is not billed, as the runtime's own waking is not."""
        parent = self._run.parent
        text = messages.OURS + news
        last_turn = parent.turn_started
        with failing_as(RuntimeFault, "The parent could not be woken"):
            await talk.enqueue_unbilled(self._connection, text)
            with anyio.move_on_after(TAKEN_SECONDS):
                await self._connection.wait_until(lambda: parent.turn_started != last_turn)
            return not await talk.withdraw(self._connection, text)
