"""The sessions in a Copilot home. It is quick, for it reads no log through unless it must."""

import contextlib
import sqlite3
from functools import lru_cache
from pathlib import Path

from fleet_tui.core.errors import Failure
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import Folder, all_folders
from fleet_tui.session.listing import Listing

WORTH_REPLAYING = 1 << 20
"""Where there is no database, progress is only worked out from logs up to this size."""
TAIL = 16_000


def listings(home: Path) -> list[Listing]:
    """Those that need the user, then those that run, then the newest."""
    found = map(_listing, all_folders(home))
    return sorted(found, key=lambda one: (not one.needs_you, one.outcome != "running", not one.held_by, -one.changed))


def _listing(folder: Folder) -> Listing:
    log, told = folder.stamp("events.jsonl"), status.read(folder.path)
    workspace, changed = folder.workspace(), max(log, folder.stamp("workspace.yaml"))[0] / 1e9
    known = folder.path.name, told.title or workspace.title, workspace.cwd, changed
    held_by = "owner" if told.owner else "other" if folder.is_live() else ""
    if held_by == "owner" or (not held_by and told.log_size == log[1] > 0):
        counts = {
            name: getattr(told, name) for name in ("done", "total", "requests", "needs_you", "problems", "tokens")
        }
        return Listing(*known, told.outcome, held_by=held_by, **counts)
    done, total, ended_well = _progress(folder, log, folder.stamp("session.db"))
    outcome = "running" if held_by else "complete" if (done == total if total else ended_well) else "incomplete"
    return Listing(*known, outcome, done, total, held_by=held_by)


@lru_cache(maxsize=8192)
def _progress(folder: Folder, log: tuple[int, int], database: tuple[int, int]) -> tuple[int, int, bool]:
    """Todos done, todos, and whether its last turn ended well. The stamps only tell the cache when to look again."""
    with contextlib.suppress(sqlite3.Error, OSError):
        with contextlib.closing(sqlite3.connect(folder.database_uri(), uri=True, timeout=0.05)) as db:
            done, total = db.execute("SELECT total(status = 'done'), count(*) FROM todos").fetchone()
        if total:
            return int(done), total, True
    with contextlib.suppress(OSError, Failure), folder.log.open("rb") as file:
        file.seek(0 if log[1] <= WORTH_REPLAYING else log[1] - TAIL)
        text = file.read()
        if log[1] <= WORTH_REPLAYING and b"INTO todos" in text:
            return _replayed(folder)
        last_turn = text[max(0, text.rfind(b'"assistant.turn_start"')) :]
        unfinished = b'"assistant.turn_start"' in last_turn and b'"assistant.turn_end"' not in last_turn
        return 0, 0, not (unfinished or b'"abort"' in last_turn or b'"session.error"' in last_turn)
    return 0, 0, False


def _replayed(folder: Folder) -> tuple[int, int, bool]:
    from fleet_tui.core.secrets import Secrets
    from fleet_tui.core.state import Run
    from fleet_tui.session.folder.record import Record  # it takes a tenth of a second to import

    with contextlib.closing(Record(folder, Run(), Secrets({}))) as record:
        while record.advance():
            pass
        return record.run.plan.done, len(record.run.plan.todos), not record.run.aborted
