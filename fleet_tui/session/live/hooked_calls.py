"""Finds the call that a hook is about. A hook is not told its id, and can overtake the events that lead to it."""

from collections import defaultdict
from typing import Any

import anyio

from fleet_tui.core.agents import Agent
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.live.runtime.connection import Connection

START_SECONDS = 2


class HookedCalls:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._secrets = Secrets(connection.options.env)
        self._hooked: dict[str, set[int]] = defaultdict(set)
        """An agent's calls at these places in its log have had their hook. A later call may look just the same."""

    async def wait_for(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str | None:
        """Wait until the call's start has been folded, and with it the reply that asked for it. Return its id."""
        as_folded = self._secrets.mask_within(arguments)
        with anyio.move_on_after(START_SECONDS):
            await self._connection.wait_until(lambda: self._first_without_a_hook(agent, tool, as_folded))
        call_id = self._first_without_a_hook(agent, tool, as_folded)
        self._hooked[agent.id] &= {call.place for call in agent.calls.values()}
        if call_id:
            self._hooked[agent.id].add(agent.calls[call_id].place)
        return call_id

    def _first_without_a_hook(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str | None:
        for call_id, call in agent.calls.items():
            if (call.tool, call.arguments) == (tool, arguments) and call.place not in self._hooked[agent.id]:
                return call_id
        return None
