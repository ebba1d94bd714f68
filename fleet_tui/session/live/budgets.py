"""A budget for each worker. On a screen it pauses and asks; with nobody there it is stopped."""

import time
from collections import Counter, defaultdict
from collections.abc import Container

import anyio
from copilot import rpc

from fleet_tui.core import notes, updates
from fleet_tui.core.change import marking
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Agent, Request
from fleet_tui.core.text import amount, clock
from fleet_tui.session.live.held import Held

PREFIX = "budget:"
MORE, STOP = "Give it as much again", "Stop it"
LOOK_SECONDS = 0.25


class Budgets:
    def __init__(self, held: Held, waiting: Container[Agent]) -> None:
        """The time of those in `waiting` does not count, nor that of one which waits for the user."""
        self._held, self._run, self._waiting = held, held.run, waiting
        self._tokens, self._minutes = held.options.max_worker_tokens, held.options.max_worker_minutes
        self._seconds: dict[Agent, float] = defaultdict(float)
        self._raised = Counter[tuple[Agent, str]]()

    @property
    def apply(self) -> bool:
        return bool(self._tokens or self._minutes) and not self._run.joined

    def _overruns(self, worker: Agent) -> dict[str, str]:
        tokens = (self._tokens or 0) * (1 + self._raised[worker, "tokens"])
        seconds = 60 * (self._minutes or 0) * (1 + self._raised[worker, "time"])
        found = {}
        if 0 < tokens <= (worker.tokens or 0):
            found["tokens"] = f"{amount(worker.tokens or 0)} of {amount(tokens)} tokens"
        if 0 < seconds <= self._seconds[worker]:
            found["time"] = f"{clock(self._seconds[worker])} of {clock(seconds)} minutes"
        return found

    async def watch(self) -> None:
        while self.apply:
            await self._held.until(lambda: facts(self._run).working)
            before = time.monotonic()
            await anyio.sleep(LOOK_SECONDS)
            for worker in [worker for worker in facts(self._run).working if worker not in self._waiting]:
                self._seconds[worker] += time.monotonic() - before
                await self._look_at(worker)

    async def _look_at(self, worker: Agent) -> None:
        spent = " and ".join(self._overruns(worker).values())
        if not spent or worker.over_budget or PREFIX + worker.id in self._run.requests:
            return
        if self._held.options.unattended:
            await self._stop(worker)
        else:
            question = f"It has used {spent}, and is paused before its next step."
            request = Request(
                PREFIX + worker.id, worker.id, "question", question, self._run.at, choices=(MORE, STOP), freeform=False
            )
            self._held.emit(updates.RequestRaised(request))

    async def lets_through(self, worker: Agent) -> bool:
        if not facts(self._run).is_reporting(worker):
            await self._look_at(worker)
        await self._held.until(lambda: PREFIX + worker.id not in self._run.requests)
        return not (worker.over_budget or self._held.closing)

    async def answer(self, request: Request, text: str) -> None:
        worker = self._run.workers[request.agent]
        if text == MORE:
            while overruns := self._overruns(worker):
                self._raised.update((worker, what) for what in overruns)
        else:
            await self._stop(worker)
        self._held.emit(updates.RequestAnswered(request.id))
        self._held.stir()

    async def _stop(self, worker: Agent) -> None:
        held, plan = self._held, self._run.plan
        await held.record(notes.OverBudget(worker.id, " and ".join(self._overruns(worker).values())))
        # Blocked first: the parent, which wakes when the worker ends, should not hand the todo out again.
        left = [
            todo
            for todo in worker.link.todos
            if plan.status(todo) in ("pending", "in_progress") and worker.link.certain
        ]
        await held.store(marking(plan, "blocked", *left))
        await held.rpc.tasks.cancel(rpc.TasksCancelRequest(worker.runtime_id or worker.id))
