"""Finds out when a fleet needs its user, and runs the user's own command then."""

import contextlib
from collections.abc import Callable, Hashable
from subprocess import DEVNULL
from typing import Literal, NamedTuple, Self

import anyio

from fleet_tui.core.facts import facts
from fleet_tui.core.pause import SIGN_IN, Pause
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session
from fleet_tui.session.task_owner import TaskOwner

COMMAND_SECONDS = 30


class Alert(NamedTuple):
    event: Literal["needs_you", "paused", "ended"]
    message: str
    is_answered_by_flags: bool = True
    """With `--plain` it would only be noise, since nothing waits."""


class Attention:
    """Reports each reason to call the user once, for as long as that reason lasts."""

    def __init__(self) -> None:
        self._reported: set[Hashable] = set()
        self._was_running = False

    def news(self, run: Run, *, approves_itself: bool = False) -> list[Alert]:
        """Return the alerts that have arisen since the last call.

        While the fleet `approves_itself`, a plan that is up for review is no reason to call the user.
        """
        alerts = self._current_alerts(run, approves_itself)
        new = [alert for reason, alert in alerts.items() if reason not in self._reported]
        self._reported = set(alerts)
        self._was_running = facts(run).running and not run.progress and not run.moment
        return new

    def _current_alerts(self, run: Run, approves_itself: bool) -> dict[Hashable, Alert]:
        alerts: dict[Hashable, Alert] = {}
        will_be_approved = approves_itself and run.reviewable and not run.parent.error
        if run.requests:
            alerts["request"] = Alert("needs_you", "a request waits for you")
        if run.approval and not will_be_approved:
            alerts[run.approval] = Alert("needs_you", "the plan waits for your decision")
        if run.tasks and run.reviewable and not will_be_approved:
            alerts["tasks"] = Alert("needs_you", "the plan waits for your decision")
        if run.pause and run.pause.reason == SIGN_IN:
            alerts["sign-in"] = Alert("needs_you", "the sign-in was refused; sign in again, and continue")
        elif run.pause and run.pause.is_long:
            alerts["pause"] = Alert("paused", f"paused: {run.pause.words}", is_answered_by_flags=False)
        elif pause := _long_pause_of_a_reviewer(run):
            alerts["pause"] = Alert("paused", f"a reviewer is paused: {pause.words}", is_answered_by_flags=False)
        for problem in facts(run).problems:
            if problem.kind == "stalled":
                alerts[problem.key] = Alert("needs_you", one_line(problem.message), is_answered_by_flags=False)
        if run.fault:
            alerts["fault"] = Alert("needs_you", one_line(str(run.fault), 200), is_answered_by_flags=False)
        elif run.untrusted:
            alerts["fault"] = Alert("needs_you", "it needs you")
        if self._was_running and not facts(run).running and not run.fault:
            if run.stage != "planning":
                alerts["end"] = Alert("ended", facts(run).headline, is_answered_by_flags=False)
            elif not will_be_approved:
                alerts["end"] = Alert("needs_you", "the agent waits for you")
        return alerts


def _long_pause_of_a_reviewer(run: Run) -> Pause | None:
    """The whole fleet may be waiting for its reviewers, though the run itself is not paused."""
    pauses = (check.review.pause for check in run.checks.values())
    return next((pause for pause in pauses if pause and pause.is_long), None)


class Notifier:
    """Runs the user's `notify_command` for each alert. Leaving its `async with` block waits for those commands."""

    def __init__(self, session: Session, options: Options, approves_itself: Callable[[], bool] = lambda: False) -> None:
        self._session = session
        self._options = options
        self._approves_itself = approves_itself
        self._attention = Attention()
        self._tasks = TaskOwner()
        if options.notify_command:
            session.listen(self._notify_of_news)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        async with self._tasks:
            if error_type is None:
                await anyio.sleep(0)  # the session calls its listeners one turn of the loop after its last change
                await self._tasks.wait_for_all()

    def _notify_of_news(self) -> None:
        run = self._session.run
        for alert in self._attention.news(run, approves_itself=self._approves_itself()):
            if not (self._options.unattended and alert.is_answered_by_flags):
                self._tasks.start(self._run_command(_variables(alert, run)))

    async def _run_command(self, variables: dict[str, str]) -> None:
        command = self._options.notify_command
        env = {**self._options.env, **variables}
        with contextlib.suppress(OSError), anyio.move_on_after(COMMAND_SECONDS):
            await anyio.run_process(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=env, check=False)


def notifying(session: Session) -> contextlib.AbstractAsyncContextManager[object]:
    """Return the notifier for a screen or a printer. A process in the background has one of its own."""
    if session.traits.in_background:
        return contextlib.nullcontext()
    return Notifier(session, session.source.options)


def _variables(alert: Alert, run: Run) -> dict[str, str]:
    """Return the facts for the command. They go in its environment, and never into its text."""
    values = {
        "FLEET_EVENT": alert.event,
        "FLEET_MESSAGE": alert.message,
        "FLEET_ID": run.id,
        "FLEET_TITLE": run.heading,
        "FLEET_FOLDER": run.cwd,
        "FLEET_OUTCOME": facts(run).outcome,
        "FLEET_DONE": run.plan.done,
        "FLEET_TOTAL": run.wanted,
        "FLEET_REQUESTS": len(run.requests),
    }
    return {name: one_line(str(value)) for name, value in values.items()}
