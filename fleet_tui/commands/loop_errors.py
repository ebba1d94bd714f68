"""Errors in tasks that nobody waits for."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from fleet_tui.commands.console import logged


def is_a_slip_of_the_sdk(context: dict[str, Any]) -> bool:
    """It raises into the loop for the answer to a withdrawn call, and for an abort whose reason it does not know."""
    error = context.get("exception")
    late = isinstance(error, asyncio.InvalidStateError) and "Future.set_" in context["message"]
    return late or "valid AbortReason" in str(error)


def log_loop_errors(tell: Callable[[str], None]) -> None:
    """An error in a task that nobody waits for is no reason to stop a fleet. Each kind is logged, and told of, once."""
    seen: set[str] = set()

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception") or RuntimeError(context["message"])
        if not is_a_slip_of_the_sdk(context) and type(error).__name__ not in seen:
            seen.add(type(error).__name__)
            where = logged(error, "Something failed in the background")
            with contextlib.suppress(RuntimeError):  # the loop may have ended
                tell(where)

    asyncio.get_running_loop().set_exception_handler(handle)
