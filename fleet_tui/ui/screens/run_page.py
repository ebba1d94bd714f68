"""A screen of a fleet: it reads the state, and sends commands."""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from fleet_tui.core.commands import Command
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import KEYS, bind
from fleet_tui.ui.rows import Para, Row
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.views import header
from fleet_tui.ui.widgets.prompt import Field

T = TypeVar("T")
V = TypeVar("V")


class RunPage(Page[T]):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet
        self._keys_for: Hashable = None

    @property
    def run(self) -> Run:
        return self.fleet.run

    def header(self, width: int) -> Row:
        return header.header(self.fleet.session, width, self.fleet.clock)

    def news(self) -> Sequence[Para]:
        waiting, run = self.fleet.waiting_for, self.run
        if waiting and not (run.progress or run.fault):
            doing = f"Waiting for the runtime: {waiting.command.DOING}… {clock(time.monotonic() - waiting.sent_at)}"
            return [Para(((doing, "run"), (self.app.keymap.fill_in("  {back} stops waiting"), "dim")))]
        return self.state_news()

    def state_news(self) -> Sequence[Para]:
        return header.news(self.fleet, self._keyed, self.app.size.width)

    def _keyed(self, way: str) -> str:
        """In a prompt, letters are text."""
        typing = isinstance(self.focused, Field) and way.startswith("{")
        return self.app.keymap.fill_in("{back}, then " * typing + way)

    def idle_keys(self) -> set[str]:
        run = self.run
        uses = {"inbox": run.requests, "problems": facts(run).problems, "workers": run.workers, "next_pane": run.began}
        uses["run_check"] = facts(run).failing_checks
        return {name for name, use in uses.items() if not use}

    def paint(self) -> None:
        super().paint()
        if (keys_for := (self.run, self.run.version, self.fleet.selection.stamp, self.app.size)) != self._keys_for:
            self._keys_for = keys_for
            self.refresh_bindings()

    def why_not(self, action: str) -> str | bool:
        return (action in KEYS and KEYS[action].live and self.fleet.session.traits.read_only) or super().why_not(action)

    def send(
        self,
        command: Command[V],
        then: Callable[[V], object] = lambda value: None,
        drafts: Mapping[Any, str] | None = None,
    ) -> None:
        """If it fails, the text that it carried becomes these drafts."""
        kept = {key: text for key, text in (drafts or {}).items() if text}
        self.app.when_done(self.fleet.session.send(command), then, partial(self.app.drafts.update, kept))

    def on_its_way(self, kind: type[Command[Any]]) -> bool:
        return any(isinstance(pending.command, kind) for pending in self.fleet.session.outbox)

    def action_back(self) -> None:
        if self.fleet.waiting_for:
            self.fleet.stopped_waiting = time.monotonic()
        super().action_back()


class Navigating(RunPage[T]):
    """One from which the others can be opened. The app does that, for it alone knows them all."""

    BINDINGS = [
        *bind("inbox problems plan account run_diff workers overview worker_types model", "app."),
        *bind("earlier later beginning next_problem", "app."),
    ]
