"""The sessions in a Copilot home. Listing them is quick, because a whole log is read only where it must be."""

import contextlib
import json
import sqlite3
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.errors import Failure
from fleet_tui.core.pause import Pause
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import Folder, Stamp, all_folders
from fleet_tui.session.listing import Listing

WORTH_REPLAYING = 1 << 20
"""Where there is no database, progress is only worked out from logs up to this size."""
TAIL_BYTES = 16_000
TAKEN_BACK = b'"fleet_tui_taken_back"'
PAUSED = b'"fleet_tui_pause"'
"""These are the topics of notes. The notes' own module takes too long to import."""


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
    return sorted(map(listing_of, all_folders(home)), key=_rank)


def _rank(listing: Listing) -> tuple[bool, bool, bool, float]:
    return not listing.needs_you, listing.outcome != "running", not listing.held_by, -listing.changed


def listing_of(folder: Folder) -> Listing:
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
            pause=Pause(stored.pause, stored.pause_until) if stored.pause and held_by else None,
        )
    progress = _progress(folder, log, folder.stamp("session.db"))
    if held_by:
        outcome = "running"
    elif progress.is_complete:
        outcome = "complete"
    else:
        outcome = "incomplete"
    listing = Listing(folder.path.name, title, workspace.cwd, changed, outcome, progress.done, progress.total)
    return listing._replace(held_by=held_by, pause=_pause_in_log(folder, log.size) if held_by else None)


def _pause_in_log(folder: Folder, size: int) -> Pause | None:
    """Little is logged during a pause, so its note lies near the end."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), folder.log.open("rb") as log:
        log.seek(max(0, size - WORTH_REPLAYING))
        lines = [line for line in log if PAUSED in line or b'"session.resume"' in line]
        note = json.loads(json.loads(lines[-1])["data"]["message"])
        if note["reason"]:
            return Pause(str(note["reason"]), float(note["until"]))
    return None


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
        if statuses := _statuses_in_database(folder):
            return _progress_of(statuses, folder)
    with contextlib.suppress(OSError, Failure):
        return _progress_in_log(folder, log.size)
    return Progress()


def _statuses_in_database(folder: Folder) -> dict[str, str]:
    with contextlib.closing(sqlite3.connect(folder.database_uri(), uri=True, timeout=0.05)) as db:
        return dict(db.execute("SELECT id, status FROM todos").fetchall())


def _progress_of(statuses: dict[str, str], folder: Folder) -> Progress:
    done = list(statuses.values()).count("done")
    dropped = {todo for todo, status in statuses.items() if status in ("blocked", "pending")}
    if dropped:
        dropped &= _taken_back(folder)
    return Progress(done, len(statuses) - len(dropped), last_turn_ended_well=True)


def _taken_back(folder: Folder) -> set[str]:
    """Search the log for the todos that the user took back. Only a session whose changes were recorded can have any."""
    todos: set[str] = set()
    if not (folder.path / status.NAME).parent.is_dir():
        return todos
    with contextlib.suppress(OSError), folder.log.open("rb") as log:
        for line in log:
            if TAKEN_BACK not in line:
                continue
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                note = json.loads(json.loads(line)["data"]["message"])
                if note["status"]:
                    todos.add(note["todo"])
                else:
                    todos.discard(note["todo"])
    return todos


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
        run = record.run
        return Progress(run.plan.done, run.wanted, last_turn_ended_well=not run.aborted)
