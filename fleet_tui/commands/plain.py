"""`--plain`: a live session that asks nothing."""

import time

import anyio

from fleet_tui.commands.printer import Printer
from fleet_tui.core import commands, messages
from fleet_tui.core.absence import what_happened
from fleet_tui.core.agents import Request
from fleet_tui.core.errors import BadInput, Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.text import one_line, plural
from fleet_tui.session.session import Session


class Unattended(Printer):
    """Stands in for the user, with nothing but what the flags allow."""

    def __init__(self, session: Session, goal: str, action: str | None) -> None:
        super().__init__(session)
        self._goal = goal
        self._action = action
        self._changed = anyio.Event()
        self._has_approved = False
        self._last_approval: object = None
        """The agent's request for approval that was answered last, which may stay in the run a little longer."""
        self._denied_requests = 0
        session.source.leaving = "quit"
        session.listen(self._follow)

    def requests_wait_elsewhere(self) -> bool:
        return self.run.joined or self.session.traits.follows

    def _follow(self) -> None:
        self.narrate()
        self._changed.set()

    async def drive(self) -> None:
        """Send the goal, and then take each step that the user would, until the work is over."""
        await self.session.ask(commands.Open())
        follows = self.session.traits.follows
        for line in what_happened(self.run, time.time()):
            self.say(one_line(line))
        if self._goal:
            await self.session.ask(commands.Send(self._goal, mentions(self._goal)))
        may_continue = self.run.resumed and not self.run.reviewable and not follows
        while not self.run.fault:
            self._changed = anyio.Event()
            if not follows:  # a fleet in the background waits for its user
                await self._answer_requests()
            decides_here = self._action or not (self.run.joined or follows)
            if self._plan_awaits_decision() and decides_here:
                await self._approve()
            elif not self._is_at_work(follows=follows):
                if not may_continue or facts(self.run).outcome != "incomplete":
                    return
                may_continue = False
                await self.session.ask(commands.Continue())
            await self._changed.wait()

    def _is_at_work(self, *, follows: bool) -> bool:
        run = self.run
        if facts(run).running:
            return True
        return follows and bool(run.tasks) and run.alive  # another screen may still start the task file

    def _plan_awaits_decision(self) -> bool:
        run = self.run
        if run.approval:
            return run.approval != self._last_approval
        return run.reviewable and not self._has_approved and not run.parent.error

    async def _approve(self) -> None:
        if not self._action:
            raise BadInput("The plan needs approving: pass --approve ACTION.")
        self._has_approved = True
        self._last_approval = self.run.approval
        await self.session.ask(commands.Approve(self._action))

    async def _answer_requests(self) -> None:
        for request in list(self.run.requests.values()):
            try:
                await self._answer(request)
            except RuntimeFault:
                raise
            except Failure:
                continue  # the request may have been withdrawn or answered meanwhile

    async def _answer(self, request: Request) -> None:
        if self.run.joined:  # the dashboard that started the session is there to answer
            if self.options.allow_all and not self.options.denied and request.kind != "question":
                await self.session.ask(commands.Allow(request.id))
            return
        asker = f"the check of {request.check_of}" if request.check_of else self.run.agent(request.agent).label
        if request.kind == "question":
            self.say(one_line(f"unanswered: {asker} asked: {request.subject}"))
            await self.session.ask(commands.Answer(request.id, messages.NO_USER))
        else:
            self._denied_requests += 1
            self.say(one_line(f"denied, for want of --allow-tool or --allow-all: {asker}: {request.summary}"))
            await self.session.ask(commands.Deny(request.id, messages.DENIED_UNATTENDED))

    def say_summary(self) -> None:
        super().say_summary()
        if self._denied_requests:
            self.say(f"\n{plural(self._denied_requests, 'request')} denied for want of --allow-tool or --allow-all.")

    def exit_code(self) -> int:
        code = super().exit_code()
        return 1 if self._denied_requests else code
