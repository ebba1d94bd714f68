"""One fleet, with no screen. The screens and the plain printer read its state and send it commands."""

import asyncio
from typing import TypeVar

from fleet_tui.core.commands import Command, Result
from fleet_tui.core.state import Run
from fleet_tui.session.outbox import Outbox
from fleet_tui.session.source import Listener, Source, Traits

T = TypeVar("T")


class Session:
    def __init__(self, source: Source, *, for_a_screen_reader: bool = False) -> None:
        self.source = source
        self._is_for_a_screen_reader = for_a_screen_reader
        self.outbox = Outbox(source)
        self._listeners: list[Listener] = []
        self._notification_is_scheduled = False
        source.subscribe_to_changes(self._schedule_notification)

    @property
    def run(self) -> Run:
        """The current state. Look it up each time, because scrubbing and a restart put another run in its place."""
        return self.source.run

    @property
    def traits(self) -> Traits:
        return self.source.traits

    @property
    def resume_command(self) -> str:
        command = f"fleet-tui resume {self.run.id or self.traits.resumes}"
        if self.traits.address:
            command += f" --connect {self.traits.address}"
        if self._is_for_a_screen_reader:
            command += " --screen-reader"
        return command

    @property
    def way_back(self) -> str:
        """Say how to come back to the session after leaving it, if there is a way."""
        if self.source.left_running:
            return f"The fleet is still running. To join it: {self.resume_command}"
        if self.run.began and not self.run.tasks and self.traits.lasting and not self.traits.read_only:
            return f"To take this session up again: {self.resume_command}"
        return ""

    def listen(self, listener: Listener) -> None:
        """Call the listener after each change of the state or the outbox."""
        self._listeners.append(listener)

    def _schedule_notification(self) -> None:
        """Call the listeners once the source pauses, so that none sees a state between two related events."""
        if not self._notification_is_scheduled:
            self._notification_is_scheduled = True
            asyncio.get_running_loop().call_soon(self._notify_listeners)

    def _notify_listeners(self) -> None:
        self._notification_is_scheduled = False
        for listener in self._listeners:
            listener()

    def send(self, command: Command[T]) -> "asyncio.Task[Result[T]]":
        return self.outbox.send(command)

    async def ask(self, command: Command[T]) -> T:
        """Send a command and wait for its value, or raise the Failure that says why there is none."""
        result = await self.send(command)
        return result.unwrap()

    async def serve(self) -> None:
        """Run until cancelled."""
        try:
            await self.source.serve()
        finally:
            await self.outbox.withdraw_all()
