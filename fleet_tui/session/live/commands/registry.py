"""Finds the handler of a command by its type."""

from functools import singledispatch

from fleet_tui.session.live.parts import Parts


@singledispatch
async def handle(command: object, parts: Parts) -> object:
    raise TypeError(f"{type(command).__name__} is no command to the runtime")
