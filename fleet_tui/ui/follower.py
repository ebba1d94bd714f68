"""Keeps the right screen up as the run goes on, without taking a key or a half-typed text from the user."""

import time
from collections.abc import Hashable
from typing import Any

from textual.screen import Screen

from fleet_tui.core.facts import facts
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.navigator import TASK_FILE, Navigator
from fleet_tui.ui.screens.dashboard import Dashboard
from fleet_tui.ui.screens.inbox import Inbox
from fleet_tui.ui.screens.review import Review
from fleet_tui.ui.screens.summary import SummaryScreen
from fleet_tui.ui.screens.talk import Talk
from fleet_tui.ui.widgets.prompt import Field

PAUSE = 0.25
"""A dialog opens only this many seconds after the last key, so that no key on its way lands in it."""
LONG_PAUSE = 3
"""The pause once a dialog has waited for a message: an emptied prompt may be about to be typed in again."""


class RunFollower:
    def __init__(self, app: BaseApp, fleet: FleetView, navigator: Navigator) -> None:
        self._app = app
        self._fleet = fleet
        self._navigator = navigator
        self._dashboard_was_due = bool(fleet.session.traits.read_only)
        self._summary_due = False
        self._was_at_work = False
        self._had_todos_left = False
        """Todos were left to do at some time since the summary was last open."""
        self._pause: float = PAUSE

    def follow(self) -> None:
        screen = self._app.screen
        if isinstance(screen, Review | Inbox):
            self._close_if_finished(screen)
        elif isinstance(screen, Talk | Dashboard) and screen.is_mounted and not self._fleet.session.traits.read_only:
            self._open_what_is_due(screen)
        self._follow_the_end(self._app.screen)

    def _keys_have_rested(self, seconds: float) -> bool:
        """Return whether no key has come for this long. If one has, have the clock tick again when that is over."""
        keyboard = self._app.keyboard
        seconds_left = keyboard.last_used + seconds - time.monotonic()
        if seconds_left > 0 or keyboard.busy:
            self._app.wake(seconds_left)
            return False
        return True

    def _close_if_finished(self, screen: Review | Inbox) -> None:
        if self._app.keyboard.busy:
            return  # A key on its way would land on the screen below.
        if isinstance(screen, Inbox):
            finished = screen.emptied
        else:
            trust_comes_first = bool(self._fleet.run.untrusted) and self._navigator.last_offered == TASK_FILE
            finished = screen.decided_elsewhere or trust_comes_first
        if finished:
            screen.leave()
            self._app.wake()

    # Dialogs and the main screen

    def _waiting_decision(self) -> Hashable:
        """Return what the user has to decide, as a value that tells one decision from the next, or None."""
        run = self._fleet.run
        if run.untrusted:
            return tuple(run.untrusted)
        if run.other_fleet:
            return run.other_fleet
        if run.approval:
            return run.approval
        if run.tasks is not None and run.reviewable:
            return TASK_FILE
        return None

    def _open_what_is_due(self, screen: Talk | Dashboard) -> None:
        decision = self._waiting_decision()
        if decision is None or decision == self._navigator.last_offered:
            self._pause = PAUSE
            if not screen.typing:
                self._choose_main_screen()
        elif screen.typing:
            self._pause = LONG_PAUSE
        elif self._keys_have_rested(self._pause):
            self._navigator.last_offered = decision
            if self._fleet.run.untrusted:
                self._navigator.open_trust_dialog()
            elif self._fleet.run.other_fleet:
                self._navigator.ask_for_a_place()
            else:
                self._navigator.open_review()

    def _choose_main_screen(self) -> None:
        """Switch only when the stage changes, so that the user's own choice holds until then."""
        dashboard_due = self._fleet.run.stage.startswith("autopilot")
        if dashboard_due != self._dashboard_was_due and self._keys_have_rested(0):
            self._dashboard_was_due = dashboard_due
            self._navigator.use_dashboard(dashboard_due)

    # The summary

    def _follow_the_end(self, screen: Screen[Any]) -> None:
        """Open the summary when the work ends, unless the user is typing or reading, and close it when work resumes."""
        run = self._fleet.run
        known = facts(run)
        at_work = known.running and not run.moment and not run.progress
        has_resumed = at_work and not self._was_at_work
        if has_resumed and isinstance(screen, SummaryScreen) and not screen.typing:
            if self._app.keyboard.busy:
                return
            screen.leave()

        if not known.ended or run.fault:
            self._summary_due = False
        elif self._was_at_work:
            self._summary_due = True
        self._was_at_work = at_work

        if run.has_todos_left or isinstance(screen, SummaryScreen):
            self._had_todos_left = run.has_todos_left
        # In the interactive stage, the prompt keeps the keys until the turn that finishes the last todo.
        has_finished_the_todos = self._had_todos_left and not run.has_todos_left
        is_only_a_turn = run.stage == "interactive" and not has_finished_the_todos
        if isinstance(screen, SummaryScreen) or run.moment or is_only_a_turn:
            self._summary_due = False
        elif self._summary_due and isinstance(screen, Talk | Dashboard) and screen.is_mounted:
            self._open_summary_over(screen)

    def _open_summary_over(self, screen: Talk | Dashboard) -> None:
        prompt_has_the_keys = isinstance(screen.focused, Field)
        if screen.typing or screen.maximized or (prompt_has_the_keys and self._fleet.run.stage != "interactive"):
            return
        if not self._keys_have_rested(LONG_PAUSE if prompt_has_the_keys else PAUSE):
            return
        self._summary_due = False
        self._navigator.open_summary()
        if self._fleet.session.traits.ends_in_review and self._fleet.run.history.scope == "all":
            self._navigator.open_changes()
