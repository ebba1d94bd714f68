"""Records which function folds which event."""

from collections.abc import Callable
from typing import Any, TypeVar

from fleet_tui.core.agents import Agent
from fleet_tui.core.events import E, ShellOutput, Thoughts, Words
from fleet_tui.core.state import Run
from fleet_tui.core.updates import Update

U = TypeVar("U", bound=Update)
Handler = Callable[[Run, Agent, E], None]
Updater = Callable[[Run, U], None]

HANDLERS: dict[type, Handler[Any]] = {}
UPDATERS: dict[type, Updater[Any]] = {}
STREAMED = (Words, Thoughts, ShellOutput)
"""These events raise the version of a log, and not that of the run."""


def folds(event: type[E]) -> Callable[[Handler[E]], Handler[E]]:
    """Register the decorated function as the handler of one of the runtime's events."""

    def register(handler: Handler[E]) -> Handler[E]:
        HANDLERS[event] = handler
        return handler

    return register


def updates_with(update: type[U]) -> Callable[[Updater[U]], Updater[U]]:
    """Register the decorated function as the handler of one of fleet-tui's own updates."""

    def register(handler: Updater[U]) -> Updater[U]:
        UPDATERS[update] = handler
        return handler

    return register
