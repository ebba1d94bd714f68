"""What the header, the banner and the footer of a screen say."""

import time
from collections.abc import Hashable, Sequence
from typing import Any

from textual.screen import Screen

from fleet_tui.core.facts import facts
from fleet_tui.core.text import clock
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import needs_live_session
from fleet_tui.ui.rows import Para, Row
from fleet_tui.ui.views import header
from fleet_tui.ui.widgets.prompt import Field


class Status:
    """The status of a screen that is about no fleet, such as the help. It has next to nothing to say."""

    def header(self, width: int) -> Row:
        return ((" fleet-tui", "bold"),)

    def waiting_news(self) -> Sequence[Para]:
        """Return the banner's line about a command that takes long, if there is one."""
        return ()

    def stop_waiting(self) -> None:
        """Let the commands that take long go on unseen."""

    def run_news(self) -> Sequence[Para]:
        """Return what the banner says about the run."""
        return ()

    def idle_keys(self) -> set[str]:
        """Return the ids of keys that work, but are not worth their room in the footer now."""
        return set()

    def keys_may_have_changed(self) -> bool:
        """Return whether something that switches keys on or off has changed since the last call."""
        return False

    def why_not(self, action: str) -> str:
        """Return why the session does not allow an action at all, if so."""
        return ""


class FleetStatus(Status):
    """The status of a screen that shows a fleet."""

    def __init__(self, app: BaseApp, screen: Screen[Any], fleet: FleetView, *, is_summary: bool = False) -> None:
        self._is_summary = is_summary
        self._app = app
        self._screen = screen
        self._fleet = fleet
        self._keys_depend_on: Hashable = None

    def header(self, width: int) -> Row:
        return header.header(self._fleet.session, width, self._fleet.clock)

    def waiting_news(self) -> Sequence[Para]:
        pending = self._fleet.waiting_for
        run = self._fleet.run
        if not pending or run.progress or run.fault:
            return ()
        waited = clock(time.monotonic() - pending.sent_at)
        doing = f"Waiting for the runtime: {pending.command.DOING}… {waited}"
        hint = self._app.keymap.fill_in("  {back} stops waiting")
        return [Para(((doing, "run"), (hint, "dim")))]

    def stop_waiting(self) -> None:
        if self._fleet.waiting_for:
            self._fleet.stopped_waiting = time.monotonic()

    def run_news(self) -> Sequence[Para]:
        return header.news(self._fleet, self._with_keys, self._app.size.width, under_the_summary=self._is_summary)

    def _with_keys(self, hint: str) -> str:
        """Fill in the keys of a hint. In a field a letter is text, so there the user has to leave it first."""
        if self._is_summary:
            hint = " · ".join(part for part in hint.split(" · ") if not part.startswith("{account}"))
        if isinstance(self._screen.focused, Field) and hint.startswith("{"):
            hint = "{back}, then " + hint
        return self._app.keymap.fill_in(hint)

    def idle_keys(self) -> set[str]:
        run = self._fleet.run
        needed_for = {
            "inbox": run.requests,
            "problems": facts(run).problems,
            "workers": run.workers,
            "next_pane": run.began,
            "run_check": facts(run).failing_checks,
        }
        return {name for name, subject in needed_for.items() if not subject}

    def keys_may_have_changed(self) -> bool:
        run = self._fleet.run
        before = self._keys_depend_on
        self._keys_depend_on = (run, run.version, self._fleet.selection.stamp, self._app.size)
        return self._keys_depend_on != before

    def why_not(self, action: str) -> str:
        if needs_live_session(action):
            return self._fleet.session.traits.read_only
        return ""
