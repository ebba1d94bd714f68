"""A session's own database, read without disturbing the runtime that writes it."""

import sqlite3

import aiosqlite

from fleet_tui.core.plan import Plan
from fleet_tui.session import tables
from fleet_tui.session.folder.files import Folder


async def read_plan(folder: Folder) -> tuple[Plan, bool]:
    """Return the todos, and whether a limit cut them. It can raise sqlite3.Error or OSError.

    The transaction is short, because a worker's UPDATE fails if it has to wait five seconds for a reader.
    """
    if not (folder.path / "session.db").is_file():
        return Plan(), False
    async with aiosqlite.connect(folder.database_uri(), uri=True, timeout=1, isolation_level=None) as db:
        db.row_factory = sqlite3.Row
        db.text_factory = tables.lenient_text
        await db.execute("BEGIN")
        names = {row[0] for row in await db.execute_fetchall("SELECT name FROM sqlite_master WHERE type = 'table'")}
        todos = await db.execute_fetchall(tables.TODO_ROWS) if "todos" in names else []
        edges = await db.execute_fetchall(tables.EDGE_ROWS) if "todo_deps" in names else []
    return tables.plan_of(list(todos), list(edges))
