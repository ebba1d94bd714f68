"""One pass over a session's folder, which can stop at any line and go on."""

import sqlite3
from collections.abc import Callable

from fleet_tui.core import events, fold, updates
from fleet_tui.core.errors import BadInput
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session import tables
from fleet_tui.session.folder.database import read_plan
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.lines import MOST_LINE, Lines, Replaced
from fleet_tui.session.replay import Replay

_FAMILIES = tuple({f"{kind.partition('.')[0]}." for kind in events.MODELS})
Feed = Callable[[events.Event], bool]
MOST_DAMAGE_FIRST = 1000
"""A file that opens with this many damaged lines and no event is taken for something else."""


class Reading:
    """The log alone, from some line on."""

    def __init__(self, lines: Lines, run: Run, secrets: Secrets, feed: Feed, line: int = 0) -> None:
        self.lines, self.run, self.secrets, self.line = lines, run, secrets, line
        self.after_event: Callable[[events.Event, bool], None] | None = None
        self.before_stretch: Callable[[], None] = lambda: None
        self.has_events = line > 0
        self._feed, self._waiting = feed, list[str]()

    def _apply(self, update: updates.Update) -> None:
        fold.apply(self.run, update)

    def advance(self, last_line: float = float("inf")) -> bool:
        """Fold the next stretch of the log. Return False if there is none. Raises Replaced."""
        if not self._waiting:
            self.before_stretch()
            try:
                lines = self.lines.read()
            except OSError as error:
                raise BadInput(f"{self.lines.path} cannot be read: {error.strerror}.") from error
            if lines is None:
                return False
            self._waiting = lines
        count = int(min(len(self._waiting), last_line - self.line))
        self._fold(self._waiting[:count])
        del self._waiting[:count]
        if not self.has_events and (len(self.run.damaged_lines) >= MOST_DAMAGE_FIRST or self.lines.overlong):
            self._refuse()
        return self.line < last_line

    def _fold(self, lines: list[str]) -> None:
        feed, after_event = self._feed, self.after_event
        for line in map(self.secrets.mask_known, lines) if self.secrets.known else lines:
            self.line += 1
            if event := events.from_line(line):
                if not self.has_events:
                    self.has_events = event.type.startswith(_FAMILIES)
                is_new = feed(event)
                if after_event:
                    after_event(event, is_new)
            elif "}\r{" in line:  # saved with a bare carriage return for each line's end
                self.line -= 1
                self._fold(line.split("\r"))
            elif line.strip():
                self._apply(updates.LineDamaged(self.line))

    def _refuse(self) -> None:
        raise BadInput(f"{self.lines.path} is not a Copilot session's log: it holds no event.")


class Record(Reading):
    """The whole folder, from its start."""

    def __init__(self, folder: Folder, run: Run, secrets: Secrets) -> None:
        self.folder, self.replay = folder, Replay(run)
        super().__init__(Lines(folder.log), run, secrets, self.replay.feed)
        self._stamps: dict[str, tuple[int, int]] = {}
        workspace = folder.workspace()
        self._apply(updates.Identified(workspace.id, workspace.cwd, workspace.title))

    def close(self) -> None:
        self.replay.tables.close()

    @property
    def share_read(self) -> float:
        return min(1, self.lines.offset / (self.folder.stamp(self.folder.log.name)[1] or 1))

    async def catch_up(self, alive: bool) -> None:
        """Having read to the end of the log, take in the rest of the folder."""
        run, folder = self.run, self.folder
        if not alive and (rest := self.lines.take_rest()):
            self._fold([rest])
        if self.lines.overlong:
            self._note(f"A line longer than the limit of {MOST_LINE >> 20} MB was skipped, and counts as damaged.")
        if self._is_new("workspace.yaml"):
            self._apply(updates.Identified(run.id, run.cwd, folder.workspace().title))
        if self._is_new("plan.md"):
            self._apply(updates.PlanRead(folder.text("plan.md"), str(folder.path / "plan.md")))
        if self._is_new("session.db"):
            await self._read_database(alive)
        if not run.id:
            self._apply(updates.Identified(folder.path.absolute().name, run.cwd))
        named = folder.log.name == "events.jsonl" and (alive or run.plan.todos or folder.workspace().id)
        if not (self.has_events or named):
            self._refuse()
        if alive != run.alive:
            self._apply(updates.AliveChanged(alive))
        if not alive:
            self._apply(updates.CutOff())

    def _note(self, text: str) -> None:
        if text not in self.run.notices:
            self._apply(updates.Noted(text))

    def _is_new(self, name: str) -> bool:
        stamp = self.folder.stamp(name)
        new, self._stamps[name] = stamp != self._stamps.get(name, (0, 0)), stamp
        return new

    async def _read_database(self, alive: bool) -> None:
        try:
            plan, cut = await read_plan(self.folder)
        except (sqlite3.Error, OSError) as error:
            if alive and getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                del self._stamps["session.db"]
            else:
                self._note(f"session.db cannot be read ({error}), so the todos come from the log.")
            return
        self.replay.follows_sql = not plan.todos
        self._apply(updates.TodosRead(plan if plan.todos else self.replay.tables.plan))
        if cut:
            self._note(tables.TOO_MANY)


async def read_whole(folder: Folder, secrets: Secrets) -> Run:
    """The session as it stands now, without its logs."""
    while True:
        record = Record(folder, Run(), secrets)
        try:
            alive = folder.is_live()
            while record.advance():
                pass
        except Replaced:
            continue
        else:
            await record.catch_up(alive)
            fold.apply(record.run, updates.SettledChanged(True))
            return record.run
        finally:
            record.close()
