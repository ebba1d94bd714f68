"""Pauses the run through an outage or for the user, and starts again what an outage has cut off."""

import contextlib
import random
import time
from typing import Any

import anyio
from anyio.abc import TaskGroup

from fleet_tui.core import messages, notes, outages, pause, updates
from fleet_tui.core.agents import PARENT, Agent, CallFailure
from fleet_tui.core.change import marking
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.pause import Pause
from fleet_tui.core.phase import is_about_to_be_finished
from fleet_tui.core.text import clock
from fleet_tui.core.waiting import OTHER, TRIES, Waiting
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.live.runtime import side_sessions
from fleet_tui.session.live.runtime.client import failing_as

EVENT_SECONDS = 2
LONGEST_SLEEP = 30
"""A machine that was suspended learns the time again after at most this long."""


class Pausing(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        seconds = 60 * self.options.minutes_to_wait
        self._waiting = Waiting(seconds, random.Random(), has_a_user=not self.options.unattended)
        self._is_paused_by_the_user = False
        self._cut_off: list[Agent] = []
        self._last_failures: dict[str, CallFailure] = {}
        self._has_restarted = False
        self._seen_until = self.run.at
        self._seen_prompt = self.run.prompted_at
        self._seen_version = -1
        self._is_stirred = False
        self._has_had_an_answer = False
        self._parent_may_oversleep = False
        """After an outage, the runtime does not always wake the parent when the last worker ends."""
        self._told_ready: set[str] = set()
        """The parent has been woken for these todos since the last outage. It may have its reasons to leave them."""

    # What the user asks for

    async def pause(self) -> None:
        self._is_paused_by_the_user = True
        await self._show()

    async def go_on(self) -> None:
        self._is_paused_by_the_user = False
        self._waiting.try_now(time.time())
        self._stir()
        await self._show()

    async def stop(self) -> None:
        self._is_paused_by_the_user = False
        self._waiting.give_up()
        self._cut_off = []
        self.mail.take(PARENT)
        await self._show()

    # The runtime's hooks

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        if not self._is_paused_by_the_user:
            return ""
        self._show_call(agent, tool, arguments, "waiting")
        await self.connection.wait_until(lambda: not self._is_paused_by_the_user)
        self._show_call(agent, tool, arguments, "running")
        return messages.CALL_STOPPED if self.connection.closing or self.run.aborted else ""

    async def after_call(self, agent: Agent, tool: str, arguments: dict[str, Any], *, has_failed: bool) -> None:
        """An agent that has not run into the outage yet is kept from doing so."""
        if self._waiting.outage:
            self._take_news()
            self._waiting.about_to_call(agent.id)
            self._show_call(agent, tool, arguments, "failed" if has_failed else "ok")
            await self._hold(agent)

    def _show_call(self, agent: Agent, tool: str, arguments: dict[str, Any], state: str) -> None:
        for call in _calls_with(agent, tool, arguments):
            self.connection.emit(updates.CallHeld(agent.id, call, state, time.time()))

    async def model_call_failed(self, agent: Agent) -> None:
        with anyio.move_on_after(EVENT_SECONDS):  # The hook can overtake the event that has the details.
            await self.connection.wait_until(lambda: agent.failure not in (None, self._last_failures.get(agent.id)))
        failure = agent.failure
        if failure is None or self.run.aborted:
            return
        self._last_failures[agent.id] = failure
        self._take_news()
        reason = outages.reason_to_wait(failure, is_proven=self._is_proven)
        if not reason:
            return
        reset = self.run.quota.reset if self.run.quota else 0
        self._waiting.call_failed(agent.id, reason, TRIES - 1 - failure.attempt, time.time(), reset)
        await self._show()
        await self._hold(agent)

    async def _hold(self, agent: Agent) -> None:
        self._stir()
        await self.connection.wait_until(lambda: not self._waiting.holds(agent.id))

    @property
    def _is_proven(self) -> bool:
        """Say whether the address and the key have worked. GitHub's have been tried before any model call."""
        account = self.run.account
        return self._has_had_an_answer or (account is not None and account.billing != "own provider")

    # Its own task

    def _stir(self) -> None:
        self._is_stirred = True
        self.connection.notify()

    @property
    def keeps_the_run_going(self) -> bool:
        return bool(self._cut_off or self._overslept()) or any(map(self._has_just_given_up, self._agents_in_question()))

    async def at_the_end(self) -> None:
        self._parent_may_oversleep = False

    def _overslept(self) -> list[str]:
        """Return the todos that are ready, if an outage may be why the run is about to end without them."""
        run = self.run
        if not (self._parent_may_oversleep and is_about_to_be_finished(run, facts(run).phase)):
            return []
        is_meant_to_end = run.aborted or run.halt or run.summary or run.parent.error or self._waiting.has_given_up
        if is_meant_to_end or self.mail.will_wake_the_parent or run.stage == "interactive" or not run.carrying_out:
            return []
        ready = [todo for todo, state in facts(run).states.items() if state == "ready"]
        return [] if self._told_ready.issuperset(ready) else ready

    async def watch(self) -> None:
        if self.run.joined:
            return
        async with anyio.create_task_group() as tasks:
            while True:
                moment = self._waiting.next_moment()
                seconds = None if moment is None else min(LONGEST_SLEEP, moment - time.time())
                with anyio.move_on_after(seconds):
                    await self.connection.wait_until(self._has_news)
                self._is_stirred = False
                self._seen_version = self.run.version
                with failing_as(RuntimeFault, self.connection.loss):
                    await self._do_what_is_due(tasks)

    def _has_news(self) -> bool:
        return self._is_stirred or self.run.version != self._seen_version or bool(self._overslept())

    async def _do_what_is_due(self, tasks: TaskGroup) -> None:
        self._take_news()
        outage = self._waiting.outage
        if outage or self._cut_off:
            self._parent_may_oversleep = True
            self._told_ready.clear()
        elif ready := self._overslept():
            self._told_ready.update(ready)
            self.mail.post(PARENT, messages.left_ready(ready))
        elif self.run.pause is None:
            return
        due = self._waiting.take_what_is_due(time.time())
        if due == "too long" and outage:
            await self._end_the_run(outage.reason, time.time() - outage.since)
        elif due == "try":
            tasks.start_soon(self._ask_the_model)
        elif not (self._waiting.outage or self._is_paused_by_the_user) and (cut_off := self._ready_to_restart()):
            await self._restart(cut_off)
        await self._show()
        self.connection.notify()

    def _agents_in_question(self) -> list[Agent]:
        """Return the agents of which something has been heard since the last look."""
        if self.run.joined:
            return []
        return [agent for agent in self.run.agents if agent.heard > self._seen_until]

    def _has_just_given_up(self, agent: Agent) -> bool:
        return agent.gave_up_at > self._seen_until

    def _take_news(self) -> None:
        now = time.time()
        waiting = self._waiting
        if self.run.prompted_at != self._seen_prompt:
            self._seen_prompt = self.run.prompted_at
            waiting.start_afresh()
        for agent in self._agents_in_question():
            if agent.answered_at > self._seen_until:
                self._has_had_an_answer = True
                waiting.call_succeeded(agent.id, agent.answered_turn, now)
            if self._has_just_given_up(agent):
                self._take_up(agent, now)
            elif agent.state != "running":
                waiting.agent_ended(agent.id, now)
        if self.run.aborted and waiting.outage:
            waiting.give_up()
        if waiting.has_given_up and self._cut_off:
            self._cut_off = []
            self.connection.notify()
        self._seen_until = self.run.at

    def _take_up(self, agent: Agent, now: float) -> None:
        failure = agent.failure
        reason = outages.reason_to_wait(failure, is_proven=self._is_proven) if failure else ""
        reset = outages.reset_in(agent.limit_message, failure.at) if failure else 0
        if failure and reason and self._waiting.gave_up(agent.id, reason, failure.at, reset, now):
            self._cut_off.append(agent)
            if self._has_restarted:
                self._waiting.relapsed(now)
        else:
            self._waiting.agent_ended(agent.id, now)
        self.connection.notify()

    async def _ask_the_model(self) -> None:
        outage = self._waiting.outage
        held = [self.run.agent(agent) for agent in (outage.held if outage else ())]
        model = next((agent.model for agent in [*held, *self._cut_off] if agent.model), self.run.current_model)
        outcome = side_sessions.Outcome()
        with contextlib.suppress(Exception):  # Opening a session can need the network too.
            outcome = await side_sessions.ask_the_model(self.connection, model)
        now = time.time()
        if outcome.has_answered:
            self._waiting.call_succeeded(OTHER, 0, now)
        else:
            self._waiting.try_failed(now, outages.reset_in(outcome.error, now))
        self._stir()

    def _ready_to_restart(self) -> list[Agent]:
        """The runtime reports a worker's error a moment before its end."""
        return [agent for agent in dict.fromkeys(self._cut_off) if agent.id == PARENT or agent.state != "running"]

    async def _restart(self, cut_off: list[Agent]) -> None:
        """Set the todos of the workers that were cut off back to pending, and tell the parent."""
        run = self.run
        workers = [agent for agent in cut_off if agent.id != PARENT]
        todos = [todo for worker in workers for todo in worker.link.todos if self._is_left_by(worker, todo)]
        if workers:
            await self.connection.record(notes.WorkersRestarted([worker.id for worker in workers]))
            await self.supervisor.edit(marking(run.plan, "pending", *todos), by_user=False)
        without_todo = [worker.name for worker in workers if not worker.link.todos]
        if todos or without_todo or run.parent.error:
            self.mail.post(PARENT, messages.after_an_outage(todos, without_todo))
        self._has_restarted = True
        self._cut_off = [agent for agent in self._cut_off if agent not in cut_off]

    def _is_left_by(self, worker: Agent, todo: str) -> bool:
        is_unfinished = self.run.plan.status(todo) in ("pending", "in_progress")
        return is_unfinished and facts(self.run).attempts[todo][-1] is worker

    async def _end_the_run(self, reason: str, waited: float) -> None:
        self._cut_off = []
        self._is_paused_by_the_user = False
        await self.halt("outage", f"The model could not be used for {clock(waited)} ({reason}), so the run was ended.")

    async def _show(self) -> None:
        shown = self._waiting.pause(time.time())
        if self._is_paused_by_the_user:
            shown = Pause(pause.BY_THE_USER)
        if shown != self.run.pause:
            await self.connection.record(notes.Paused(*shown) if shown else notes.Paused(""))


def _calls_with(agent: Agent, tool: str, arguments: dict[str, Any]) -> list[str]:
    """A hook is not told its call's id."""
    return [call_id for call_id, call in agent.calls.items() if (call.tool, call.arguments) == (tool, arguments)]
