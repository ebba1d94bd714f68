"""A session's folder, and its files other than the log. Nothing here writes or locks."""

# Over a thousand sessions, pathlib would take a third of the time.
# ruff: noqa: PTH100, PTH110, PTH113, PTH116, PTH123, PTH208

import contextlib
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import yaml

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import encoding_of, listing
from fleet_tui.session.paths import expanded

MOST_SMALL_FILE = 8 << 20
SIDE_SESSION = "00000000-0000-"
"""The id of a short session that fleet-tui holds beside a fleet begins so. Such a session is never listed."""
_SECONDS_TO_LOCK = 10
_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
"""It is ten times as quick, but deep nesting would overflow its stack, so it gets only short files."""
_SESSION_FILES = ("events.jsonl", "session.db", "workspace.yaml")
_WAL_FLAG_OFFSET = 18
"""The byte at this place in a database's header is 2 if the database is in WAL mode."""


class Workspace(NamedTuple):
    id: str = ""
    title: str = ""
    cwd: str = ""


class Stamp(NamedTuple):
    """When a file changed, and its size."""

    changed_ns: int
    size: int


NO_FILE = Stamp(0, 0)


class Folder(NamedTuple):
    path: Path
    log: Path

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path, path / "events.jsonl")

    @property
    def is_session(self) -> bool:
        return any(os.path.isfile(f"{self.path}/{name}") for name in _SESSION_FILES)

    def stamp(self, name: str) -> Stamp:
        try:
            stat = os.stat(f"{self.path}/{name}")
        except OSError:
            return NO_FILE
        return Stamp(stat.st_mtime_ns, stat.st_size)

    def log_stamp(self) -> Stamp:
        return self.stamp(self.log.name)

    def text(self, name: str) -> str:
        """Return the text of a small file, which is empty if the file cannot be read."""
        try:
            with open(f"{self.path}/{name}", "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size
                raw = file.read(min(MOST_SMALL_FILE, size))
        except OSError:
            return ""
        return raw.decode(encoding_of(raw), "replace").replace("\r\n", "\n")

    def workspace(self) -> Workspace:
        fields = _yaml_texts(self.text("workspace.yaml")[:100_000])
        title = fields.get("name") or fields.get("summary", "")
        return Workspace(fields.get("id", ""), title, fields.get("cwd", ""))

    def is_live(self) -> bool:
        """Return whether a running runtime holds the session."""
        try:
            names = os.listdir(self.path)
        except OSError:
            return False
        locks = [name for name in names if name.startswith("inuse.") and name.endswith(".lock")]
        return any(_holder_of(self.path / lock) == "running" for lock in locks)

    def database_uri(self) -> str:
        path = os.path.abspath(f"{self.path}/session.db")
        with open(path, "rb", buffering=0) as file:
            header = file.read(_WAL_FLAG_OFFSET + 1)
        uri = f"{Path(path).as_uri()}?mode=ro"
        is_in_wal_mode = header[_WAL_FLAG_OFFSET:] == b"\2"
        if is_in_wal_mode and not os.path.exists(f"{path}-wal"):
            # Even to read it, SQLite would make files beside a database in WAL mode that nobody has open.
            return f"{uri}&immutable=1"
        return uri


def _yaml_texts(text: str) -> dict[str, str]:
    """Return the top-level keys that have a text. Nothing is converted, so `no` or `1.10` stays as written."""
    loader = _FAST_LOADER if len(text) < 2000 else yaml.BaseLoader
    try:
        content = yaml.compose(text, loader)
    except (yaml.YAMLError, RecursionError):
        return {}
    if not isinstance(content, yaml.MappingNode):
        return {}
    texts = {str(key.value): node.value.strip() for key, node in content.value if isinstance(node.value, str)}
    return {key: value for key, value in texts.items() if value not in ("null", "~")}


def _holder_of(lock: Path) -> Literal["running", "zombie", "gone"]:
    """Return what has become of the process that a lock file names."""
    import psutil  # few sessions have a lock, and `list` has no time to import what it does not need

    try:
        process = psutil.Process(int(lock.name.split(".")[1]))
        if process.status() == psutil.STATUS_ZOMBIE:
            return "zombie"
        if process.create_time() >= lock.stat().st_mtime + 60:
            return "gone"  # A process that is much younger than the lock has merely inherited the number.
    except (ValueError, OverflowError, OSError, psutil.Error):
        return "gone"
    return "running"


def remove_locks_of_zombies(folder: Path) -> None:
    """A killed runtime holds nothing, but another one counts its lock until the system has reaped it."""
    for lock in folder.glob("inuse.*.lock"):
        if _holder_of(lock) == "zombie":
            with contextlib.suppress(OSError):  # The runtime then says that the session is held.
                lock.unlink()


def sessions_home(env: Mapping[str, str]) -> Path:
    return expanded(env.get("COPILOT_HOME") or "~/.copilot") / "session-state"


def _users_own(paths: Iterable[Path]) -> list[Folder]:
    return [Folder.at(path) for path in paths if not path.name.startswith(SIDE_SESSION)]


def side_sessions_left_over(home: Path) -> list[str]:
    """Return the ids of those whose process was killed. One that is just being made may have no lock yet."""
    left_over = []
    for path in home.glob(f"{SIDE_SESSION}*"):
        with contextlib.suppress(OSError):  # Its owner may be deleting it.
            if path.stat().st_mtime < time.time() - _SECONDS_TO_LOCK and not Folder.at(path).is_live():
                left_over.append(path.name)
    return left_over


def all_folders(home: Path) -> list[Folder]:
    return [folder for folder in _users_own(home.glob("*")) if folder.is_session]


def held_folders(home: Path) -> list[Folder]:
    """Return the sessions that a running runtime holds."""
    locked = sorted({lock.parent for lock in home.glob("*/inuse.*.lock")})
    return [folder for folder in _users_own(locked) if folder.is_live()]


def locate(name: str, home: Path) -> Folder:
    """Return the session that has this id, this unique prefix of an id, or this path."""
    try:
        found = _candidates(name, home)
    except OSError as error:
        raise BadInput(f"{name[:200]} cannot be read: {error.strerror}.") from error
    if len(found) > 1:
        raise BadInput(f"{name} fits several sessions: {listing(sorted(folder.path.name for folder in found))}.")
    if not found:
        raise BadInput(f"There is no session, folder or file {name!r}; sessions were looked for in {home}.")
    return found[0]


def _candidates(name: str, home: Path) -> list[Folder]:
    if not name:
        return []
    path = expanded(name)
    if path.is_file():
        if path.name in _SESSION_FILES:
            return [Folder.at(path.parent)]
        return [Folder(path.parent, log=path)]
    if Folder.at(path).is_session:
        return [Folder.at(path)]
    by_prefix = [folder for folder in all_folders(home) if folder.path.name.startswith(name)]
    if exact := [folder for folder in by_prefix if folder.path.name == name]:
        return exact
    if not by_prefix and path.is_dir():
        raise BadInput(f"{name} is not a Copilot session: it has no events.jsonl.")
    return by_prefix
