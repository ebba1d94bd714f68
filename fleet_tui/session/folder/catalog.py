"""The sessions in a Copilot home. Listing them is quick, because a whole log is read only where it must be."""

import contextlib
import sqlite3
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.errors import Failure
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import Folder, Stamp, all_folders
from fleet_tui.session.listing import Listing

WORTH_REPLAYING = 1 << 20
"""Where there is no database, progress is only worked out from logs up to this size."""
TAIL_BYTES = 16_000


class Progress(NamedTuple):
    done: int = 0
    total: int = 0
    last_turn_ended_well: bool = False

    @property
    def is_complete(self) -> bool:
        if self.total:
            return self.done == self.total
        return self.last_turn_ended_well


def listings(home: Path) -> list[Listing]:
    """Return the sessions that need the user, then those that run, and then the rest, each with the newest first."""
    return sorted(map(_listing, all_folders(home)), key=_rank)


def _rank(listing: Listing) -> tuple[bool, bool, bool, float]:
    return not listing.needs_you, listing.outcome != "running", not listing.held_by, -listing.changed


def _listing(folder: Folder) -> Listing:
    log = folder.stamp("events.jsonl")
    stored = status.read(folder.path)
    workspace = folder.workspace()
    title = stored.title or workspace.title
    changed = max(log.changed_ns, folder.stamp("workspace.yaml").changed_ns) / 1e9
    held_by = _holder(folder, stored)
    ended_under_an_owner = not held_by and log.size > 0 and stored.log_size == log.size
    if held_by == "owner" or ended_under_an_owner:
        return Listing(
            id=folder.path.name,
            title=title,
            cwd=workspace.cwd,
            changed=changed,
            outcome=stored.outcome,
            done=stored.done,
            total=stored.total,
            requests=stored.requests,
            needs_you=stored.needs_you,
            problems=stored.problems,
            tokens=stored.tokens,
            held_by=held_by,
        )
    progress = _progress(folder, log, folder.stamp("session.db"))
    if held_by:
        outcome = "running"
    elif progress.is_complete:
        outcome = "complete"
    else:
        outcome = "incomplete"
    return Listing(
        folder.path.name, title, workspace.cwd, changed, outcome, progress.done, progress.total, held_by=held_by
    )


def _holder(folder: Folder, stored: status.Status) -> str:
    if stored.owner:
        return "owner"
    if folder.is_live():
        return "other"
    return ""


@lru_cache(maxsize=8192)
def _progress(folder: Folder, log: Stamp, database: Stamp) -> Progress:
    """Work the progress out from the session's files. The stamps tell the cache when to look again."""
    with contextlib.suppress(sqlite3.Error, OSError):
        progress = _progress_in_database(folder)
        if progress.total:
            return progress
    with contextlib.suppress(OSError, Failure):
        return _progress_in_log(folder, log.size)
    return Progress()


def _progress_in_database(folder: Folder) -> Progress:
    with contextlib.closing(sqlite3.connect(folder.database_uri(), uri=True, timeout=0.05)) as db:
        done, total = db.execute("SELECT total(status = 'done'), count(*) FROM todos").fetchone()
    return Progress(int(done), total, last_turn_ended_well=True)


def _progress_in_log(folder: Folder, size: int) -> Progress:
    is_short = size <= WORTH_REPLAYING
    with folder.log.open("rb") as file:
        if not is_short:
            file.seek(size - TAIL_BYTES)
        text = file.read()
    if is_short and b"INTO todos" in text:
        return _replayed(folder)
    return Progress(last_turn_ended_well=_last_turn_ended_well(text))


def _last_turn_ended_well(log: bytes) -> bool:
    start = log.rfind(b'"assistant.turn_start"')
    last_turn = log[max(0, start) :]
    if start >= 0 and b'"assistant.turn_end"' not in last_turn:
        return False
    return b'"abort"' not in last_turn and b'"session.error"' not in last_turn


def _replayed(folder: Folder) -> Progress:
    from fleet_tui.core.secrets import Secrets
    from fleet_tui.core.state import Run
    from fleet_tui.session.folder.record import Record  # it takes a tenth of a second to import

    with contextlib.closing(Record(folder, Run(), Secrets({}))) as record:
        while record.advance():
            pass
        plan = record.run.plan
        return Progress(plan.done, len(plan.todos), last_turn_ended_well=not record.run.aborted)
