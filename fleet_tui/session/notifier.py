"""When a fleet needs its user, and running the user's own command then."""

import asyncio
import contextlib
import subprocess
from collections.abc import Hashable

import anyio

from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session

PATIENCE = 30


class Attention:
    """Each reason to call the user, once."""

    def __init__(self) -> None:
        self._called_for: set[Hashable] = set()

    def news(self, run: Run) -> list[tuple[str, str]]:
        """`needs_you` or `ended`, and a sentence."""
        known, reasons = facts(run), dict[Hashable, tuple[str, str]]()
        if run.requests:
            reasons["request"] = "needs_you", "a request waits for you"
        if run.approval:
            reasons[run.approval] = "needs_you", "the plan waits for your decision"
        if run.tasks and run.reviewable:
            reasons["tasks"] = "needs_you", "the plan waits for your decision"
        if run.fault or run.untrusted:
            reasons["fault"] = "needs_you", one_line(str(run.fault or "it needs you"), 200)
        if not known.running and "running" in self._called_for and not run.fault:
            reasons["end"] = (
                ("ended", known.headline) if run.stage != "planning" else ("needs_you", "the agent waits for you")
            )
        new = [reason for key, reason in reasons.items() if key not in self._called_for]
        self._called_for = {*reasons, *["running"] * (known.running and not run.progress and not run.moment)}
        return new


class Notifier:
    """The facts go in the command's environment, and never into its text."""

    def __init__(self, session: Session, options: Options) -> None:
        self._session, self._options, self._attention = session, options, Attention()
        self._running: set[asyncio.Task[None]] = set()
        if options.notify_command:
            session.listen(self._look)

    def _look(self) -> None:
        run = self._session.run
        for event, message in self._attention.news(run):
            told = {
                "EVENT": event,
                "MESSAGE": message,
                "ID": run.id,
                "TITLE": run.heading,
                "FOLDER": run.cwd,
                "OUTCOME": facts(run).outcome,
                "DONE": run.plan.done,
                "TOTAL": len(run.plan.todos),
                "REQUESTS": len(run.requests),
            }
            if event == "ended" or not self._options.unattended:
                task = asyncio.create_task(
                    self._call({f"FLEET_{name}": one_line(str(fact)) for name, fact in told.items()})
                )
                self._running.add(task)
                task.add_done_callback(self._running.discard)

    async def _call(self, told: dict[str, str]) -> None:
        nowhere = subprocess.DEVNULL
        with contextlib.suppress(OSError), anyio.move_on_after(PATIENCE):
            env = {**self._options.env, **told}
            await anyio.run_process(
                self._options.notify_command, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=env, check=False
            )

    async def finished(self) -> None:
        await anyio.sleep(0)
        await asyncio.gather(*self._running)
