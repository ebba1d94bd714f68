"""What the user types, line by line. The terminal does the editing, so a screen reader can follow it."""

import asyncio
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable

STDIN = 0
PASTE_SECONDS = 0.05
"""Lines that arrive within this time are one text."""


def take_the_keyboard() -> None:
    """Read from the terminal from now on, because standard input has brought the goal."""
    with contextlib.suppress(OSError):  # With no terminal, the input has simply ended.
        os.dup2(os.open("/dev/tty" if os.name == "posix" else "CONIN$", os.O_RDWR), STDIN)


class TypedInput:
    def __init__(self, on_news: Callable[[], None]) -> None:
        self.has_ended = False
        self.last_typed_at = 0.0
        self._on_news = on_news
        self._unread = b""

    def start(self) -> None:
        """Read in a thread, since a loop cannot watch every kind of input. It ends with the process."""
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            with contextlib.suppress(OSError):
                while chunk := os.read(STDIN, 1 << 16):
                    loop.call_soon_threadsafe(self.receive, chunk)
                    time.sleep(0.001)  # An endless pipe must not flood the loop.
            loop.call_soon_threadsafe(self.end)

    def receive(self, chunk: bytes) -> None:
        self._unread += chunk
        self.last_typed_at = time.monotonic()
        self._on_news()

    def end(self) -> None:
        self.has_ended = True
        self._on_news()

    async def take(self) -> str | None:
        """Return the whole lines that have been typed, or None if there are none."""
        if b"\n" not in self._unread:
            return None
        await asyncio.sleep(PASTE_SECONDS)
        lines, _, self._unread = self._unread.rpartition(b"\n")
        return lines.decode(errors="replace").replace("\r\n", "\n").strip()

    def forget_what_is_half_typed(self) -> None:
        self._unread = b""
        if sys.platform != "win32":
            import termios

            with contextlib.suppress(termios.error):  # A pipe holds nothing back.
                termios.tcflush(STDIN, termios.TCIFLUSH)
