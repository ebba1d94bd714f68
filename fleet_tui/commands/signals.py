"""Ctrl+C, SIGTERM and a closed terminal, turned into an orderly end."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_signal(handle: Callable[[int], None]) -> Iterator[None]:
    """Call `handle` with the number of each such signal that arrives inside the block."""
    if sys.platform == "win32":  # there, Ctrl+C arrives as KeyboardInterrupt
        yield
        return

    def arrived(number: int) -> None:
        if number == signal.SIGHUP:  # writing to the lost terminal would fail, and get in the way of the rest
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in (1, 2):
                os.dup2(nowhere, stream)
        handle(number)

    loop = asyncio.get_running_loop()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for number in numbers:
        loop.add_signal_handler(number, arrived, number)
    try:
        yield
    finally:
        for number in numbers:
            loop.remove_signal_handler(number)
