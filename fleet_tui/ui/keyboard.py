"""The queue that keeps keys in order.

Textual passes a key from queue to queue, and meanwhile sends the next one off: the text typed quickly after `m` would
run as commands. Here each key is given to Textual only when all that the one before it caused has been handled.
"""

import asyncio
import time
import unicodedata
from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass
from typing import Any, NamedTuple

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.message import Message
from textual.widgets import Input, TextArea

MOST_ROUNDS = 8
"""How often the queues are emptied after one key, at most."""
STRAY_SECONDS = 1.5
"""For how long keys that were meant for a closed screen are dropped."""
_CYRILLIC_TO_LATIN = str.maketrans("йцукенгшщзфывіапролдячсмить", "qwertyuiopassdfghjklzxcvbnm")
"""Maps each letter of a Cyrillic layout to the Latin one on the same key."""


@dataclass
class Burst(Message):
    """Several lines that came in one piece: a paste, from a terminal that does not mark pastes."""

    keys: list[events.Key]


class _Queued(NamedTuple):
    event: events.Event | Burst
    by_hand: bool
    arrived_at: float


def typed_text(event: events.Key) -> str:
    """Return the text that a key types. Textual would drop wide spaces and joiners, which Python calls unprintable."""
    if not event.character or unicodedata.category(event.character[0]) == "Cc":
        return ""
    return event.character


def _normalised(event: events.Event) -> events.Event:
    """Return a key under the name that the bindings know, whatever the terminal and the layout."""
    if not isinstance(event, events.Key):
        return event
    key = event.key.replace("+\r", "+enter")
    if "ctrl+" in key:
        key = key.translate(_CYRILLIC_TO_LATIN)
    if key == event.key:
        return event
    return events.Key(key, None)


class Keyboard:
    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._queue: asyncio.Queue[_Queued] = asyncio.Queue()
        self.by_hand = False
        """Whether what is being handled now is a key that the user pressed, and no click or paste."""
        self.last_used = 0.0
        self._unfinished = 0
        self._ignored: Container[str] = ()
        self._ignored_until = 0.0

    @property
    def busy(self) -> bool:
        """Whether a key waits, or is being handled."""
        return self._unfinished > 0

    def put(self, event: events.Event | Burst, *, by_hand: bool) -> None:
        self.last_used = time.monotonic()
        self._unfinished += 1
        self._queue.put_nowait(_Queued(event, by_hand, self.last_used))

    def ignore(self, keys: Container[str]) -> None:
        """Drop these keys for a moment, or until another is pressed: they were meant for a screen that has closed."""
        self._ignored = keys
        self._ignored_until = time.monotonic() + STRAY_SECONDS

    async def run(self, after_each: Callable[[bool], None]) -> None:
        """Deliver the queue for ever. `after_each` is told whether it was only a letter that went into a text."""
        while True:
            queued = await self._queue.get()
            self.by_hand = queued.by_hand
            only_typed = self._goes_into_a_text(queued.event)
            for event in self._unpacked(queued.event):
                if not self._is_ignored(event):
                    self._ignored = ()
                elif queued.arrived_at < self._ignored_until:
                    continue
                await self._deliver(_normalised(event))
                await self._settle()
            self.by_hand = False
            after_each(only_typed)
            self._unfinished -= 1

    def _goes_into_a_text(self, event: events.Event | Burst) -> bool:
        if not isinstance(event, events.Key):
            return False
        return bool(typed_text(event)) and isinstance(self._app.focused, TextArea)

    def _is_ignored(self, event: events.Event) -> bool:
        if not isinstance(event, events.Key):
            return False
        character = event.character or ""
        return event.key in self._ignored or character in self._ignored

    def _unpacked(self, event: events.Event | Burst) -> list[events.Event]:
        """Turn a burst into a paste where there is a text to paste into, and into its keys elsewhere."""
        if not isinstance(event, Burst):
            return [event]
        if isinstance(self._app.focused, TextArea | Input):
            text = "".join(key.character or "" for key in event.keys)
            return [events.Paste(text)]
        return list(event.keys)

    def _focus_path(self) -> list[DOMNode]:
        innermost = self._app.focused or self._app.screen
        return innermost.ancestors_with_self

    async def _settle(self) -> None:
        """Follow the key up from the focus to the app, and then each message that it caused."""
        for rounds_done in range(MOST_ROUNDS):
            path = self._focus_path()
            for node in path:
                await self._flush(node)
            if rounds_done == 0 or path != self._focus_path():
                continue
            if not any(node.message_queue_size for node in path):
                return

    async def _flush(self, node: DOMNode) -> None:
        """Wait until a node has handled the messages that it has now."""
        reached: asyncio.Future[None] = asyncio.Future()
        # The lambda is there because Textual reads a built-in's signature slowly.
        if not node.call_later(lambda: reached.set_result(None)):
            return
        ends: list[asyncio.Future[Any]] = [reached]
        if node is not self._app:
            ends.append(node.task)  # The node may close before it gets that far.
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
