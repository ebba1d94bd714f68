"""Runs a plan's checks before it is approved, when the user asks for that."""

import asyncio
import contextlib
from collections.abc import Sequence

import anyio

from fleet_tui.core.errors import Failure
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.shell_step import ShellSteps
from fleet_tui.session.task_owner import TaskOwner


class Trials:
    def __init__(self, connection: Connection, steps: ShellSteps, tasks: TaskOwner) -> None:
        self._connection = connection
        self._steps = steps
        self._tasks = tasks
        self._running: asyncio.Task[None] | None = None
        self._is_stopped = False

    async def begin(self, shown: Sequence[str]) -> None:
        """Try the commands that the user was shown, and those of their flags."""
        await self.stop()
        self._is_stopped = False
        options = self._connection.options
        commands = [command for command in dict.fromkeys([*shown, options.check_each, options.check]) if command]
        self._running = self._tasks.start(self._try_all(commands))

    async def stop(self) -> None:
        self._is_stopped = True
        self._connection.notify()
        if self._running:
            await asyncio.wait([self._running])

    async def _try_all(self, commands: list[str]) -> None:
        places = anyio.Semaphore(self._connection.options.check_jobs)
        async with anyio.create_task_group() as tasks:
            for command in commands:
                tasks.start_soon(self._try, command, places)

    async def _try(self, command: str, places: anyio.Semaphore) -> None:
        run = self._connection.run
        todo = next((todo for todo in run.plan.todos if command in run.commands_of(todo)), "")
        async with places:
            with contextlib.suppress(Failure):  # The loss of the runtime is reported by whoever reads its events.
                if not self._is_stopped:
                    await self._steps.try_out(command, todo, lambda: self._is_stopped)
