"""A session on the real runtime. The SDK takes a second to import, so that happens here, off the loop."""

import importlib
from dataclasses import replace

import anyio

from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.source import Controls, Source, Trust
from fleet_tui.core.state import Run
from fleet_tui.session import runtime
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.options import Options

STARTING = "Starting the Copilot runtime…"


def _new_run(options: Options) -> Run:
    run = Run(FileLogStore(), cwd=options.cwd, progress=STARTING)
    run.max_credits, run.max_workers = options.max_credits, options.max_workers
    return run


class LiveSource(Source):
    def __init__(self, options: Options) -> None:
        super().__init__(_new_run(options))
        self.options, self.skips_planning, self.shared = options, options.fleet, bool(options.connect)
        self._controls: Controls | None = None
        self._trust: Trust | None = None
        self._news = anyio.Event()

    @property
    def resume_command(self) -> str:
        return super().resume_command + (f" --connect {self.options.connect}" if self.options.connect else "")

    def _announce(self) -> None:
        self._news.set()
        self._news = anyio.Event()
        self.changed()

    def _progress(self, text: str) -> None:
        self.run.progress = text
        self.changed()

    async def serve(self) -> None:
        while True:
            run = self.run
            try:
                await self._hold_session()
            except* Failure as failures:
                run.fault = _first(failures)
            finally:
                self._controls, run.alive, run.progress = None, False, ""
                run.version += 1
            self._announce()
            while run.fault:
                await self._news.wait()

    async def _hold_session(self) -> None:
        options = self.options
        program = None if options.connect else await runtime.obtain(options.runtime, options.env, self._progress)
        self._progress(f"Connecting to {options.connect}…" if options.connect else STARTING)
        if options.resume and not (options.connect or self.run.began):
            await self._read_record()
        await anyio.to_thread.run_sync(importlib.import_module, "fleet_tui.session.live.session")
        from fleet_tui.session.live.session import hold

        def ready(controls: Controls) -> None:
            self._controls, self.run.alive, self.run.progress = controls, True, ""
            self._announce()

        await hold(self, options, program, self._ask_trust, ready)

    async def _read_record(self) -> None:
        """History comes from the folder where there is one: the SDK fails on any event that it does not understand."""
        from fleet_tui.session.folder.files import locate, sessions_home
        from fleet_tui.session.folder.record import Record

        options, run = self.options, self.run
        record = Record(locate(options.resume, sessions_home(options.env)), run, Secrets(options.env))
        try:
            while record.advance():
                self._progress(f"Reading the session… {record.share_read:.0%}")
                await anyio.sleep(0.001)
            await record.catch_up(alive=False)
        finally:
            record.close()
            run.id, run.cwd = "", options.cwd  # both are set once the runtime has agreed to open it
        self._progress(STARTING)

    async def _ask_trust(self, files: list[str]) -> Trust:
        if self._trust is None and not self.options.unattended:
            self.run.untrusted = files
            self.changed()
            while self._trust is None:
                await self._news.wait()
        return self._trust or "no"

    def trust(self, answer: Trust) -> None:
        self._trust, self.run.untrusted = answer, []
        self._announce()

    def restart(self) -> None:
        self.run.fault, self.run.progress = None, STARTING
        if self.shared and self.run.id:  # it may have gone on without us, so its history is read anew
            self.options = replace(self.options, resume=self.run.id)
            self.run = _new_run(self.options)
        self._announce()

    async def controls(self) -> Controls:
        while self._controls is None:
            if self.run.fault:
                raise self.run.fault
            await self._news.wait()
        return self._controls


def _first(group: BaseException) -> Failure:
    while isinstance(group, BaseExceptionGroup):
        group = group.exceptions[0]
    return group if isinstance(group, Failure) else RuntimeFault(str(group))
