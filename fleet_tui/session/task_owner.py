"""An owner for tasks that plain functions start, or whose failure must not end their neighbours."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Self, TypeVar

import anyio

T = TypeVar("T")
CLEAN_UP_SECONDS = 5


class TaskOwner:
    """Leaving its `async with` block cancels the tasks that still run, and waits for them.

    It differs from a task group in that a task which fails cancels nothing. The error goes to whoever awaits that
    task, or else to the loop's exception handler.
    """

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.cancel_all()

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def wait_for_all(self) -> None:
        await asyncio.gather(*self._tasks)

    async def cancel_all(self) -> None:
        """Cancel every task and give it time to clean up, even if the caller is being cancelled too."""
        running = [task for task in self._tasks if not task.done()]
        if not running:
            return
        for task in running:
            task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.wait(running, timeout=CLEAN_UP_SECONDS)
