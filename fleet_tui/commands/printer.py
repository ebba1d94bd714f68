"""Serves a session with no screen: prints a line for each change, then the summary, and works out the exit code."""

import sys
from abc import ABC, abstractmethod

import anyio

from fleet_tui.commands.console import say
from fleet_tui.commands.loop_errors import log_loop_errors
from fleet_tui.commands.signals import on_signal
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.outages import worker_outage
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.output import branch_summary
from fleet_tui.output.narrator import Narrator
from fleet_tui.output.report import as_text
from fleet_tui.session.notifier import notifying
from fleet_tui.session.session import Session


class Printer(ABC):
    """A subclass says in `drive` who takes the decisions."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.options = session.source.options
        self._narrator = Narrator(lambda: session.run, self.requests_wait_elsewhere)
        self._stop_signal = 0
        self._output_failure: Failure | None = None

    @property
    def run(self) -> Run:
        return self.session.run

    @abstractmethod
    async def drive(self) -> None:
        """Return when there is nothing more to do."""

    @abstractmethod
    def requests_wait_elsewhere(self) -> bool:
        """Say whether the requests are answered in another place, so that they are only news here."""

    def say(self, text: str) -> None:
        try:
            say(text)
        except Failure as failure:
            self._output_failure = failure  # it is no reason to cut the work off

    def narrate(self) -> None:
        for line in self._narrator.news():
            self.say(line)

    def carry_out(self) -> int:
        """Run the session to its end, print the summary, and return the exit code."""
        try:
            return anyio.run(self.main)
        finally:
            if way_back := self.session.way_back:
                say(way_back, sys.stderr)

    async def main(self) -> int:
        log_loop_errors(lambda where: say(where, sys.stderr))
        if self.session.traits.welcome:
            self.say(self.session.traits.welcome)
        async with notifying(self.session):
            failure = await self._serve_and_drive()
        self.say_summary()
        if self._stop_signal:
            return 128 + self._stop_signal
        if failure := self.run.fault or failure:
            raise failure
        return self.exit_code()

    async def _serve_and_drive(self) -> Failure | None:
        """Return the failure that cut the session short, if there was one."""
        failure = None
        driving = anyio.CancelScope()

        def stop(number: int) -> None:
            self._stop_signal = number
            driving.cancel()

        with on_signal(stop):
            async with anyio.create_task_group() as serving:
                serving.start_soon(self.session.serve)
                try:
                    with driving:
                        await self.drive()
                except Failure as raised:
                    failure = raised
                serving.cancel_scope.cancel()
        return failure

    @property
    def _only_saved_the_plan(self) -> bool:
        return self.run.stage == "exit_only"

    def say_summary(self) -> None:
        run = self.run
        if self.options.resume and not run.id:  # It could not be taken up, so the summary would be of an earlier run.
            return
        if self._only_saved_the_plan:
            self.say(f"The plan is saved at {one_line(run.plan_path)}")
        elif run.carrying_out:
            self.say(f"\n{as_text(run)}")
        if lines := branch_summary.branch_lines(run):
            self.say("\n" + "\n".join(map(one_line, lines)))

    def exit_code(self) -> int:
        """Return the exit code of a session that nothing cut short, or raise the Failure that has it."""
        run = self.run
        if run.parent.error or run.sign_in_refused or run.halt == "outage":
            raise RuntimeFault(facts(run).stop_reason)
        if run.carrying_out and not facts(run).succeeded and worker_outage(run, facts(run).problems):
            raise RuntimeFault(facts(run).stop_reason)
        if run.halt_reason and not run.carrying_out:
            raise Failure(run.halt_reason)
        if not self._only_saved_the_plan and not run.carrying_out:
            raise Failure(f"The agent put no plan forward. It said: {one_line(run.parent.reply, 600)}")
        if self._output_failure:
            raise self._output_failure
        if self._only_saved_the_plan:
            return 0
        if facts(run).succeeded and not self._lacks_the_wanted_branch():
            return 0
        return 1

    def _lacks_the_wanted_branch(self) -> bool:
        flags = self.options.flags if self.run.joined else self.run.last_flags
        if not (self.run.worktree or any(flag.startswith("--commit ") for flag in flags)):
            return False
        branch = self.run.branch
        if branch is None or not self.run.branch_is_current:
            return True
        return "--switch" in flags and not branch.is_checked_out
