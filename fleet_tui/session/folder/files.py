"""A session's folder, and its files other than the log. Nothing here writes or locks."""

import contextlib
import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml

from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Plan
from fleet_tui.core.text import encoding_of, listing
from fleet_tui.session import tables
from fleet_tui.session.options import expanded

MOST_SMALL_FILE = 8 << 20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""Ten times as quick, but deep nesting would overflow its stack, so it gets only short files."""
_MARKS = ("events.jsonl", "session.db", "workspace.yaml")


class Workspace(NamedTuple):
    id: str = ""
    title: str = ""
    cwd: str = ""


class Folder(NamedTuple):
    path: Path
    log: Path

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path, path / "events.jsonl")

    @property
    def is_session(self) -> bool:
        return any((self.path / name).is_file() for name in _MARKS)

    def stamp(self, name: str) -> tuple[int, int]:
        """When a file changed, and its size."""
        try:
            stat = (self.path / name).stat()
        except OSError:
            return 0, 0
        return stat.st_mtime_ns, stat.st_size

    def text(self, name: str) -> str:
        try:
            with (self.path / name).open("rb") as file:
                raw = file.read(min(MOST_SMALL_FILE, os.fstat(file.fileno()).st_size))
        except OSError:
            return ""
        return raw.decode(encoding_of(raw), "replace").replace("\r\n", "\n")

    def workspace(self) -> Workspace:
        text = self.text("workspace.yaml")[:100_000]
        try:
            # BaseLoader builds only strings, lists and maps, so a title such as `no` or `1.10` stays as written.
            content = yaml.load(text, _LOADER if len(text) < 2000 else yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            content = None
        items = content.items() if isinstance(content, dict) else ()
        texts = {key: value.strip() for key, value in items if isinstance(value, str) and value not in ("null", "~")}
        return Workspace(texts.get("id", ""), texts.get("name") or texts.get("summary", ""), texts.get("cwd", ""))

    def _names(self) -> list[str]:
        try:
            return os.listdir(self.path)  # noqa: PTH208 - far quicker than glob
        except OSError:
            return []

    def is_live(self) -> bool:
        for lock in (
            self.path / name for name in self._names() if name.startswith("inuse.") and name.endswith(".lock")
        ):
            with contextlib.suppress(ValueError, OverflowError, OSError, psutil.Error):
                process = psutil.Process(int(lock.name.split(".")[1]))
                # A process that is much younger than the lock has merely inherited the number.
                if process.status() != psutil.STATUS_ZOMBIE and process.create_time() < lock.stat().st_mtime + 60:
                    return True
        return False

    def database_uri(self) -> str:
        path = (self.path / "session.db").absolute()
        with path.open("rb") as file:
            # Even to read it, SQLite would make files beside a database in WAL mode that nobody has open.
            at_rest = file.read(19)[18:] == b"\2" and not path.with_name("session.db-wal").exists()
        return f"{path.as_uri()}?mode=ro{'&immutable=1' * at_rest}"

    async def plan(self) -> tuple[Plan, bool]:
        """The todos in the database, and whether a limit cut them. Raises sqlite3.Error or OSError.

        The transaction is short, because a worker's UPDATE fails if it has to wait five seconds for a reader.
        """
        import aiosqlite  # `list` has no time to import what it does not need

        if not (self.path / "session.db").is_file():
            return Plan(), False
        uri = self.database_uri()
        async with aiosqlite.connect(uri, uri=True, timeout=1, isolation_level=None) as db:
            db.row_factory, db.text_factory = sqlite3.Row, tables.lenient_text
            await db.execute("BEGIN")
            names = {row[0] for row in await db.execute_fetchall("SELECT name FROM sqlite_master WHERE type = 'table'")}
            todos = await db.execute_fetchall(tables.TODO_ROWS) if "todos" in names else []
            edges = await db.execute_fetchall(tables.EDGE_ROWS) if "todo_deps" in names else []
        return tables.plan_of(list(todos), list(edges))


def sessions_home(env: Mapping[str, str]) -> Path:
    return expanded(env.get("COPILOT_HOME") or "~/.copilot") / "session-state"


def all_folders(home: Path) -> list[Folder]:
    return [folder for folder in map(Folder.at, home.glob("*")) if folder.is_session]


def locate(name: str, home: Path) -> Folder:
    """The session with this id or unique prefix, or at this path."""
    path = expanded(name)
    try:
        if name and path.is_file():
            return Folder.at(path.parent) if path.name in _MARKS else Folder(path.parent, path)
        if name and Folder.at(path).is_session:
            return Folder.at(path)
        found = [folder for folder in all_folders(home) if name and folder.path.name.startswith(name)]
        found = [folder for folder in found if folder.path.name == name] or found
        if not found and name and path.is_dir():
            raise BadInput(f"{name} is not a Copilot session: it has no events.jsonl.")
    except OSError as error:
        raise BadInput(f"{name[:200]} cannot be read: {error.strerror}.") from error
    if len(found) > 1:
        raise BadInput(f"{name} fits several sessions: {listing(sorted(folder.path.name for folder in found))}.")
    if not found:
        raise BadInput(f"There is no session, folder or file {name!r}; sessions were looked for in {home}.")
    return found[0]
