"""A live session without a screen."""

import sys

import anyio

from fleet_tui.commands.console import say
from fleet_tui.commands.loop_errors import log_loop_errors
from fleet_tui.commands.signals import on_signal
from fleet_tui.core import commands, messages
from fleet_tui.core.errors import BadInput, Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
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
        if session.run.began and not session.run.tasks and session.traits.lasting:
            way = (
                "The fleet is still running. To join it"
                if session.source.left_running
                else "To take this session up again"
            )
            say(f"{way}: {session.resume_command}", sys.stderr)


class Unattended:
    """Stands in for the user, with nothing but what the flags allow."""

    def __init__(self, session: Session, options: Options, goal: str, action: str | None) -> None:
        self._session, self._options = session, options
        self._goal, self._action = goal, action
        self._narrator = Narrator(lambda: session.run, lambda: session.run.joined or session.traits.follows)
        session.source.leaving = "quit"
        self._changed = anyio.Event()
        self._denied = 0
        self._signal = 0
        self._unwritten: Failure | None = None
        session.listen(self._narrate)

    @property
    def _run(self) -> Run:
        return self._session.run

    def _say(self, text: str) -> None:
        try:
            say(text)
        except Failure as failure:
            self._unwritten = failure  # it is no reason to cut the work off

    def _narrate(self) -> None:
        for line in self._narrator.news():
            self._say(line)
        self._changed.set()

    async def main(self) -> int:
        failure, driving = None, anyio.CancelScope()

        def stop(number: int) -> None:
            self._signal = number
            driving.cancel()

        notifier = None if self._session.traits.in_background else Notifier(self._session, self._options)
        log_loop_errors(lambda where: say(where, sys.stderr))
        if self._session.traits.welcome:
            self._say(self._session.traits.welcome)
        with on_signal(stop):
            async with anyio.create_task_group() as serving:
                serving.start_soon(self._session.serve)
                try:
                    with driving:
                        await self._drive()
                except Failure as raised:
                    failure = raised
                serving.cancel_scope.cancel()
        if notifier:
            await notifier.finished()
        return self._end(self._run.fault or failure)

    async def _drive(self) -> None:
        ask, decided = self._session.ask, None
        await ask(commands.Open())
        run, follows = self._run, self._session.traits.follows
        if self._goal:
            await ask(commands.Send(self._goal, mentions(self._goal)))
        to_continue = run.resumed and not (run.reviewable or follows)
        while not (run := self._run).fault:
            self._changed = anyio.Event()
            if not follows:  # a fleet in the background waits for its user
                await self._answer_requests()
            waiting = run.approval or (run.reviewable and not decided and not run.parent.error)
            if waiting and waiting != decided and (self._action or not (run.joined or follows)):
                if not self._action:
                    raise BadInput("The plan needs approving: pass --approve ACTION.")
                decided = waiting
                await ask(commands.Approve(self._action))
            elif not (facts(run).running or (follows and run.tasks and run.alive)):
                if not (to_continue and facts(run).outcome == "incomplete"):
                    return
                to_continue = False
                await ask(commands.Continue())
            await self._changed.wait()

    async def _answer_requests(self) -> None:
        ask, options = self._session.ask, self._options
        for request in list(self._run.requests.values()):
            asker = f"the check of {request.check_of}" if request.check_of else self._run.agent(request.agent).label
            try:
                if self._run.joined:  # the dashboard that started the session is there to answer
                    if options.allow_all and not options.denied and request.kind != "question":
                        await ask(commands.Allow(request.id))
                elif request.kind == "question":
                    self._say(one_line(f"unanswered: {asker} asked: {request.subject}"))
                    await ask(commands.Answer(request.id, messages.NO_USER))
                else:
                    self._denied += 1
                    self._say(one_line(f"denied, for want of --allow-tool or --allow-all: {asker}: {request.summary}"))
                    await ask(commands.Deny(request.id))
            except Failure as failure:
                if isinstance(failure, RuntimeFault):
                    raise

    def _end(self, failure: Failure | None) -> int:
        run, known = self._run, facts(self._run)
        saved = run.stage == "exit_only"
        if saved:
            self._say(f"The plan is saved at {one_line(run.plan_path)}")
        elif run.carrying_out:
            self._say(f"\n{as_text(run)}")
        if lines := summary.branch_lines(run):
            self._say("\n".join(["", *map(one_line, lines)]))
        if self._denied:
            self._say(f"\n{plural(self._denied, 'request')} denied for want of --allow-tool or --allow-all.")
        if self._signal:
            return 128 + self._signal
        if failure:
            raise failure
        if run.parent.error or run.sign_in_refused:
            raise RuntimeFault(known.stop_reason)
        if not (saved or run.carrying_out):
            raise Failure(f"The agent put no plan forward. It said: {one_line(run.parent.reply, 600)}")
        if self._unwritten:
            raise self._unwritten
        committed = run.branch or not any(
            flag.startswith("--commit ")
            for flag in (run.flags if self._session.traits.follows else self._options.flags)
        )
        return 0 if (saved or (known.succeeded and committed)) and not self._denied else 1
