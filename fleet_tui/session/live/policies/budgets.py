"""Gives each worker a budget. On a screen a worker that has used it up is paused, and otherwise it is stopped."""

import time
from collections import Counter, defaultdict
from typing import Any

import anyio

from fleet_tui.core import messages, notes, updates
from fleet_tui.core.agents import PARENT, Agent, Request
from fleet_tui.core.change import marking
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.text import amount, clock
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime import talk
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.supervisor import Supervisor

MORE = "Give it as much again"
STOP = "Stop it"
LOOK_SECONDS = 0.25


def _question_id(worker: str) -> str:
    return f"budget:{worker}"


class Budgets(Policy):
    def __init__(self, connection: Connection, recording: Recording, supervisor: Supervisor) -> None:
        super().__init__(connection, recording, supervisor)
        self._seconds: dict[Agent, float] = defaultdict(float)
        self._times_raised = Counter[tuple[Agent, str]]()

    @property
    def _applies(self) -> bool:
        return bool(self.options.max_worker_tokens or self.options.max_worker_minutes) and not self.run.joined

    async def watch(self) -> None:
        """Count each worker's time, except while it waits for a check or for the user."""
        while self._applies:
            await self.connection.wait_until(lambda: facts(self.run).working)
            before = time.monotonic()
            await anyio.sleep(LOOK_SECONDS)
            elapsed = time.monotonic() - before
            for worker in facts(self.run).working:
                if worker.id not in self.supervisor.state.held_agents:
                    self._seconds[worker] += elapsed
                    await self._look_at(worker)

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        if agent.id == PARENT or not self._applies:
            return ""
        if not facts(self.run).is_reporting(agent):
            await self._look_at(agent)
        await self.connection.wait_until(lambda: _question_id(agent.id) not in self.run.requests)
        if agent.over_budget or self.connection.closing:
            return messages.OVER_BUDGET
        return ""

    async def answer(self, request: Request, text: str) -> bool:
        if request.id != _question_id(request.agent):
            return False
        worker = self.run.workers[request.agent]
        if text == MORE:
            while overruns := self._overruns(worker):
                self._times_raised.update((worker, what) for what in overruns)
        else:
            await self._stop(worker)
        self.connection.emit(updates.RequestAnswered(request.id))
        return True

    def _overruns(self, worker: Agent) -> dict[str, str]:
        """Say for `tokens` and for `time` how much the worker has used, if that is all that it has."""
        tokens = (self.options.max_worker_tokens or 0) * (1 + self._times_raised[worker, "tokens"])
        seconds = 60 * (self.options.max_worker_minutes or 0) * (1 + self._times_raised[worker, "time"])
        overruns = {}
        if 0 < tokens <= (worker.tokens or 0):
            overruns["tokens"] = f"{amount(worker.tokens or 0)} of {amount(tokens)} tokens"
        if 0 < seconds <= self._seconds[worker]:
            overruns["time"] = f"{clock(self._seconds[worker])} of {clock(seconds)} minutes"
        return overruns

    def _spent(self, worker: Agent) -> str:
        return " and ".join(self._overruns(worker).values())

    async def _look_at(self, worker: Agent) -> None:
        spent = self._spent(worker)
        if not spent or worker.over_budget or _question_id(worker.id) in self.run.requests:
            return
        if self.options.unattended:
            await self._stop(worker)
            return
        request = Request(
            id=_question_id(worker.id),
            agent=worker.id,
            kind="question",
            subject=f"It has used {spent}, and is paused before its next step.",
            at=self.run.at,
            choices=(MORE, STOP),
            freeform=False,
        )
        self.connection.emit(updates.RequestRaised(request))

    async def _stop(self, worker: Agent) -> None:
        await self.connection.record(notes.OverBudget(worker.id, self._spent(worker)))
        plan = self.run.plan
        todos = worker.link.todos if worker.link.certain else ()
        unfinished = [todo for todo in todos if plan.status(todo) in ("pending", "in_progress")]
        with failing_as(RuntimeFault, "A worker could not be stopped at its budget"):
            # They are blocked first, or the parent would hand them out again when the worker's end wakes it.
            await self.supervisor.edit(marking(plan, "blocked", *unfinished), by_user=False)
            await talk.stop_worker(self.connection, worker)
