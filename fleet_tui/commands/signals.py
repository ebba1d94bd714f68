"""Ctrl+C, SIGTERM and a closed terminal, turned into an orderly end."""

import os
import signal
import sys
from collections.abc import Callable

import anyio


async def on_signal(handle: Callable[[int], None]) -> None:
    if sys.platform == "win32":
        return  # there, Ctrl+C arrives as KeyboardInterrupt
    with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async for number in signals:
            if number == signal.SIGHUP:  # writing to the lost terminal would fail, and get in the way of the rest
                nowhere = os.open(os.devnull, os.O_RDWR)
                for stream in (1, 2):
                    os.dup2(nowhere, stream)
            handle(number)
