"""Which function folds which event."""

from collections.abc import Callable
from typing import Any, TypeVar

from fleet_tui.core.events import E, ShellOutput, Thoughts, Words
from fleet_tui.core.state import Agent, Run
from fleet_tui.core.updates import Update

U = TypeVar("U", bound=Update)
Handler = Callable[[Run, Agent, E], None]

HANDLERS: dict[type, Handler[Any]] = {}
UPDATERS: dict[type, Callable[[Run, Any], None]] = {}
STREAMED = (Words, Thoughts, ShellOutput)


def folds(event: type[E]) -> Callable[[Handler[E]], Handler[E]]:
    def register(handler: Handler[E]) -> Handler[E]:
        HANDLERS[event] = handler
        return handler

    return register


def updates_with(update: type[U]) -> Callable[[Callable[[Run, U], None]], Callable[[Run, U], None]]:
    def register(handler: Callable[[Run, U], None]) -> Callable[[Run, U], None]:
        UPDATERS[update] = handler
        return handler

    return register
