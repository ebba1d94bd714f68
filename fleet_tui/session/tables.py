"""The todo tables as recorded SQL leaves them, replayed in a private database that can touch no file."""

import contextlib
import re
import sqlite3
import time
from collections.abc import Iterator
from typing import Any

from fleet_tui.core.plan import Edge, Plan, Todo

MOST_TODOS = 50_000
MOST_EDGES = 200_000
MOST_STEPS = 5_000_000
MOST_SECONDS = 2.0
MOST_BYTES = 64 << 20
LEAST_VALUE = 200_000
MOST_VALUE = 16 << 20
"""The limit on the length of one value grows with the recorded statements, between these two."""
_PAGE_BYTES = 4096
_STEPS_PER_LOOK = 1000
"""SQLite asks whether to stop each time that it has taken this many steps."""
_NO_LIMIT = 1 << 60
_MOST_BOUNDS_HIT = 50
"""Once a record has hit a bound this often, its statements get a hundredth of the steps, so that it cannot stall."""
_MANY_CHANGES = 1000
"""When this many rows have changed, the tables are read whole."""
_BOUND_ERRORS = (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_FULL, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_AUTH)

_SCHEMA = """
CREATE TABLE todos (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT,
    status TEXT DEFAULT 'pending' CHECK (status IN ('pending', 'in_progress', 'done', 'blocked')),
    created_at TEXT DEFAULT CURRENT_TIMESTAMP, updated_at TEXT DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE todo_deps (
    todo_id TEXT NOT NULL REFERENCES todos, depends_on TEXT NOT NULL REFERENCES todos,
    PRIMARY KEY (todo_id, depends_on));
"""
_WATCHES = {
    "INSERT ON todos": "note_todo(new.id)",
    "UPDATE ON todos": "note_todo(old.id), note_todo(new.id)",
    "DELETE ON todos": "note_all()",
    "INSERT ON todo_deps": "note_edge(new.todo_id, new.depends_on)",
    "UPDATE ON todo_deps": "note_all()",
    "DELETE ON todo_deps": "note_all()",
}
_UNSEEN_BY_WATCHES = (
    sqlite3.SQLITE_DROP_TABLE,
    sqlite3.SQLITE_CREATE_TABLE,
    sqlite3.SQLITE_ALTER_TABLE,
    sqlite3.SQLITE_DROP_TEMP_TRIGGER,
)
_FORBIDDEN = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_CREATE_VTABLE)
_SEMICOLON = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|(?P<semicolon>;)""")
"""It matches quotations and comments too, so that a semicolon inside them is passed over."""
_LEAD = r"(?is)(?:\s|--[^\n]*+|/\*.*?\*/)*+"
"""The blanks and comments before a statement's first word."""
_READS = re.compile(rf"{_LEAD}(?:SELECT|EXPLAIN)\b")
_PRAGMA = re.compile(rf"{_LEAD}PRAGMA\b")
_TRIGGER = re.compile(rf"{_LEAD}CREATE\s+(?:TEMP\w*\s+)?TRIGGER\b")
_OWN_TABLE = re.compile(rf"{_LEAD}CREATE\s+TABLE\s+\W?(todos|todo_deps)\b")

TODO_ROWS = f"SELECT * FROM todos ORDER BY rowid LIMIT {MOST_TODOS + 1}"
EDGE_ROWS = f"SELECT todo_id, depends_on FROM todo_deps ORDER BY 1, 2 LIMIT {MOST_EDGES + 1}"
TOO_MANY = f"Only the first {MOST_TODOS:,} todos and {MOST_EDGES:,} dependencies are shown; that is the limit."


def lenient_text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        return lenient_text(value)
    return str(value)


def todo_of(row: sqlite3.Row) -> Todo:
    """Read a row of `todos`. An agent may have given that table other columns."""
    cells = {name.lower(): _text(cell) for name, cell in zip(row.keys(), row, strict=True)}
    fields = {name: cells[name] for name in Todo._fields if cells.get(name)}
    fields.setdefault("id", "")
    return Todo(**fields)


def plan_of(todos: list[sqlite3.Row], edges: list[sqlite3.Row]) -> tuple[Plan, bool]:
    """Return the plan in the answers to TODO_ROWS and EDGE_ROWS, and whether a limit cut it."""
    kept_todos = map(todo_of, todos[:MOST_TODOS])
    kept_edges = ((_text(todo), _text(needed)) for todo, needed in edges[:MOST_EDGES])
    was_cut = len(todos) > MOST_TODOS or len(edges) > MOST_EDGES
    return Plan.of(kept_todos, kept_edges), was_cut


def statements(query: str) -> Iterator[str]:
    """Split a query at its semicolons. A trigger has semicolons inside it, and goes on until its END."""
    start = 0
    in_trigger = bool(_TRIGGER.match(query))
    for match in _SEMICOLON.finditer(query):
        if not match["semicolon"]:
            continue
        if in_trigger and not _follows_end(query, match.start()):
            continue
        yield query[start : match.end()]
        start = match.end()
        in_trigger = bool(_TRIGGER.match(query, start))
    if query[start:].strip():
        yield query[start:]


def _follows_end(query: str, place: int) -> bool:
    just_before = query[max(0, place - 40) : place]
    return just_before.rstrip().upper().endswith("END")


class Tables:
    def __init__(self) -> None:
        self.plan = Plan()
        self.troubles: list[str] = []
        self._known_edges: set[Edge] = set()

        # The triggers note here what has changed since the plan was last brought up to date.
        self._changed_todos: dict[Any, None] = {}
        self._added_edges: dict[Edge, None] = {}
        self._anything_may_have_changed = False

        # These bound the statement that is running.
        self._runs_recorded_sql = False
        self._looks_left = 0
        self._deadline = 0.0
        self._longest_value = LEAST_VALUE
        self._bounds_hit = 0

        self._db = self._connect()
        self._watch()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        db.row_factory = sqlite3.Row
        db.text_factory = lenient_text
        pages = f"max_page_count = {MOST_BYTES // _PAGE_BYTES}"
        db.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA {pages}; PRAGMA temp.{pages}; {_SCHEMA}")
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        db.create_function("note_todo", 1, self._note_todo)
        db.create_function("note_edge", 2, self._note_edge)
        db.create_function("note_all", 0, self._note_all)
        db.set_authorizer(self._authorize)
        db.set_progress_handler(self._must_stop, _STEPS_PER_LOOK)
        return db

    def close(self) -> None:
        self._db.close()

    def load(self, plan: Plan) -> None:
        self._db.executemany(
            "INSERT INTO todos (id, title, description, status) VALUES (?, ?, ?, ?)", plan.todos.values()
        )
        self._db.executemany("INSERT OR IGNORE INTO todo_deps (todo_id, depends_on) VALUES (?, ?)", plan.graph.edges)
        self._note_all()

    # Replaying

    def replay(self, query: str, succeeded: bool) -> list[Todo] | None:
        """Bring `plan` up to date with one call. Return the todos that it touched, or None if that may be any."""
        recorded = [statement for statement in statements(query.replace("\0", " ")) if not _PRAGMA.match(statement)]
        writes = [statement for statement in recorded if not _READS.match(statement)]
        if succeeded:
            for statement in writes:
                self._replay_successful(statement)
        elif writes:
            self._replay_until_failure(recorded)
        if self._db.in_transaction or not succeeded:
            self._db.executescript("PRAGMA foreign_keys = OFF")  # A script also commits the open transaction.
        return self._take_changes()

    def _replay_successful(self, statement: str) -> None:
        if created := _OWN_TABLE.match(statement):
            # The statement succeeded, so that runtime had no such table yet.
            self._rows(f"DROP TABLE {created[1]}")
        bounds_hit_before = self._bounds_hit
        if self._attempt(statement):
            return
        is_reported = self._bounds_hit != bounds_hit_before
        if not is_reported and "todo" in statement.lower():
            self.troubles.append(f"Recorded SQL could not be replayed: {statement.strip()[:80]}")

    def _replay_until_failure(self, recorded: list[str]) -> None:
        """Keep the statements before the one that fails, as the runtime does.

        If none fails here, the cause lay elsewhere, such as in a denial or a locked file, and nothing was kept.
        """
        self._db.executescript("PRAGMA foreign_keys = ON; BEGIN")
        for statement in recorded:
            if not self._attempt(statement):
                return
        self._db.rollback()

    # Running statements within bounds

    def _attempt(self, statement: str) -> bool:
        """Run a recorded statement, and return whether it succeeded."""
        # One call of a function cannot be interrupted, so values stay near the size of the record's own statements.
        self._longest_value = min(MOST_VALUE, max(self._longest_value, 8 * len(statement)))
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, self._longest_value)
        share = 100 if self._bounds_hit >= _MOST_BOUNDS_HIT else 1
        self._runs_recorded_sql = True
        self._limit_effort(share)
        try:
            for _ in self._db.execute(statement):
                pass  # A statement runs only as far as its rows are read.
        except (sqlite3.Error, MemoryError) as error:
            if _is_past_a_bound(error):
                self._bounds_hit += 1
                self.troubles.append(f"Recorded SQL went past a bound and was skipped: {statement.strip()[:80]}")
            return False
        finally:
            self._lift_limits()
            self._runs_recorded_sql = False
        return True

    def _rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        """Run a query of our own. It has limits too, because the record may have put a view in a table's place."""
        self._limit_effort(share=1)
        try:
            return list(self._db.execute(query, values))
        except sqlite3.Error:
            return []  # The record has dropped or replaced the table.
        finally:
            self._lift_limits()

    def _limit_effort(self, share: int) -> None:
        """Allow the next statement the usual steps and time, divided by `share`."""
        self._looks_left = MOST_STEPS // _STEPS_PER_LOOK // share
        self._deadline = time.monotonic() + MOST_SECONDS / share

    def _lift_limits(self) -> None:
        self._looks_left = _NO_LIMIT
        self._deadline = float("inf")

    def _must_stop(self) -> bool:
        self._looks_left -= 1
        return self._looks_left < 0 or time.monotonic() > self._deadline

    def _authorize(self, action: int, *_: str | None) -> int:
        if action in _UNSEEN_BY_WATCHES:
            self._note_all()
        if self._runs_recorded_sql and action in _FORBIDDEN:
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK

    # Following the changes

    def _watch(self) -> None:
        """Add triggers that name the rows which change, so that a call costs the same in a plan of any size."""
        for number, (when, note) in enumerate(_WATCHES.items()):
            self._rows(f"CREATE TEMP TRIGGER IF NOT EXISTS watch_{number} AFTER {when} BEGIN SELECT {note}; END")

    def _note_todo(self, todo: Any) -> None:
        self._changed_todos[todo] = None

    def _note_edge(self, todo: Any, needed: Any) -> None:
        self._added_edges[todo, needed] = None

    def _note_all(self) -> None:
        self._anything_may_have_changed = True

    def _take_changes(self) -> list[Todo] | None:
        touched = self._touched_todos()
        if touched is None:
            self._read_whole_plan()
        elif touched or self._added_edges:
            self._update_plan(touched)
        self._changed_todos.clear()
        self._added_edges.clear()
        self._anything_may_have_changed = False
        return touched

    def _touched_todos(self) -> list[Todo] | None:
        """Return the todos that have changed, or None if the tables have to be read whole."""
        has_many_changes = len(self._changed_todos) + len(self._added_edges) >= _MANY_CHANGES
        may_pass_limit = len(self.plan.todos) + len(self._changed_todos) > MOST_TODOS
        if self._anything_may_have_changed or has_many_changes or may_pass_limit:
            return None
        rows = []
        for todo in self._changed_todos:
            rows += self._rows("SELECT * FROM todos WHERE id IS ?", todo)
        if len(rows) != len(self._changed_todos):
            return None
        return [todo_of(row) for row in rows]

    def _read_whole_plan(self) -> None:
        self._watch()  # A table that was made anew has lost its triggers.
        self.plan, was_cut = plan_of(self._rows(TODO_ROWS), self._rows(EDGE_ROWS))
        self._known_edges = set(self.plan.graph.edges)
        if was_cut:
            self.troubles.append(TOO_MANY)

    def _update_plan(self, touched: list[Todo]) -> None:
        edges = []
        for todo, needed in self._added_edges:
            was_kept = self._rows("SELECT 1 FROM todo_deps WHERE todo_id = ? AND depends_on = ?", todo, needed)
            if was_kept:
                edges.append((_text(todo), _text(needed)))
        new_edges = [edge for edge in edges if edge not in self._known_edges]
        self.plan = self.plan.updated(touched, new_edges)
        self._known_edges.update(edges)


def _is_past_a_bound(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", None)
    return code is None or code in _BOUND_ERRORS or "attached" in str(error)


def foresee(plan: Plan, query: str) -> Plan:
    """Return the plan as it would be after this query."""
    with contextlib.closing(Tables()) as tables:
        tables.load(plan)
        tables.replay(query, succeeded=True)
        return tables.plan
