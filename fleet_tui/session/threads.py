"""Runs work on files without holding up the event loop."""

from collections.abc import Callable
from typing import TypeVar

import anyio

from fleet_tui.core.errors import Failure

T = TypeVar("T")


async def off_the_loop(work: Callable[[], T]) -> T:
    try:
        return await anyio.to_thread.run_sync(work)
    except OSError as error:
        raise Failure(f"{error.filename or 'A file'}: {error.strerror}.") from error
