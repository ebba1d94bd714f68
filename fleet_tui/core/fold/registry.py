"""Which function folds which event."""

from collections.abc import Callable
from typing import Any

from fleet_tui.core.events import E, Event, ShellOutput, Words
from fleet_tui.core.state import Agent, Run

Handler = Callable[[Run, Agent, E], None]

HANDLERS: dict[type[Event], Handler[Any]] = {}
STREAMED = (Words, ShellOutput)


def folds(event: type[E]) -> Callable[[Handler[E]], Handler[E]]:
    def register(handler: Handler[E]) -> Handler[E]:
        HANDLERS[event] = handler
        return handler

    return register
