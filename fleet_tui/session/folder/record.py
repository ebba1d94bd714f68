"""One pass over a session's folder, which can stop at any line and go on."""

import contextlib
import math
import sqlite3
from collections.abc import Callable, Iterable
from typing import Protocol

from fleet_tui.core import events, fold, updates
from fleet_tui.core.errors import BadInput
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session import tables
from fleet_tui.session.folder.database import read_plan
from fleet_tui.session.folder.files import NO_FILE, Folder, Stamp
from fleet_tui.session.folder.lines import MOST_LINE, Lines, Replaced
from fleet_tui.session.replay import Replay

_EVENT_PREFIXES = tuple({f"{kind.partition('.')[0]}." for kind in events.MODELS})
Feed = Callable[[events.Event], bool]
"""Folds an event into the run, and returns whether the event is new."""
MOST_DAMAGE_FIRST = 1000
"""A file that opens with this many damaged lines and no event is taken for something else."""


class Observer(Protocol):
    """Follows a reading as it goes through the log."""

    def before_chunk(self) -> None: ...

    def after_event(self, event: events.Event, is_new: bool) -> None: ...


class Reading:
    """Reads the log alone, from some line on."""

    def __init__(self, lines: Lines, run: Run, secrets: Secrets, feed: Feed, line: int = 0) -> None:
        self.lines = lines
        self.run = run
        self.secrets = secrets
        self.line = line
        """The number of the last line that has been folded."""
        self.has_events = line > 0
        self._feed = feed
        self._unfolded: list[str] = []
        self._observers: list[Observer] = []

    def subscribe(self, observer: Observer) -> None:
        self._observers.append(observer)

    def _apply(self, update: updates.Update) -> None:
        fold.apply(self.run, update)

    def advance(self, last_line: float = math.inf) -> bool:
        """Fold the next chunk of the log, and return whether there may be more. It can raise Replaced."""
        if not self._unfolded:
            lines = self._read_chunk()
            if lines is None:
                return False
            self._unfolded = lines
        count = int(min(len(self._unfolded), last_line - self.line))
        self._fold(self._unfolded[:count])
        del self._unfolded[:count]
        if not self.has_events and (len(self.run.damaged_lines) >= MOST_DAMAGE_FIRST or self.lines.overlong):
            raise self._not_a_log()
        return self.line < last_line

    def _read_chunk(self) -> list[str] | None:
        for observer in self._observers:
            observer.before_chunk()
        try:
            return self.lines.read()
        except OSError as error:
            raise BadInput(f"{self.lines.path} cannot be read: {error.strerror}.") from error

    def _fold(self, lines: Iterable[str]) -> None:
        if self.secrets.known:
            lines = map(self.secrets.mask_known, lines)
        for line in lines:
            self.line += 1
            if event := events.from_line(line):
                if not self.has_events:
                    self.has_events = event.type.startswith(_EVENT_PREFIXES)
                is_new = self._feed(event)
                for observer in self._observers:
                    observer.after_event(event, is_new)
            elif "}\r{" in line:  # the file was saved with a bare carriage return at each line's end
                self.line -= 1
                self._fold(line.split("\r"))
            elif line.strip():
                self._apply(updates.LineDamaged(self.line))

    def _not_a_log(self) -> BadInput:
        return BadInput(f"{self.lines.path} is not a Copilot session's log: it holds no event.")


class Record(Reading):
    """Reads the whole folder, from its start."""

    def __init__(self, folder: Folder, run: Run, secrets: Secrets) -> None:
        self.folder = folder
        self.replay = Replay(run)
        super().__init__(Lines(folder.log), run, secrets, self.replay.feed)
        self._stamps: dict[str, Stamp] = {}
        workspace = folder.workspace()
        self._apply(updates.Identified(workspace.id, workspace.cwd, workspace.title))

    def close(self) -> None:
        self.replay.tables.close()

    @property
    def share_read(self) -> float:
        """How much of the log has been read, from 0 to 1."""
        size = max(1, self.folder.log_stamp().size)
        return min(1, self.lines.offset / size)

    async def catch_up(self, alive: bool) -> None:
        """Take in the rest of the folder. Call it after reading to the end of the log."""
        if not alive:
            self._fold_unfinished_line()
        if self.lines.overlong:
            self._note(f"A line longer than the limit of {MOST_LINE >> 20} MB was skipped, and counts as damaged.")
        await self._read_changed_files(alive)
        if not self.run.id:
            self._apply(updates.Identified(self.folder.path.absolute().name, self.run.cwd))
        if not self._looks_like_a_session(alive):
            raise self._not_a_log()
        if alive != self.run.alive:
            self._apply(updates.AliveChanged(alive))
        if not alive:
            self._apply(updates.CutOff())

    def _fold_unfinished_line(self) -> None:
        if rest := self.lines.take_rest():
            self._fold([rest])

    def _looks_like_a_session(self, alive: bool) -> bool:
        if self.has_events:
            return True
        if self.folder.log.name != "events.jsonl":
            return False
        return bool(alive or self.run.plan.todos or self.folder.workspace().id)

    def _note(self, text: str) -> None:
        if text not in self.run.notices:
            self._apply(updates.Noted(text))

    async def _read_changed_files(self, alive: bool) -> None:
        if self._has_changed("workspace.yaml"):
            self._apply(updates.Identified(self.run.id, self.run.cwd, self.folder.workspace().title))
        if self._has_changed("plan.md"):
            self._apply(updates.PlanRead(self.folder.text("plan.md"), str(self.folder.path / "plan.md")))
        if self._has_changed("session.db"):
            await self._read_database(alive)

    def _has_changed(self, name: str) -> bool:
        """Return whether the file has changed since this was last asked of it."""
        earlier = self._stamps.get(name, NO_FILE)
        self._stamps[name] = self.folder.stamp(name)
        return self._stamps[name] != earlier

    async def _read_database(self, alive: bool) -> None:
        try:
            plan, was_cut = await read_plan(self.folder)
        except (sqlite3.Error, OSError) as error:
            if alive and getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                del self._stamps["session.db"]  # so that the next look tries again
            else:
                self._note(f"session.db cannot be read ({error}), so the todos come from the log.")
            return
        self.replay.follows_sql = not plan.todos
        if self.replay.follows_sql:
            plan = self.replay.tables.plan
        self._apply(updates.TodosRead(plan))
        if was_cut:
            self._note(tables.TOO_MANY)


async def read_whole(folder: Folder, secrets: Secrets) -> Run:
    """Return the session as it stands now, without its agents' logs."""
    while True:
        with contextlib.closing(Record(folder, Run(), secrets)) as record:
            alive = folder.is_live()
            try:
                while record.advance():
                    pass
            except Replaced:
                continue
            await record.catch_up(alive)
            fold.apply(record.run, updates.SettledChanged(True))
            return record.run
