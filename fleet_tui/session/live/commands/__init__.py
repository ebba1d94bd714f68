"""Carries out what keys ask for. Each module registers the commands of one subject."""

from typing import Any

from fleet_tui.core.commands import Command
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.session.live.commands import changes, lookups, pauses, plan, requests, todos, workers  # noqa: F401
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime.client import failing_as


async def carry_out(parts: Parts, command: Command[Any]) -> object:
    with failing_as(RuntimeFault, "The runtime refused"):
        return await handle(command, parts)
