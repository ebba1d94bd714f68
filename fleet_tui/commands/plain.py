"""A live session without a screen."""

import contextlib
import sys
import time

import anyio

from fleet_tui.commands.console import say
from fleet_tui.commands.loop_errors import log_loop_errors
from fleet_tui.commands.signals import on_signal
from fleet_tui.core import commands, messages
from fleet_tui.core.absence import what_happened
from fleet_tui.core.agents import Request
from fleet_tui.core.errors import BadInput, Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.outages import worker_outage
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line, plural
from fleet_tui.output import summary
from fleet_tui.output.narrator import Narrator
from fleet_tui.output.report import as_text
from fleet_tui.session.notifier import Notifier
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session


def carry_out(session: Session, options: Options, goal: str, action: str | None) -> int:
    try:
        return anyio.run(Unattended(session, options, goal, action).main)
    finally:
        _say_how_to_return(session)


def _say_how_to_return(session: Session) -> None:
    if not session.run.began or session.run.tasks or not session.traits.lasting:
        return
    if session.source.left_running:
        say(f"The fleet is still running. To join it: {session.resume_command}", sys.stderr)
    else:
        say(f"To take this session up again: {session.resume_command}", sys.stderr)


class Unattended:
    """Stands in for the user, with nothing but what the flags allow."""

    def __init__(self, session: Session, options: Options, goal: str, action: str | None) -> None:
        self._session = session
        self._options = options
        self._goal = goal
        self._action = action
        self._narrator = Narrator(lambda: session.run, lambda: session.run.joined or session.traits.follows)
        self._changed = anyio.Event()
        self._has_approved = False
        self._last_approval: object = None
        """The agent's request for approval that was answered last, which may stay in the run a little longer."""
        self._denied_requests = 0
        self._stop_signal = 0
        self._output_failure: Failure | None = None
        session.source.leaving = "quit"
        session.listen(self._narrate)

    @property
    def _run(self) -> Run:
        return self._session.run

    def _say(self, text: str) -> None:
        try:
            say(text)
        except Failure as failure:
            self._output_failure = failure  # it is no reason to cut the work off

    def _narrate(self) -> None:
        for line in self._narrator.news():
            self._say(line)
        self._changed.set()

    async def main(self) -> int:
        """Run the session to its end, print the summary, and return the exit code."""
        log_loop_errors(lambda where: say(where, sys.stderr))
        if self._session.traits.welcome:
            self._say(self._session.traits.welcome)
        async with contextlib.AsyncExitStack() as stack:
            if not self._session.traits.in_background:  # a background process has a notifier of its own
                await stack.enter_async_context(Notifier(self._session, self._options))
            failure = await self._serve_and_drive()
        self._say_summary()
        return self._exit_code(self._run.fault or failure)

    async def _serve_and_drive(self) -> Failure | None:
        """Return the failure that cut the session short, if there was one."""
        failure = None
        driving = anyio.CancelScope()

        def stop(number: int) -> None:
            self._stop_signal = number
            driving.cancel()

        with on_signal(stop):
            async with anyio.create_task_group() as serving:
                serving.start_soon(self._session.serve)
                try:
                    with driving:
                        await self._drive()
                except Failure as raised:
                    failure = raised
                serving.cancel_scope.cancel()
        return failure

    async def _drive(self) -> None:
        """Send the goal, and then take each step that the user would, until the work is over."""
        await self._session.ask(commands.Open())
        follows = self._session.traits.follows
        for line in what_happened(self._run, time.time()):
            self._say(one_line(line))
        if self._goal:
            await self._session.ask(commands.Send(self._goal, mentions(self._goal)))
        may_continue = self._run.resumed and not self._run.reviewable and not follows
        while not self._run.fault:
            self._changed = anyio.Event()
            if not follows:  # a fleet in the background waits for its user
                await self._answer_requests()
            decides_here = self._action or not (self._run.joined or follows)
            if self._plan_awaits_decision() and decides_here:
                await self._approve()
            elif not self._is_at_work(follows=follows):
                if not may_continue or facts(self._run).outcome != "incomplete":
                    return
                may_continue = False
                await self._session.ask(commands.Continue())
            await self._changed.wait()

    def _is_at_work(self, *, follows: bool) -> bool:
        run = self._run
        if facts(run).running:
            return True
        return follows and bool(run.tasks) and run.alive  # another screen may still start the task file

    def _plan_awaits_decision(self) -> bool:
        run = self._run
        if run.approval:
            return run.approval != self._last_approval
        return run.reviewable and not self._has_approved and not run.parent.error

    async def _approve(self) -> None:
        if not self._action:
            raise BadInput("The plan needs approving: pass --approve ACTION.")
        self._has_approved = True
        self._last_approval = self._run.approval
        await self._session.ask(commands.Approve(self._action))

    async def _answer_requests(self) -> None:
        for request in list(self._run.requests.values()):
            try:
                await self._answer(request)
            except RuntimeFault:
                raise
            except Failure:
                continue  # the request may have been withdrawn or answered meanwhile

    async def _answer(self, request: Request) -> None:
        if self._run.joined:  # the dashboard that started the session is there to answer
            if self._options.allow_all and not self._options.denied and request.kind != "question":
                await self._session.ask(commands.Allow(request.id))
            return
        asker = f"the check of {request.check_of}" if request.check_of else self._run.agent(request.agent).label
        if request.kind == "question":
            self._say(one_line(f"unanswered: {asker} asked: {request.subject}"))
            await self._session.ask(commands.Answer(request.id, messages.NO_USER))
        else:
            self._denied_requests += 1
            self._say(one_line(f"denied, for want of --allow-tool or --allow-all: {asker}: {request.summary}"))
            await self._session.ask(commands.Deny(request.id))

    @property
    def _only_saved_the_plan(self) -> bool:
        return self._run.stage == "exit_only"

    def _say_summary(self) -> None:
        run = self._run
        if self._only_saved_the_plan:
            self._say(f"The plan is saved at {one_line(run.plan_path)}")
        elif run.carrying_out:
            self._say(f"\n{as_text(run)}")
        if lines := summary.branch_lines(run):
            self._say("\n" + "\n".join(map(one_line, lines)))
        if self._denied_requests:
            self._say(f"\n{plural(self._denied_requests, 'request')} denied for want of --allow-tool or --allow-all.")

    def _exit_code(self, failure: Failure | None) -> int:
        """Return the exit code, or raise the Failure that has it."""
        run = self._run
        if self._stop_signal:
            return 128 + self._stop_signal
        if failure:
            raise failure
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
        if self._denied_requests:
            return 1
        if self._only_saved_the_plan:
            return 0
        if facts(run).succeeded and not self._lacks_the_wanted_branch():
            return 0
        return 1

    def _lacks_the_wanted_branch(self) -> bool:
        flags = self._options.flags if self._run.joined else self._run.last_flags
        if not (self._run.worktree or any(flag.startswith("--commit ") for flag in flags)):
            return False
        branch = self._run.branch
        if branch is None or not self._run.branch_is_current:
            return True
        return "--switch" in flags and not branch.is_checked_out
