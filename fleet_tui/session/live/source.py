"""The source of a session on the real runtime. The SDK takes a second to import, so that happens off the loop."""

import importlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from fleet_tui.core import updates
from fleet_tui.core.account import ModelOffer, ModelRefused, usable_model
from fleet_tui.core.commands import (
    Approve,
    ChoosePlace,
    Command,
    DecideTrust,
    ListModels,
    Open,
    Place,
    ReadDiff,
    RequestChanges,
    Seek,
    Send,
    Trust,
    UseModel,
)
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.session import runtime
from fleet_tui.session.folder.files import locate, sessions_home
from fleet_tui.session.folder.lock import SessionLock
from fleet_tui.session.folder.neighbours import other_fleet
from fleet_tui.session.kept_flags import with_kept
from fleet_tui.session.live.placing import Placing
from fleet_tui.session.options import Options
from fleet_tui.session.source import STARTING, Source, first_run, traits_of
from fleet_tui.session.threads import off_the_loop
from fleet_tui.session.worktrees.making import name_for


class LiveSource(Source):
    def __init__(self, options: Options, logs: Path | None = None) -> None:
        super().__init__(first_run(options, STARTING, logs))
        self.options = options
        self.traits = traits_of(options)
        self._carry_out: Callable[[Command[Any]], Awaitable[object]] | None = None
        self._trust: Trust | None = None
        self._offers: list[ModelOffer] = []
        """The models to choose from, after the session could not be opened with its own."""
        self._news = anyio.Event()
        self._holding: anyio.CancelScope | None = None
        self._placing = Placing(self)
        self._lock = SessionLock()
        self._place: Place | None = None
        """The user has answered so, when they were told of another fleet in the folder."""
        self._name_from_goal = ""
        self._has_kept_its_flags = False

    def _announce(self, *news: updates.Update) -> None:
        """Emit what `serve` or a command may be waiting for."""
        self.emit(*news)
        self._news.set()
        self._news = anyio.Event()

    def _progress(self, text: str) -> None:
        self.emit(updates.Progressed(text))

    async def serve(self) -> None:
        await _import("fleet_tui.core.fold")
        try:
            while True:
                await self._hold_until_a_fault()
                while self.run.fault:
                    await self._news.wait()
        finally:
            await self._placing.remove_if_unused()
            self._lock.release()

    async def _hold_until_a_fault(self) -> None:
        """It also returns when the session is given up for one in a worktree."""
        try:
            with anyio.CancelScope() as self._holding:
                await self._hold_session()
        except* Failure as failures:
            fault = _first(failures)
            self._offers = fault.offers if isinstance(fault, ModelRefused) else []
            self._name_from_goal = ""
            self.emit(updates.Faulted(str(fault), fault.exit_code))
        finally:
            self._carry_out = None
            self._announce(updates.AliveChanged(False), updates.Progressed(""))

    async def _hold_session(self) -> None:
        options = self.options
        home = sessions_home(options.env)
        program = None
        if options.connect:
            self._progress(f"Connecting to {options.connect}…")
        else:
            if options.resume:
                self._lock.take(locate(options.resume, home).path)
            program = await runtime.obtain(options.runtime, options.env, self._progress)
            self._progress(STARTING)
        if options.resume and not (options.connect or self.run.began):
            await self._read_record()
        if options.resume and not (options.connect or self._has_kept_its_flags):
            options, notices = with_kept(options, self.run.last_flags)
            self.options = options
            self._has_kept_its_flags = True
            limits = updates.LimitsSet(options.max_credits, options.max_workers)
            self.emit(limits, updates.TickingChosen(options.tick), *map(updates.Noted, notices))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_import, "fleet_tui.session.live.holding")
            self.options = await self._placing.settle(options, self._name_from_goal)
        from fleet_tui.session.live.holding import CarryOut, hold

        def ready(carry_out: CarryOut) -> None:
            if not options.connect:
                self._lock.take(home / self.run.id)
            self._carry_out = carry_out
            self._announce(updates.AliveChanged(True), updates.Progressed(""))

        await hold(self, self.options, program, self._ask_trust, ready)

    async def _read_record(self) -> None:
        """History comes from the folder where there is one: the SDK fails on any event that it does not understand."""
        from fleet_tui.session.folder.record import Record

        options = self.options
        record = Record(locate(options.resume, sessions_home(options.env)), self.run, Secrets(options.env))
        try:
            while record.advance():
                self._progress(f"Reading the session… {record.share_read:.0%}")
                await anyio.sleep(0.001)
            await record.catch_up(alive=False)
        finally:
            record.close()
            self.emit(updates.Identified("", options.cwd))  # both are set once the runtime has agreed to open it
            self.notify_reset()
        self._progress(STARTING)

    async def _ask_trust(self, files: list[str]) -> Trust:
        if self._trust is None and not (self.options.unattended or self.options.detached):
            self.emit(updates.TrustAsked(tuple(files)))
            while self._trust is None:
                await self._news.wait()
        return self._trust or "no"

    def _restart(self) -> None:
        if self.options.connect and self.run.id:  # it may have gone on without us, so its history is read anew
            self.options = replace(self.options, resume=self.run.id)
            self.run = first_run(self.options, STARTING)
            self.notify_reset()
        self._announce(updates.Restarted(), updates.Progressed(STARTING))

    async def ready_for(self, command: Command[Any]) -> None:
        if isinstance(command, UseModel) and self.run.fault and self._offers:
            usable_model(command.model, self._offers)
            self._restart()
            self.emit(updates.ModelChosen(command.model))
        if isinstance(command, Open) and self.run.fault:
            self._restart()
        await self._until_it_can_be_taken(command)
        if self._starts_the_work(command):
            await self._find_a_place(command.text if isinstance(command, Send) else self.run.heading)
            await self._until_it_can_be_taken(command)

    async def _until_it_can_be_taken(self, command: Command[Any]) -> None:
        while self._carry_out is None and not isinstance(command, ChoosePlace | DecideTrust | Seek | ReadDiff):
            if self.run.fault and self._offers and isinstance(command, ListModels):
                return
            if self.run.fault:
                raise self.run.fault
            await self._news.wait()

    def _starts_the_work(self, command: Command[Any]) -> bool:
        options = self.options
        run = self.run
        is_settled = options.resume or options.connect or options.worktree or run.prompted_at or not run.settled
        can_be_asked = not (options.unattended or options.detached)
        return isinstance(command, Send | Approve | RequestChanges) and can_be_asked and not is_settled

    async def _find_a_place(self, goal: str) -> None:
        """Ask the user if another fleet works here. If they want a worktree, open a session there instead."""
        run = self.run
        if not run.wants_worktree:
            home = sessions_home(self.options.env)
            if other := await off_the_loop(lambda: other_fleet(home, run.cwd, run.id)):
                await self._ask_for_a_place(other)
        if run.wants_worktree and self._holding:
            self._name_from_goal = await off_the_loop(lambda: name_for(run.cwd, goal))
            self._carry_out = None
            self._holding.cancel()

    async def _ask_for_a_place(self, other: str) -> None:
        self._place = None
        self.emit(updates.PlaceAsked(other))
        try:
            while self._place is None:
                await self._news.wait()
        finally:
            self.emit(updates.PlaceAsked(""))
        if self._place == "nowhere":
            raise Failure("The fleet was not started.")

    async def carry_out(self, command: Command[Any]) -> object:
        if isinstance(command, Seek):
            raise Failure("Only a watched session can be scrubbed through: `fleet-tui watch`.")
        if isinstance(command, ReadDiff):  # it needs no runtime
            from fleet_tui.session.changes.patches import read_diff

            return await read_diff(sessions_home(self.options.env) / self.run.id, self.run.history, command)
        if isinstance(command, ListModels) and self.run.fault:
            return self._offers
        if isinstance(command, ChoosePlace):
            self._place = command.place
            is_wanted = command.place == "worktree" and self.traits.offers_worktree
            self._announce(updates.WorktreeWanted(is_wanted), updates.PlaceAsked(""))
        elif isinstance(command, DecideTrust):
            self._trust = command.answer
            self._announce(updates.TrustAsked(()))
        elif self._carry_out and not isinstance(command, Open):
            return await self._carry_out(command)
        return None


async def _import(module: str) -> None:
    await anyio.to_thread.run_sync(importlib.import_module, module)


def _first(group: BaseException) -> Failure:
    while isinstance(group, BaseExceptionGroup):
        group = group.exceptions[0]
    return group if isinstance(group, Failure) else RuntimeFault(str(group))
