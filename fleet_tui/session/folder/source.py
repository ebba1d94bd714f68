"""A session that another program runs, or ran. It is followed while it lives, and can be scrubbed through later."""

import time
from typing import Any, Literal

import anyio

from fleet_tui.core import fold, updates
from fleet_tui.core.commands import Command, ReadDiff, Seek
from fleet_tui.core.errors import Failure
from fleet_tui.core.records import Moment
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session.changes.patches import read_diff
from fleet_tui.session.folder.files import NO_FILE, Folder
from fleet_tui.session.folder.lines import Replaced
from fleet_tui.session.folder.moments import Moments
from fleet_tui.session.folder.record import Reading, Record
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.source import Source, Traits

READING = "Reading the session…"
LIVE_POLL_SECONDS = 0.15
ENDED_POLL_SECONDS = 1.0
PROGRESS_SECONDS = 0.5
READING_SECONDS = 0.02
"""A long log is read for this long at a time. A key waits for no more than that."""
TURNS_TO_STIR = 10
"""Within this many turns of the loop, a key that waits has set work going. They cost far less than a nap."""
NAP_SECONDS = 0.001
MOST_NAPS = 50
QUIET_SECONDS = 2.0
"""A record has no event for going idle. This much silence between turns is taken for it."""


async def _give_way() -> None:
    """Sleep until the loop has been idle for a moment, so that a key is handled and painted in one go."""
    busy_before = time.thread_time()
    for _ in range(TURNS_TO_STIR):
        await anyio.sleep(0)
    for _ in range(MOST_NAPS):
        if time.thread_time() - busy_before < NAP_SECONDS / 2:
            return
        busy_before = time.thread_time()
        await anyio.sleep(NAP_SECONDS)


class FolderSource(Source):
    traits = Traits(
        read_only="This session is only watched. To act on it, take it up with `fleet-tui resume`.", label="watching"
    )

    def __init__(self, folder: Folder, secrets: Secrets) -> None:
        self._folder = folder
        self._secrets = secrets
        self._wanted_moment: int | Literal["problem"] | None = None
        self._seek_arrived: anyio.Event | None = None
        self._start_over()
        super().__init__(self.run)

    def _start_over(self) -> None:
        """Show an empty run until the log is read. Its past would flash by with today's clock, and slow the reading."""
        unread = Run(FileLogStore(), alive=True, settled=False, progress=READING)
        self._record = Record(self._folder, unread, self._secrets)
        self.run = Run(id=unread.id, cwd=unread.cwd, title=unread.title, alive=True, settled=False, progress=READING)
        self._moments = Moments(self._record)
        self._past: Reading | None = None
        self._last_activity = 0.0

    def _close(self) -> None:
        self._record.close()
        self._moments.close()

    def examine(self) -> None:
        """Read as far as the first event, so that what is no session is refused before a screen opens."""
        while not self._record.has_events and self._record.advance():
            pass
        if not self._record.has_events:
            anyio.run(self._record.catch_up, self._folder.is_live())

    # Following the folder

    async def serve(self) -> None:
        try:
            while True:
                await self._follow_until_replaced()
                self._close()
                self._start_over()
        finally:
            self._close()

    async def _follow_until_replaced(self) -> None:
        """Return when the log has to be read anew. After a failure, that is when the log has changed."""
        stamp = self._folder.log_stamp()
        try:
            await self._follow()
        except Replaced:
            return
        except Failure as failure:
            self.run = self._record.run
            self.emit(updates.Faulted(str(failure), failure.exit_code))
            while self._folder.log_stamp() == stamp:
                await anyio.sleep(ENDED_POLL_SECONDS)

    async def _follow(self) -> None:
        stamp = self._folder.log_stamp()
        while True:
            earlier_stamp = stamp
            stamp = self._folder.log_stamp()
            if not self._record.run.alive and stamp not in (earlier_stamp, NO_FILE):
                raise Replaced  # the session was taken for ended, and its last line for whole
            self._seek_arrived = anyio.Event()
            alive = self._folder.is_live()
            await self._refresh(alive)
            with anyio.move_on_after(LIVE_POLL_SECONDS if alive else ENDED_POLL_SECONDS):
                await self._seek_arrived.wait()

    async def _refresh(self, alive: bool) -> None:
        """Take in what is new in the folder, and show the moment that the user wants."""
        run = self._record.run
        line_before = self._record.line
        version_before = run.version
        await self._read_log()
        has_grown = self._record.line > line_before
        if has_grown or alive or run.alive or run.progress:
            await self._record.catch_up(alive)
        self._settle_if_quiet(has_grown)
        if alive or not self.run.moment:
            self.run = run
        if not alive and self._wanted_moment is not None:
            await self._show_wanted_moment()
        if has_grown or run.version != version_before:
            self.notify_change()

    async def _read_log(self) -> None:
        progress_shown_at = time.monotonic()
        gave_way_at = time.monotonic()
        while self._record.advance():
            if time.monotonic() - gave_way_at < READING_SECONDS:
                continue
            if time.monotonic() - progress_shown_at > PROGRESS_SECONDS:
                progress_shown_at = time.monotonic()
                self.emit(updates.Progressed(f"{READING} {self._record.share_read:.0%}"))
            await _give_way()
            gave_way_at = time.monotonic()

    def _settle_if_quiet(self, has_grown: bool) -> None:
        """Take the progress line away, and mark the run as settled if it has been silent for long enough."""
        run = self._record.run
        now = time.time()
        if run.progress:
            self._last_activity = min(run.at, now)
        elif has_grown:
            self._last_activity = now
        is_quiet = now - self._last_activity > QUIET_SECONDS
        has_gone_idle = is_quiet and not run.settled and not run.parent.in_turn
        if run.progress or has_gone_idle:
            fold.apply(run, updates.Progressed(""))
            fold.apply(run, updates.SettledChanged(run.settled or is_quiet))

    # Commands and scrubbing

    async def carry_out(self, command: Command[Any]) -> object:
        if isinstance(command, ReadDiff):
            return await read_diff(self._folder.path, self.run.history, command)
        if not isinstance(command, Seek):
            raise Failure(self.traits.read_only)
        self._seek(command.target)
        return None

    @property
    def _end_index(self) -> int:
        """The index that stands for the session's end, which is one past its last moment."""
        return len(self._moments.found)

    @property
    def _shown_index(self) -> int:
        if self.run.moment:
            return self.run.moment.number - 1
        return self._end_index

    def _seek(self, target: int | Literal["problem"]) -> None:
        if self._record.run.progress or self._record.run.alive:
            raise Failure("A session can be scrubbed through once it has been read and has ended.")
        if target == "problem":
            self._wanted_moment = target
        else:
            start = self._wanted_moment if isinstance(self._wanted_moment, int) else self._shown_index
            self._wanted_moment = max(0, min(self._end_index, start + target))
        if self._seek_arrived:
            self._seek_arrived.set()

    async def _show_wanted_moment(self) -> None:
        wanted = self._wanted_moment
        shown_before = self.run
        index = wanted if isinstance(wanted, int) else self._next_problem_index()
        run = await self._run_at(index)
        if self._wanted_moment == wanted:  # the user may have asked for another meanwhile
            self._wanted_moment = None
        fold.apply(shown_before, updates.Progressed(""))
        self.run = run
        self.emit(updates.Progressed(""))

    def _next_problem_index(self) -> int:
        """Return the next moment at which a problem arises. From the session's end, the search starts over."""
        starts_over = self._shown_index >= self._end_index
        for index in self._moments.troubled:
            if starts_over or index > self._shown_index:
                return index
        return self._end_index

    async def _run_at(self, index: int) -> Run:
        if index == self._end_index:
            return self._record.run
        line, description = self._moments.found[index]
        past = self._moments.before(line, self._past)
        self._past = past
        while past.advance(line):
            await anyio.sleep(0)
        fold.apply(past.run, updates.MomentShown(Moment(index + 1, self._end_index + 1, description)))
        return past.run
