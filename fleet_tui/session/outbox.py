"""The commands that are on their way. Sending one never waits, and none waits for ever."""

import asyncio
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar, cast

from fleet_tui.core.commands import Command, Result
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.session.source import Source
from fleet_tui.session.task_owner import TaskOwner

T = TypeVar("T")


class Pending(NamedTuple):
    command: Command[Any]
    sent_at: float
    """When it was sent, on the monotonic clock."""
    result: "asyncio.Task[Result[Any]]"


class Outbox:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._pending: dict[str, Pending] = {}
        self._tasks = TaskOwner()
        self._turn = asyncio.Lock()

    def __iter__(self) -> Iterator[Pending]:
        """Yield the commands that have no result yet, oldest first."""
        return (pending for pending in self._pending.values() if not pending.result.done())

    def send(self, command: Command[T]) -> "asyncio.Task[Result[T]]":
        """Start the command. Cancelling the task withdraws the command, though the runtime may have it already."""
        result = self._tasks.start(self._result_of(command))
        self._pending[command.id] = Pending(command, time.monotonic(), result)
        result.add_done_callback(lambda _: self._forget(command))
        return result

    async def withdraw_all(self) -> None:
        await self._tasks.cancel_all()

    def _forget(self, command: Command[Any]) -> None:
        self._pending.pop(command.id, None)
        self._source.notify_change()

    async def _result_of(self, command: Command[T]) -> Result[T]:
        try:
            if command.IN_ORDER:
                async with self._turn:
                    value = await self._carry_out(command)
            else:
                value = await self._carry_out(command)
        except TimeoutError:
            late = f"The runtime did not answer in {command.seconds:g} seconds while {command.DOING}."
            return Result(command.id, None, f"{late} It may still do so.", RuntimeFault.exit_code)
        except Failure as failure:
            return Result(command.id, None, str(failure), failure.exit_code)
        return Result(command.id, value)

    async def _carry_out(self, command: Command[T]) -> T:
        await self._source.ready_for(command)
        async with TaskOwner() as tasks:
            carrying_out = tasks.start(self._source.carry_out(command))
            while not carrying_out.done():
                await asyncio.wait([carrying_out], timeout=command.seconds)
                if not (carrying_out.done() or self._waits_for_a_place):
                    raise TimeoutError
            return cast(T, carrying_out.result())

    @property
    def _waits_for_a_place(self) -> bool:
        """A goal waits for the user to say where it is worked on, and for its worktree. Neither has a time limit."""
        run = self._source.run
        return bool(run.other_fleet or (run.wants_worktree and not run.prompted_at and not run.alive))
