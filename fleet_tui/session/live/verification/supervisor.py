"""The one task that feeds verification and carries out its effects.

Nothing else writes a verdict, and every change that fleet-tui makes to the todos goes through here. Before each input,
verification is shown how the run stands.
"""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, assert_never

import anyio
from anyio.abc import TaskGroup

from fleet_tui.core import messages, notes, updates
from fleet_tui.core.change import Change
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.errors import BadInput, Failure, RuntimeFault
from fleet_tui.core.state import Run
from fleet_tui.core.verification import effects, inputs
from fleet_tui.core.verification.machine import advance
from fleet_tui.core.verification.observing import entry_of, world_of
from fleet_tui.core.verification.state import Entry, ReviewStep, Rules, State, Stop, ToolCall, World
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime import tables
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.review_step import ReviewSteps
from fleet_tui.session.live.verification.shell_step import ShellSteps

_Work = Callable[[Callable[[], bool]], Awaitable[inputs.JobEnded]]
"""It is given a function that says whether the job has been stopped."""


class _Letter(NamedTuple):
    happened: inputs.Input
    taken: "asyncio.Future[Failure | None]"
    """It has its result once the input's effects have been carried out. That is a failure, if one of them failed."""


class _Recorded(NamedTuple):
    """This is what the record says of a todo's check, as far as another client can change it."""

    state: str
    required: tuple[str, ...]
    dropped_by_user: bool


class Supervisor:
    def __init__(self, connection: Connection, recording: Recording, steps: ShellSteps, reviews: ReviewSteps) -> None:
        options = connection.options
        self._connection = connection
        self._run = connection.run
        self._recording = recording
        self._steps = steps
        self._reviews = reviews
        self.state = State(Rules(options.check_each, options.check_retries, options.check_jobs))
        self._inbox: deque[_Letter] = deque()
        self._tickets = itertools.count(1)
        self._held: dict[int, asyncio.Future[effects.Answer]] = {}
        self._stopped_jobs: set[int] = set()
        self._seen_version = -1
        self._seen_world: World | None = None
        self._recorded: dict[str, _Recorded] = {}

    # What the other parts ask of it

    def post(self, happened: inputs.Input) -> "asyncio.Future[Failure | None]":
        letter = _Letter(happened, asyncio.get_running_loop().create_future())
        self._inbox.append(letter)
        self._connection.notify()
        return letter.taken

    async def tell(self, happened: inputs.Input) -> None:
        """Wait until the input has had its effects, and raise if one of them failed."""
        if failure := await asyncio.shield(self.post(happened)):
            raise failure

    async def edit(self, change: Change, *, by_user: bool = True, accepts: bool = True) -> Change:
        """Change the todos, and return what really changed."""
        await tables.refresh_todos(self._connection)
        plan = self._run.plan
        real = Change.between(plan, change.applied_to(plan))
        if real:
            await self.tell(inputs.Edited(real, by_user, accepts))
        return real

    async def caught_up(self) -> None:
        """Wait until all inputs so far have had their effects."""
        if self._inbox:
            await asyncio.shield(self._inbox[-1].taken)

    def new_ticket(self) -> int:
        return next(self._tickets)

    async def hold(self, arrival: ToolCall | Stop | inputs.WorkEnded) -> effects.Answer:
        """Wait until verification lets the ticket's holder go on."""
        if self.state.closed:
            return effects.Answer(arrival.ticket, messages.CALL_STOPPED)
        answer: asyncio.Future[effects.Answer] = asyncio.get_running_loop().create_future()
        self._held[arrival.ticket] = answer
        self.post(arrival)
        return await asyncio.shield(answer)

    def close(self) -> None:
        """Refuse all that is held. The runtime would let a claim through if its hook were left unanswered."""
        self.state, _ = advance(self.state, inputs.Closed())
        for ticket, answer in self._held.items():
            answer.set_result(effects.Answer(ticket, messages.CALL_STOPPED))
        self._held.clear()
        for letter in self._inbox:
            letter.taken.set_result(RuntimeFault("The session is no longer open."))
        self._inbox.clear()

    # Its own task

    async def watch(self) -> None:
        async with anyio.create_task_group() as tasks:
            while True:
                await self._connection.wait_until(lambda: self._inbox or self._run.version != self._seen_version)
                if self._inbox:
                    await self._take_letter(tasks)
                elif self._only_watches:
                    self._seen_version = self._run.version
                else:
                    await self._show_world(tasks)

    @property
    def _only_watches(self) -> bool:
        """The client that started the session is in charge. One that joined it acts only when its user asks."""
        return self._run.joined and not self.state.jobs

    async def _take_letter(self, tasks: TaskGroup) -> None:
        letter = self._inbox[0]
        if self._only_watches:
            self.state = State(self.state.rules._replace(each=self._run.check_each))
            self._recorded = {}
        self._seen_world = None
        await self._show_world(tasks)
        failure: Failure | None
        try:
            failure = await self._advance(letter.happened, tasks)
        except BadInput as refusal:  # The todos have changed since the user's edit was made.
            failure = refusal
        self._inbox.popleft()
        letter.taken.set_result(failure)

    async def _show_world(self, tasks: TaskGroup) -> None:
        if any(claim.after_reply is not None for claim in self.state.claims.values()):
            await self._recording.close_windows()  # A postponed claim is about the edits of its own reply too.
        if recalled := self._recorded_by_others():
            await self._advance(inputs.Recalled(recalled), tasks)
        self._seen_version = self._run.version
        world = world_of(self._run, self.state.waiting_agents)
        if world != self._seen_world:
            self._seen_world = world
            await self._advance(world, tasks)

    def _recorded_by_others(self) -> dict[str, Entry]:
        """Return what an earlier process has recorded, or another client of the same runtime."""
        news = {}
        for todo in (*self._run.checks, *self._run.removed):
            recorded = _recorded_of(self._run, todo)
            if recorded != self._recorded.get(todo):
                self._recorded[todo] = recorded
                news[todo] = entry_of(self._run, todo)
        return news

    async def _advance(self, happened: inputs.Input, tasks: TaskGroup) -> Failure | None:
        """Carry out the input's effects. Return the failure of one that the run can outlive."""
        before = self.state
        self.state, due = advance(before, happened)
        failure = None
        for effect in due:
            try:
                await self._carry_out(effect, tasks)
            except tables.NotStored as error:
                failure = error
                if not isinstance(happened, inputs.Edited):
                    self._connection.emit(updates.Noted(str(error)))
        if due:
            for todo, entry in self.state.entries.items():
                if entry is not before.entries.get(todo):
                    self._recorded[todo] = _recorded_of(self._run, todo)
        return failure

    async def _carry_out(self, effect: effects.Effect, tasks: TaskGroup) -> None:
        match effect:
            case effects.Record():
                await self._connection.record(effect.note)
            case effects.Store():
                await self._store(effect.change)
            case effects.Answer():
                self._held.pop(effect.ticket).set_result(effect)
            case effects.StartJob():
                tasks.start_soon(self._run_job, effect.job.number, await self._begin_job(effect))
            case effects.StopJob():
                self._stopped_jobs.add(effect.job)
                self._connection.notify()
            case effects.StartTimer():
                tasks.start_soon(self._run_timer, effect)
            case effects.Notify():
                self._connection.emit(updates.Noted(effect.text))
            case _:
                assert_never(effect)

    async def _store(self, change: Change) -> None:
        with failing_as(RuntimeFault, self._connection.loss):
            await tables.store_todos(self._connection, change)
            await tables.refresh_todos(self._connection)
        self._seen_world = None  # Verification has changed its own plan ahead, so it must be shown the real one.
        self._seen_version = -1
        statuses = {new.id: new.status for old, new in change.altered if new.status != old.status}
        if statuses and self._run.carrying_out:
            await self._connection.record(notes.StatusesSet(statuses))

    async def _begin_job(self, start: effects.StartJob) -> _Work:
        step = start.job.step
        if isinstance(step, ReviewStep):
            return partial(self._reviews.run, start)
        call = await self._steps.begin(start, step.command)
        return partial(self._steps.run, start.job, step.command, call)

    async def _run_job(self, number: int, work: _Work) -> None:
        with failing_as(RuntimeFault, self._connection.loss):
            ended = await work(lambda: number in self._stopped_jobs)
        self.post(ended)

    async def _run_timer(self, timer: effects.StartTimer) -> None:
        """Paused time does not count."""
        run = self._run
        deadline = time.time() + timer.seconds - run.paused_seconds
        while (seconds_left := deadline + run.paused_seconds - time.time()) > 0:
            await anyio.sleep(seconds_left)
            await self._connection.wait_until(lambda: run.pause is None)
        self.post(inputs.TimerRanOut(timer.number))


def _recorded_of(run: Run, todo: str) -> _Recorded:
    check = run.checks.get(todo) or TodoCheck()
    removal = run.removed.get(todo)
    return _Recorded(check.state, check.required, dropped_by_user=removal is not None and removal.by_user)
