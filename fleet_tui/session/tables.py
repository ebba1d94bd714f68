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
LEAST_VALUE, MOST_VALUE = 200_000, 16 << 20
_STEPS_PER_LOOK = 1000
_AFTER_A_BOUND = 50
"""Once a record has hit a bound this often, its statements get a hundredth of the steps, so that it cannot stall."""
_BOUNDS = (sqlite3.SQLITE_INTERRUPT, sqlite3.SQLITE_FULL, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_AUTH)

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
_RESHAPING = (sqlite3.SQLITE_DROP_TABLE, sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_ALTER_TABLE)
_SEMICOLON = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|(;)""")
_LEAD = r"(?is)(?:\s|--[^\n]*+|/\*.*?\*/)*+"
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
    return "" if value is None else lenient_text(value) if isinstance(value, bytes) else str(value)


def todo_of(row: sqlite3.Row) -> Todo:
    """A row of `todos`, to which an agent may have given other columns."""
    cells = {name.lower(): _text(cell) for name, cell in zip(row.keys(), row, strict=True)}
    return Todo(**{name: cells[name] for name in Todo._fields if cells.get(name)} | {"id": cells.get("id", "")})


def plan_of(todos: list[sqlite3.Row], edges: list[sqlite3.Row]) -> tuple[Plan, bool]:
    """The plan in the answers to TODO_ROWS and EDGE_ROWS, and whether a limit cut it."""
    plan = Plan.of(map(todo_of, todos[:MOST_TODOS]), ((_text(a), _text(b)) for a, b in edges[:MOST_EDGES]))
    return plan, len(todos) > MOST_TODOS or len(edges) > MOST_EDGES


def statements(query: str) -> Iterator[str]:
    start, trigger = 0, _TRIGGER.match(query)
    for match in _SEMICOLON.finditer(query):
        if match[1] and (
            not trigger or query[max(0, match.start() - 40) : match.start()].rstrip().upper().endswith("END")
        ):
            yield query[start : match.end()]
            start, trigger = match.end(), _TRIGGER.match(query, match.end())
    if query[start:].strip():
        yield query[start:]


class Tables:
    def __init__(self) -> None:
        self.plan = Plan()
        self.troubles: list[str] = []
        self._todos: dict[Any, None] = {}
        self._edges: dict[Edge, None] = {}
        self._known_edges: set[Edge] = set()
        self._all = self._foreign = False
        self._looks = self._bounded = 0
        self._deadline, self._longest = 0.0, LEAST_VALUE
        db = self._db = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        db.row_factory, db.text_factory = sqlite3.Row, lenient_text
        pages = f"max_page_count = {MOST_BYTES // 4096}"
        db.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA {pages}; PRAGMA temp.{pages}; {_SCHEMA}")
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        db.create_function("note_todo", 1, self._todos.setdefault)
        db.create_function("note_edge", 2, lambda todo, needed: self._edges.setdefault((todo, needed)))
        db.create_function("note_all", 0, lambda: setattr(self, "_all", True))
        db.set_authorizer(self._authorize)
        db.set_progress_handler(self._spent, _STEPS_PER_LOOK)
        self._watch()

    def close(self) -> None:
        self._db.close()

    def replay(self, query: str, succeeded: bool) -> list[Todo] | None:
        """Bring `plan` up to date with one call. Return the todos that it touched, or None for any."""
        every = [statement for statement in statements(query.replace("\0", " ")) if not _PRAGMA.match(statement)]
        writes = [statement for statement in every if not _READS.match(statement)]
        if succeeded:
            for statement in writes:
                if own := _OWN_TABLE.match(statement):  # it succeeded, so that runtime had no such table yet
                    self._rows(f"DROP TABLE {own[1]}")
                bounded = self._bounded
                if not self._attempt(statement) and bounded == self._bounded and "todo" in statement.lower():
                    self.troubles.append(f"Recorded SQL could not be replayed: {statement.strip()[:80]}")
        elif writes:
            # The runtime keeps the statements before the one that failed. If none fails here, the cause lay
            # elsewhere (a denial, a locked file) and nothing was kept.
            self._db.executescript("PRAGMA foreign_keys = ON; BEGIN")
            if all(map(self._attempt, every)):
                self._db.rollback()
        if self._db.in_transaction or not succeeded:
            self._db.executescript("PRAGMA foreign_keys = OFF")  # and commit
        return self._take_changes()

    def load(self, plan: Plan) -> None:
        self._db.executemany(
            "INSERT INTO todos (id, title, description, status) VALUES (?, ?, ?, ?)", plan.todos.values()
        )
        self._db.executemany("INSERT OR IGNORE INTO todo_deps (todo_id, depends_on) VALUES (?, ?)", plan.graph.edges)
        self._all = True

    def _attempt(self, statement: str) -> bool:
        # One call of a function cannot be interrupted, so values stay near the size of the record's own statements.
        self._longest = min(MOST_VALUE, max(self._longest, 8 * len(statement)))
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, self._longest)
        self._foreign = True
        try:
            self._rows(statement, fetch=False)
        except (sqlite3.Error, MemoryError) as error:
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_TOOBIG) in _BOUNDS or "attached" in str(error):
                self._bounded += 1
                self.troubles.append(f"Recorded SQL went past a bound and was skipped: {statement.strip()[:80]}")
            return False
        finally:
            self._foreign = False
        return True

    def _rows(self, query: str, *values: Any, fetch: bool = True) -> list[sqlite3.Row]:
        share = 100 if self._foreign and self._bounded >= _AFTER_A_BOUND else 1
        self._looks = MOST_STEPS // _STEPS_PER_LOOK // share
        self._deadline = time.monotonic() + MOST_SECONDS / share
        try:
            return [row for row in self._db.execute(query, values) if fetch]
        except sqlite3.Error:
            if self._foreign:
                raise
            return []  # the record has dropped or replaced the table
        finally:
            self._looks, self._deadline = 1 << 60, float("inf")

    def _spent(self) -> bool:
        self._looks -= 1
        return self._looks < 0 or time.monotonic() > self._deadline

    def _authorize(self, action: int, *_: str | None) -> int:
        self._all |= action in _RESHAPING or action == sqlite3.SQLITE_DROP_TEMP_TRIGGER
        forbidden = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_CREATE_VTABLE)
        return sqlite3.SQLITE_DENY if self._foreign and action in forbidden else sqlite3.SQLITE_OK

    def _watch(self) -> None:
        """Triggers name the rows that change, so a call costs the same in a plan of any size."""
        for number, (when, note) in enumerate(_WATCHES.items()):
            self._rows(f"CREATE TEMP TRIGGER IF NOT EXISTS watch_{number} AFTER {when} BEGIN SELECT {note}; END")

    def _take_changes(self) -> list[Todo] | None:
        touched: list[Todo] | None = None
        few = len(self._todos) + len(self._edges) < 1000 and len(self.plan.todos) + len(self._todos) <= MOST_TODOS
        if few and not self._all:
            rows = [row for todo in self._todos for row in self._rows("SELECT * FROM todos WHERE id IS ?", todo)]
            touched = list(map(todo_of, rows)) if len(rows) == len(self._todos) else None
        if touched is None:
            self._watch()
            self.plan, cut = plan_of(self._rows(TODO_ROWS), self._rows(EDGE_ROWS))
            self._known_edges = set(self.plan.graph.edges)
            self.troubles += [TOO_MANY] * cut
        elif touched or self._edges:
            kept = "SELECT 1 FROM todo_deps WHERE todo_id = ? AND depends_on = ?"
            edges = [(_text(a), _text(b)) for a, b in self._edges if self._rows(kept, a, b)]
            self.plan = self.plan.updated(touched, [edge for edge in edges if edge not in self._known_edges])
            self._known_edges.update(edges)
        self._todos.clear()
        self._edges.clear()
        self._all = False
        return touched


def foresee(plan: Plan, query: str) -> Plan:
    """The plan as it would be after this query."""
    with contextlib.closing(Tables()) as tables:
        tables.load(plan)
        tables.replay(query, succeeded=True)
        return tables.plan
