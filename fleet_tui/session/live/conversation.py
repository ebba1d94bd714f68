"""Talks to the parent for the user: at once if it is at rest, and otherwise as soon as it can be steered."""

import anyio

from fleet_tui.core import checks, messages, updates
from fleet_tui.core.agents import PARENT
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.phase import agents_are_at_work
from fleet_tui.core.text import joined
from fleet_tui.core.tools import SHELLS
from fleet_tui.session.live.runtime import talk
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.talk import Extras

MODES = {
    "planning": "plan",
    "exit_only": "interactive",
    "interactive": "interactive",
    "autopilot": "autopilot",
    "autopilot_fleet": "autopilot",
}
NO_EXTRAS = Extras()


class Conversation:
    """A message has the id of the command that brought it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run
        self._delivering = anyio.Lock()
        self._extras: dict[str, Extras] = {}
        """They belong to the messages that are held."""
        self._untold: list[str] = []
        """This happened while the parent was at rest. Telling it at once would start a turn that nobody asked for."""

    @property
    def parent_is_at_work(self) -> bool:
        return agents_are_at_work(self._run, facts(self._run).active)

    async def enter(self, stage: str) -> None:
        await talk.set_mode(self._connection, MODES.get(stage, "autopilot"))

    async def start(self, message: str, action: str, text: str, extras: Extras = NO_EXTRAS) -> None:
        """Start the work under one of the four actions."""
        await self.enter(action)
        if action == "autopilot_fleet":
            await self._begin_turn(text, extras, as_fleet=True)
        else:
            await self.say(message, text, extras)
        self._connection.emit(updates.WorkBegan(action))

    async def say(self, message: str, text: str, extras: Extras = NO_EXTRAS) -> None:
        if not self.parent_is_at_work:
            await self._begin_turn(text, extras, as_fleet=False)
            return
        self._extras[message] = extras
        self._connection.emit(updates.MessageQueued(message, PARENT, joined(*self._untold, text)))
        self._untold.clear()
        await self._deliver()

    async def set_to_work(self, message: str, text: str) -> None:
        """Give the parent more to do, in the way in which it has worked so far."""
        if self.parent_is_at_work:
            await self.say(message, text)
        else:
            await self.start(message, self._run.stage, text)

    async def tell(self, message: str, news: str) -> None:
        """Tell the parent now if it is at work, and otherwise with the next message."""
        if self.parent_is_at_work:
            await self.say(message, news)
        else:
            self.tell_later(news)

    def tell_later(self, news: str) -> None:
        self._untold.append(news)

    async def _begin_turn(self, text: str, extras: Extras, *, as_fleet: bool) -> None:
        run = self._run
        was_settled = run.settled
        plan = messages.given_plan(run.tasks, ticks=run.ticks) if run.tasks and was_settled else ""
        if self._untold and not run.goal:  # The record takes this message for the goal, which the news is no part of.
            extras = extras._replace(shown=extras.shown or text)
        text = joined(plan, *self._untold, text)
        self._connection.emit(updates.SettledChanged(False))
        try:
            if as_fleet:
                await talk.start_fleet(self._connection, text, extras)
            else:
                await talk.send(self._connection, text, extras)
        except BaseException:
            self._connection.emit(updates.SettledChanged(was_settled))
            raise
        self._untold.clear()

    async def watch(self) -> None:
        while True:
            await self._connection.wait_until(self._deliverable)
            await self._deliver()

    def _deliverable(self) -> str | None:
        """Return the oldest held message, but only while no command runs.

        To deliver a message at once, the runtime moves every running command to the background, the workers' too, and
        tells their agents to leave them be. Tests would go unread.
        """
        held = [message for message, unread in self._run.parent.unread.items() if unread.receipt is None]
        if not held:
            return None
        calls = [call for agent in self._run.agents for call in agent.calls.values()]
        if any(call.tool in (*SHELLS, checks.TOOL) for call in calls):
            return None
        return held[0]

    async def _deliver(self) -> None:
        async with self._delivering:
            while message := self._deliverable():
                text = self._run.parent.unread[message].text
                self._connection.emit(updates.SettledChanged(False))
                with failing_as(RuntimeFault, "The message could not be sent"):
                    receipt = await talk.steer(self._connection, text, self._extras.pop(message, NO_EXTRAS))
                self._connection.emit(updates.MessageHandedOver(message, receipt))
