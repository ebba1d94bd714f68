"""The source of a session on the real runtime. The SDK takes a second to import, so that happens off the loop."""

import importlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from fleet_tui.core import updates
from fleet_tui.core.account import ModelOffer, ModelRefused, usable_model
from fleet_tui.core.commands import Command, DecideTrust, ListModels, Open, ReadDiff, Seek, Trust, UseModel
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.session import runtime
from fleet_tui.session.options import Options
from fleet_tui.session.source import STARTING, Source, first_run, traits_of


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

    def _announce(self, *news: updates.Update) -> None:
        """Emit what `serve` or a command may be waiting for."""
        self.emit(*news)
        self._news.set()
        self._news = anyio.Event()

    def _progress(self, text: str) -> None:
        self.emit(updates.Progressed(text))

    async def serve(self) -> None:
        await anyio.to_thread.run_sync(importlib.import_module, "fleet_tui.core.fold")
        while True:
            try:
                await self._hold_session()
            except* Failure as failures:
                fault = _first(failures)
                self._offers = fault.offers if isinstance(fault, ModelRefused) else []
                self.emit(updates.Faulted(str(fault), fault.exit_code))
            finally:
                self._carry_out = None
                self._announce(updates.AliveChanged(False), updates.Progressed(""))
            while self.run.fault:
                await self._news.wait()

    async def _hold_session(self) -> None:
        options = self.options
        program = None
        if options.connect:
            self._progress(f"Connecting to {options.connect}…")
        else:
            program = await runtime.obtain(options.runtime, options.env, self._progress)
            self._progress(STARTING)
        if options.resume and not (options.connect or self.run.began):
            await self._read_record()
        await anyio.to_thread.run_sync(importlib.import_module, "fleet_tui.session.live.holding")
        from fleet_tui.session.live.holding import CarryOut, hold

        def ready(carry_out: CarryOut) -> None:
            self._carry_out = carry_out
            self._announce(updates.AliveChanged(True), updates.Progressed(""))

        await hold(self, options, program, self._ask_trust, ready)

    async def _read_record(self) -> None:
        """History comes from the folder where there is one: the SDK fails on any event that it does not understand."""
        from fleet_tui.session.folder.files import locate, sessions_home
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
        while self._carry_out is None and not isinstance(command, DecideTrust | Seek | ReadDiff):
            if self.run.fault and self._offers and isinstance(command, ListModels):
                return
            if self.run.fault:
                raise self.run.fault
            await self._news.wait()

    async def carry_out(self, command: Command[Any]) -> object:
        if isinstance(command, Seek):
            raise Failure("Only a watched session can be scrubbed through: `fleet-tui watch`.")
        if isinstance(command, ReadDiff):  # it needs no runtime
            from fleet_tui.session.changes.patches import read_diff
            from fleet_tui.session.folder.files import sessions_home

            return await read_diff(sessions_home(self.options.env) / self.run.id, self.run.history, command)
        if isinstance(command, ListModels) and self.run.fault:
            return self._offers
        if isinstance(command, DecideTrust):
            self._trust = command.answer
            self._announce(updates.TrustAsked(()))
        elif self._carry_out and not isinstance(command, Open):
            return await self._carry_out(command)
        return None


def _first(group: BaseException) -> Failure:
    while isinstance(group, BaseExceptionGroup):
        group = group.exceptions[0]
    return group if isinstance(group, Failure) else RuntimeFault(str(group))
