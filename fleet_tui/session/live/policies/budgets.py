"""Gives each worker a budget. On a screen a worker that has used it up is paused, and otherwise it is stopped."""

import time
from collections import Counter, defaultdict
from typing import Any

import anyio

from fleet_tui.core import messages, notes
from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.text import amount, clock
from fleet_tui.session.live.policies.policy import Means, Policy

MORE = "Give it as much again"
STOP = "Stop it"
LOOK_SECONDS = 0.25


class Budgets(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._seconds: dict[Agent, float] = defaultdict(float)
        self._times_raised = Counter[tuple[Agent, str]]()
        self._in_question: set[Agent] = set()

    @property
    def _applies(self) -> bool:
        return bool(self.options.max_worker_tokens or self.options.max_worker_minutes) and not self.run.joined

    def _spending(self) -> list[Agent]:
        """Return the workers whose time counts. It does not while they wait for a check, the user or a pause."""
        if self.run.pause or "budget:run" in self.run.requests:
            return []
        return [worker for worker in facts(self.run).working if worker.id not in self.supervisor.state.held_agents]

    async def watch(self) -> None:
        async with anyio.create_task_group() as tasks:
            while self._applies:
                await self.connection.wait_until(self._spending)
                before = time.monotonic()
                await anyio.sleep(LOOK_SECONDS)
                elapsed = time.monotonic() - before
                for worker in self._spending():
                    if not worker.retries:  # After a pause, the runtime may still be waiting for its next try.
                        self._seconds[worker] += elapsed
                    if self._overruns(worker):
                        tasks.start_soon(self._look_at, worker)

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        if agent.id == PARENT or not self._applies:
            return ""
        if not facts(self.run).is_reporting(agent):
            await self._look_at(agent)
        await self.connection.wait_until(lambda: agent not in self._in_question)
        if agent.over_budget or self.connection.closing:
            return messages.OVER_BUDGET
        return ""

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

    async def _look_at(self, worker: Agent) -> None:
        spent = " and ".join(self._overruns(worker).values())
        if not spent or worker.over_budget or worker in self._in_question:
            return
        self._in_question.add(worker)
        try:
            question = f"It has used {spent}, and is paused before its next step."
            if await self.ask(f"budget:{worker.id}", worker, question, (MORE, STOP)) == MORE:
                while overruns := self._overruns(worker):
                    self._times_raised.update((worker, what) for what in overruns)
            elif worker.state == "running" and not self.connection.closing:
                await self.connection.record(notes.OverBudget(worker.id, spent))
                await self.stop_and_block(worker)
        finally:
            self._in_question.remove(worker)
            self.connection.notify()
