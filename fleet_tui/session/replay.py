"""A session's recorded events, folded together with the todo tables that their SQL builds."""

import struct
from array import array
from typing import cast

from fleet_tui.core import events, fold, tools
from fleet_tui.core.plan import Todo
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.core.updates import Noted, TodosRead
from fleet_tui.session.tables import Tables

MOST_TROUBLES = 20
_PACK = struct.Struct("q").pack


class Seen:
    """The events met so far, in eight bytes each: a set of their ids would outweigh the rest of a long run."""

    def __init__(self) -> None:
        self._buckets = [b""] * 0x10000
        self._unfiled = array("q")
        self._latest, self._of_latest = "", 0
        self._resumed = False

    def again(self, event: events.Event) -> bool:
        code, unfiled = hash((event.id, event.type)), self._unfiled
        if not self._resumed:
            if event.timestamp > self._latest:  # later than all before it, so it is new
                self._latest, self._of_latest, self._resumed = event.timestamp, 1, event.type == "session.resume"
                unfiled.append(code)
                return False
            if event.timestamp == self._latest and 0 < self._of_latest < 32 and code not in unfiled[-self._of_latest :]:
                self._of_latest += 1
                unfiled.append(code)
                return False
        self._of_latest = 0
        while unfiled:
            self._file(unfiled.pop())
        return not self._file(code) and bool(event.id)

    def _file(self, code: int) -> bool:
        """Return whether it is new."""
        mark, bucket = _PACK(code), self._buckets[code & 0xFFFF]
        if new := bucket.find(mark) < 0:
            self._buckets[code & 0xFFFF] = bucket + mark
        return new


class Replay:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.seen = Seen()
        self.follows_sql = True
        """False while the session's own database is read instead."""
        self.tables = Tables()
        self.touched: tuple[Todo, ...] | None = None
        """The rows that the last call wrote, or None if it may have been any."""
        self._queries: dict[str, str] = {}

    def feed(self, event: events.Event) -> bool:
        """Return False for one that has been met before."""
        kind = type(event)
        if kind is events.Event or self.seen.again(event):
            return kind is events.Event
        fold.apply(self.run, event)
        if self._queries or (kind is events.ToolStarted and cast(events.ToolStarted, event).tool == "sql"):
            self._follow_sql(event)
        return True

    def _follow_sql(self, event: events.Event) -> None:
        if isinstance(event, events.ToolStarted) and event.tool == "sql":
            self._queries[event.call_id] = tools.todo_query(event.tool, tools.arguments_of(event.arguments))
        elif isinstance(event, events.ToolEnded) and (query := self._queries.pop(event.call_id, "")):
            if event.error_code == "denied":
                return
            before = self.tables.plan
            touched = self.tables.replay(query, event.success)
            self.touched = None if touched is None else tuple(touched)
            if self.follows_sql and self.tables.plan is not before:
                fold.apply(self.run, TodosRead(self.tables.plan, self.touched))
            while self.tables.troubles:
                trouble = one_line(self.tables.troubles.pop(0))
                if len(self.run.notices) < MOST_TROUBLES:
                    fold.apply(self.run, Noted(trouble))
