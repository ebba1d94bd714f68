"""One fleet, with no screen. The screens and the plain printer read its state and send it commands."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from fleet_tui.core.commands import Command, Result
from fleet_tui.core.state import Run
from fleet_tui.session.outbox import Outbox
from fleet_tui.session.source import Source, Traits

T = TypeVar("T")


class Session:
    def __init__(self, source: Source) -> None:
        self.source, self.outbox = source, Outbox(source)
        self._listeners: list[Callable[[], None]] = []
        self._telling = False
        source.subscribe_to_changes(self._tell_soon)

    @property
    def run(self) -> Run:
        """Look it up each time: scrubbing and a restart put another in its place."""
        return self.source.run

    @property
    def traits(self) -> Traits:
        return self.source.traits

    @property
    def resume_command(self) -> str:
        address = self.traits.address
        return f"fleet-tui resume {self.run.id or self.traits.resumes}" + f" --connect {address}" * bool(address)

    def listen(self, listener: Callable[[], None]) -> None:
        """Have it called after each change of the state or the outbox."""
        self._listeners.append(listener)

    def _tell_soon(self) -> None:
        """Once the source pauses, so that nobody sees a state between two events that belong together."""
        if not self._telling:
            self._telling = True
            asyncio.get_running_loop().call_soon(self._tell_listeners)

    def _tell_listeners(self) -> None:
        self._telling = False
        for listener in self._listeners:
            listener()

    def send(self, command: Command[T]) -> "asyncio.Task[Result[T]]":
        return self.outbox.send(command)

    async def ask(self, command: Command[T]) -> T:
        """Send a command and wait for its value. Raises the Failure that says why there is none."""
        return (await self.send(command)).unwrap()

    async def serve(self) -> None:
        """Run until cancelled."""
        try:
            await self.source.serve()
        finally:
            self.outbox.withdraw_all()
