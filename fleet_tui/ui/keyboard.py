"""Keys in order.

Textual passes a key from queue to queue, and meanwhile sends the next one off: the text typed quickly after `m` would
run as commands. Here each key is given to Textual only when all that the one before it caused has been handled.
"""

import asyncio
import time
import unicodedata
from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.message import Message
from textual.widgets import Input, TextArea

MOST_ROUNDS = 8
STRAY_SECONDS = 1.5
_LATIN = str.maketrans("йцукенгшщзфывіапролдячсмить", "qwertyuiopassdfghjklzxcvbnm")
"""Where a Cyrillic layout has its letters."""


@dataclass
class Burst(Message):
    """Several lines in one piece: a paste, from a terminal that does not mark pastes."""

    keys: list[events.Key]


def typed_text(event: events.Key) -> str:
    """Python calls wide spaces and joiners unprintable, and so Textual drops them."""
    character = event.character or ""
    return character if character and unicodedata.category(character[0]) != "Cc" else ""


def _usual(event: events.Key) -> events.Key:
    key = event.key.replace("+\r", "+enter")
    key = key.translate(_LATIN) if "ctrl+" in key else key
    return event if key == event.key else events.Key(key, None)


class Keyboard:
    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self._queue: asyncio.Queue[tuple[events.Event | Burst, bool, float]] = asyncio.Queue()
        self.by_hand = False
        """What is being handled now is a key that the user pressed, and no click or paste."""
        self.last_used = 0.0
        self._unfinished = 0
        self._ignored: Container[str] = ()
        self._ignored_until = 0.0

    def ignore(self, keys: Container[str]) -> None:
        """Drop these keys for a moment, or until another is pressed: they were meant for a screen that has closed."""
        self._ignored, self._ignored_until = keys, time.monotonic() + STRAY_SECONDS

    def _is_stray(self, event: events.Event, pressed_at: float) -> bool:
        stray = isinstance(event, events.Key) and (
            event.key in self._ignored or (event.character or "") in self._ignored
        )
        self._ignored = self._ignored if stray else ()
        return stray and pressed_at < self._ignored_until

    @property
    def busy(self) -> bool:
        return self._unfinished > 0

    def put(self, event: events.Event | Burst, *, by_hand: bool) -> None:
        self.last_used = time.monotonic()
        self._unfinished += 1
        self._queue.put_nowait((event, by_hand, self.last_used))

    async def run(self, after_each: Callable[[bool], None]) -> None:
        """`after_each` is told whether it was only a letter that went into a text."""
        while True:
            event, self.by_hand, pressed_at = await self._queue.get()
            typed = isinstance(event, events.Key) and typed_text(event) and isinstance(self._app.focused, TextArea)
            for one in self._unpacked(event):
                if not self._is_stray(one, pressed_at):
                    await self._deliver(_usual(one) if isinstance(one, events.Key) else one)
                    await self._settle()
            self.by_hand = False
            after_each(bool(typed))
            self._unfinished -= 1

    def _unpacked(self, event: events.Event | Burst) -> list[events.Event]:
        if isinstance(event, Burst) and isinstance(self._app.focused, TextArea | Input):
            return [events.Paste("".join(key.character or "" for key in event.keys))]
        return [*event.keys] if isinstance(event, Burst) else [event]

    def _path(self) -> list[DOMNode]:
        return (self._app.focused or self._app.screen).ancestors_with_self

    async def _settle(self) -> None:
        """Follow the key up from the focus to the app, and then each message that it caused."""
        for done in range(MOST_ROUNDS):
            path = self._path()
            for node in path:
                await self._flush(node)
            if done and path == self._path() and not any(node.message_queue_size for node in path):
                return

    async def _flush(self, node: DOMNode) -> None:
        reached: asyncio.Future[None] = asyncio.Future()
        if node.call_later(lambda: reached.set_result(None)):  # Textual reads a built-in's signature slowly
            ends: list[asyncio.Future[Any]] = [reached] if node is self._app else [reached, node.task]  # it may close
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
