"""A session's recorded events, folded together with the todo tables that their SQL builds."""

from fleet_tui.core import events, fold, tools
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.sources.tables import Tables

MOST_TROUBLES = 20


class Seen:
    """The events met so far, in eight bytes each: a set of their ids would outweigh the rest of a long run."""

    def __init__(self) -> None:
        self._buckets: dict[int, bytes] = {}

    def again(self, event: events.Event) -> bool:
        if not event.id:
            return False
        code = hash((event.id, event.type))
        mark, bucket = code.to_bytes(8, signed=True), self._buckets.get(code & 0xFFFF, b"")
        if mark in bucket:
            return True
        self._buckets[code & 0xFFFF] = bucket + mark
        return False


class Replay:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.seen = Seen()
        self.follows_sql = True
        """False while the session's own database is read instead."""
        self.tables = Tables()
        self._queries: dict[str, str] = {}

    def feed(self, event: events.Event) -> None:
        if type(event) is events.Event or self.seen.again(event):
            return
        fold.apply(self.run, event)
        if type(event) is events.ToolStarted and event.tool == "sql":
            self._queries[event.call_id] = tools.todo_query(event.tool, tools.arguments_of(event.arguments))
        elif type(event) is events.ToolEnded and (query := self._queries.pop(event.call_id, "")):
            before = self.tables.plan
            touched = self.tables.replay(query, event.success)
            if self.follows_sql and self.tables.plan is not before:
                fold.set_plan(self.run, self.tables.plan, touched)
            while self.tables.troubles:
                trouble = one_line(self.tables.troubles.pop(0))
                if len(self.run.notices) < MOST_TROUBLES:
                    fold.tell(self.run, trouble)
