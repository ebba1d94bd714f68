"""A session's recorded events, folded together with the todo tables that their SQL builds."""

import itertools
import struct
from array import array

from fleet_tui.core import events, fold, notes, tools
from fleet_tui.core.change import marking
from fleet_tui.core.plan import Todo
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.core.updates import Noted, TodosRead
from fleet_tui.session import sql
from fleet_tui.session.tables import Tables

MOST_TROUBLES = 20
MOST_AT_ONE_TIME = 32
"""Up to this many events with the same timestamp are compared with each other directly."""
_BUCKET_COUNT = 0x10000
_pack_hash = struct.Struct("q").pack


class Seen:
    """The events met so far, in eight bytes each: a set of their ids would outweigh the rest of a long run.

    While timestamps rise, every event is new and its hash is merely noted. Hashes are sorted into buckets, where they
    can be looked up, only when an event comes that may be a repeat.
    """

    def __init__(self) -> None:
        self._buckets = list(itertools.repeat(b"", _BUCKET_COUNT))
        self._unsorted = array("q")
        self._latest_time = ""
        self._count_at_latest_time = 0
        self._has_resumed = False

    def again(self, event: events.Event) -> bool:
        """Note the event, and return whether it has been met before."""
        code = hash((event.id, event.type))
        if not self._has_resumed:
            if event.timestamp > self._latest_time:
                self._latest_time = event.timestamp
                self._count_at_latest_time = 1
                self._has_resumed = event.type == "session.resume"
                self._unsorted.append(code)
                return False
            if event.timestamp == self._latest_time and self._is_new_at_latest_time(code):
                self._count_at_latest_time += 1
                self._unsorted.append(code)
                return False
        self._count_at_latest_time = 0
        while self._unsorted:
            self._add(self._unsorted.pop())
        is_new = self._add(code)
        return not is_new and bool(event.id)

    def _is_new_at_latest_time(self, code: int) -> bool:
        """Return True only if the few events that share the latest timestamp are enough to tell."""
        count = self._count_at_latest_time
        return 0 < count < MOST_AT_ONE_TIME and code not in self._unsorted[-count:]

    def _add(self, code: int) -> bool:
        """Put the hash into its bucket, and return whether it is new there."""
        packed = _pack_hash(code)
        index = code % _BUCKET_COUNT
        if packed in self._buckets[index]:
            return False
        self._buckets[index] += packed
        return True


class Replay:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.seen = Seen()
        self.follows_sql = True
        """It is False while the todos come from the session's own database instead."""
        self.tables = Tables()
        self.touched: tuple[Todo, ...] | None = None
        """The rows that the last call wrote, or None if it may have been any."""
        self._running_queries: dict[str, str] = {}

    def feed(self, event: events.Event) -> bool:
        """Fold the event, unless it has been met before. Return False in that case."""
        if type(event) is events.Event:  # fleet-tui has no use for its type
            return True
        if self.seen.again(event):
            return False
        fold.apply(self.run, event)
        if type(event) is events.ToolStarted and event.tool == "sql":
            self._running_queries[event.call_id] = tools.todo_query(event.tool, tools.arguments_of(event.arguments))
        elif self._running_queries and isinstance(event, events.ToolEnded):
            query = self._running_queries.pop(event.call_id, "")
            if query and event.error_code != "denied":
                self._replay_query(query, event.success)
        elif type(event) is events.Notice and event.topic == notes.StatusesSet.TOPIC:
            self._replay_statuses(notes.read(event.topic, event.message))
        return True

    def _replay_statuses(self, note: notes.Note | None) -> None:
        if not isinstance(note, notes.StatusesSet):
            return
        plan = self.tables.plan
        for todo, status in note.statuses.items():
            if plan.status(todo) not in (status, "missing"):
                self._replay_query(";".join(sql.statements(marking(plan, status, todo))), succeeded=True)

    def _replay_query(self, query: str, succeeded: bool) -> None:
        before = self.tables.plan
        touched = self.tables.replay(query, succeeded)
        self.touched = None if touched is None else tuple(touched)
        if self.follows_sql and self.tables.plan is not before:
            fold.apply(self.run, TodosRead(self.tables.plan, self.touched))
        while self.tables.troubles:
            trouble = one_line(self.tables.troubles.pop(0))
            if len(self.run.notices) < MOST_TROUBLES:
                fold.apply(self.run, Noted(trouble))
