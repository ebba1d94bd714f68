"""Sends a screen's commands to its session."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from fleet_tui.core.commands import Command
from fleet_tui.session.session import Session
from fleet_tui.ui.base import BaseApp

T = TypeVar("T")


class Sender:
    def __init__(self, app: BaseApp, session: Session) -> None:
        self._app = app
        self._session = session

    def send(
        self,
        command: Command[T],
        then: Callable[[T], object] = lambda value: None,
        drafts: Mapping[Any, str] | None = None,
    ) -> None:
        """Send a command without waiting for it. If it fails, the texts that it carried become these drafts."""

        def keep_drafts() -> None:
            for purpose, text in (drafts or {}).items():
                if text:
                    self._app.drafts[purpose] = text

        self._app.when_done(self._session.send(command), then, keep_drafts)

    def is_pending(self, kind: type[Command[Any]]) -> bool:
        """Return whether a command of this kind has been sent and is not done yet."""
        return any(isinstance(pending.command, kind) for pending in self._session.outbox)
