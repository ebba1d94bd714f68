"""A session that another program runs, or ran: followed while it lives, and scrubbed through afterwards."""

import time
from typing import Any, Literal

import anyio

from fleet_tui.core import fold, updates
from fleet_tui.core.commands import Command, ReadDiff, Seek
from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Moment, Run
from fleet_tui.session.changes.patches import read_diff
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.lines import Replaced
from fleet_tui.session.folder.moments import Moments
from fleet_tui.session.folder.record import Reading, Record
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.source import Source, Traits

LOOK_EVERY = {True: 0.15, False: 1.0}
"""Seconds between looks at a folder, by whether its session lives."""
QUIET = 2.0
"""A record has no event for going idle. This much silence between turns is taken for it."""


class FolderSource(Source):
    traits = Traits("This session is only watched. To act on it, take it up with `fleet-tui resume`.", "watching")

    def __init__(self, folder: Folder, secrets: Secrets) -> None:
        self._folder, self._secrets = folder, secrets
        self._wanted: int | Literal["problem"] | None = None
        self._woken: anyio.Event | None = None
        self._start_over()
        super().__init__(self._record.run)

    def _stamp(self) -> tuple[int, int]:
        return self._folder.stamp(self._folder.log.name)

    def _start_over(self) -> None:
        self._past: Reading | None = None
        run = Run(FileLogStore(), alive=True, settled=False, progress="Reading the session…")
        self._record = Record(self._folder, run, self._secrets)
        self._moments = Moments(self._record)
        self.run = self._record.run

    def examine(self) -> None:
        """Read as far as the first event, so that what is no session is refused before a screen opens."""
        while not self._record.has_events and self._record.advance():
            pass
        if not self._record.has_events:
            anyio.run(self._record.catch_up, self._folder.is_live())

    async def serve(self) -> None:
        try:
            while True:
                stamp = self._stamp()
                try:
                    await self._follow()
                except Replaced:
                    pass
                except Failure as failure:
                    self.emit(updates.Faulted(str(failure), failure.exit_code))
                    while self._stamp() == stamp:
                        await anyio.sleep(LOOK_EVERY[False])
                self._close()
                self._start_over()
        finally:
            self._close()

    def _close(self) -> None:
        self._record.close()
        self._moments.close()

    async def _follow(self) -> None:
        record, run = self._record, self._record.run
        heard, stamp = 0.0, self._stamp()
        while True:
            if not run.alive and self._stamp() not in (stamp, (0, 0)):
                raise Replaced  # it was taken for ended, and its last line for whole
            stamp = self._stamp()
            self._woken = anyio.Event()
            alive, line, version = self._folder.is_live(), record.line, run.version
            await self._read(record)
            grown = record.line > line
            if grown or alive or run.alive or run.progress:
                await record.catch_up(alive)
            if grown or run.progress:
                heard = min(run.at, time.time()) if run.progress else time.time()
            if run.progress or (not run.settled and not run.parent.in_turn and time.time() - heard > QUIET):
                fold.apply(run, updates.Progressed(""))
                fold.apply(run, updates.SettledChanged(run.settled or time.time() - heard > QUIET))
            if alive:
                self.run = run
            elif self._wanted is not None:
                await self._go()
            if grown or run.version != version:
                self.notify_change()
            with anyio.move_on_after(LOOK_EVERY[alive]):
                await self._woken.wait()

    async def _read(self, record: Record) -> None:
        shown = time.monotonic()
        while record.advance():
            if time.monotonic() - shown > 0.25:
                shown = time.monotonic()
                self.emit(updates.Progressed(f"Reading the session… {record.share_read:.0%}"))
            await anyio.sleep(0.001)  # long enough for a key to be handled and the screen painted

    async def carry_out(self, command: Command[Any]) -> object:
        if isinstance(command, ReadDiff):
            return await read_diff(self._folder.path, self.run.history, command)
        if not isinstance(command, Seek):
            raise Failure(self.traits.read_only)
        self._seek(command.target)
        return None

    def _seek(self, target: int | Literal["problem"]) -> None:
        if self._record.run.progress or self._record.run.alive:
            raise Failure("A session can be scrubbed through once it has been read and has ended.")
        if target == "problem":
            self._wanted = target
        else:
            base = self._wanted if isinstance(self._wanted, int) else self._number
            self._wanted = max(0, min(len(self._moments.found), base + target))
        if self._woken:
            self._woken.set()

    @property
    def _number(self) -> int:
        return self.run.moment.number - 1 if self.run.moment else len(self._moments.found)

    async def _go(self) -> None:
        """Show the wanted moment. One past the last stands for the session's end."""
        wanted, end, shown = self._wanted, len(self._moments.found), self.run
        if isinstance(wanted, int):
            run = await self._at(wanted)
        else:
            now = self._number if self._number < end else -1
            run = await self._at(next((number for number in self._moments.troubled if number > now), end))
        if self._wanted == wanted:
            self._wanted = None
        fold.apply(shown, updates.Progressed(""))
        self.run = run
        self.emit(updates.Progressed(""))

    async def _at(self, number: int) -> Run:
        found = self._moments.found
        if number == len(found):
            return self._record.run
        line, what = found[number]
        past = self._past = self._moments.before(line, self._past)
        while past.advance(line):
            await anyio.sleep(0)
        fold.apply(past.run, updates.MomentShown(Moment(number + 1, len(found) + 1, what)))
        return past.run
