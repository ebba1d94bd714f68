"""Errors in tasks that nobody waits for."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from fleet_tui.commands.console import logged


def is_a_slip_of_the_sdk(context: dict[str, Any]) -> bool:
    """The SDK raises into the loop when a withdrawn call is answered, and for an abort with an unknown reason."""
    error = context.get("exception")
    is_late_answer = isinstance(error, asyncio.InvalidStateError) and "Future.set_" in context["message"]
    return is_late_answer or "valid AbortReason" in str(error)


def log_loop_errors(tell: Callable[[str], None]) -> None:
    """Log the first error of each type, and `tell` where the log is. Such an error is no reason to stop a fleet."""
    seen_types: set[str] = set()

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception") or RuntimeError(context["message"])
        error_type = type(error).__name__
        if is_a_slip_of_the_sdk(context) or error_type in seen_types:
            return
        seen_types.add(error_type)
        where = logged(error, "Something failed in the background")
        with contextlib.suppress(RuntimeError):  # the loop may have ended
            tell(where)

    asyncio.get_running_loop().set_exception_handler(handle)
