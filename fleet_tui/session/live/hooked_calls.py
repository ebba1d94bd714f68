"""Finds the call that a hook is about. A hook is not told its id, and can overtake the events that lead to it."""

from collections import defaultdict
from typing import Any

import anyio

from fleet_tui.core.agents import Agent
from fleet_tui.session.live.runtime.connection import Connection

START_SECONDS = 2


class HookedCalls:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._hooked: dict[str, set[int]] = defaultdict(set)
        """An agent's calls at these places in its log have had their hook. A later call may look just the same."""

    async def wait_for(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str | None:
        """Wait until the call's start has been folded, and with it the reply that asked for it. Return its id."""
        with anyio.move_on_after(START_SECONDS):
            await self._connection.wait_until(lambda: self._likeliest(agent, tool, arguments))
        call_id = self._likeliest(agent, tool, arguments)
        self._hooked[agent.id] &= {call.place for call in agent.calls.values()}
        if call_id:
            self._hooked[agent.id].add(agent.calls[call_id].place)
        return call_id

    def _likeliest(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str | None:
        """Hooks come in their calls' order. Arguments differ if a secret is masked, or another hook rewrote them."""
        hooked = self._hooked[agent.id]
        waiting = [call_id for call_id, call in agent.calls.items() if call.tool == tool and call.place not in hooked]
        alike = [call_id for call_id in waiting if agent.calls[call_id].arguments == arguments]
        return next(iter(alike or waiting), None)
