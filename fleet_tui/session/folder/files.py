"""A session's folder, and its files other than the log. Nothing here writes or locks."""

# Over a thousand sessions, pathlib would take a third of the time.
# ruff: noqa: PTH100, PTH110, PTH113, PTH116, PTH123, PTH208

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import encoding_of, listing
from fleet_tui.session.paths import expanded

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
        return any(os.path.isfile(f"{self.path}/{name}") for name in _MARKS)

    def stamp(self, name: str) -> tuple[int, int]:
        """When a file changed, and its size."""
        try:
            stat = os.stat(f"{self.path}/{name}")
        except OSError:
            return 0, 0
        return stat.st_mtime_ns, stat.st_size

    def text(self, name: str) -> str:
        try:
            with open(f"{self.path}/{name}", "rb", buffering=0) as file:
                raw = file.read(min(MOST_SMALL_FILE, os.fstat(file.fileno()).st_size))
        except OSError:
            return ""
        return raw.decode(encoding_of(raw), "replace").replace("\r\n", "\n")

    def workspace(self) -> Workspace:
        text = self.text("workspace.yaml")[:100_000]
        try:
            # Nothing is converted, so a title such as `no` or `1.10` stays as written.
            content = yaml.compose(text, _LOADER if len(text) < 2000 else yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            content = None
        pairs = content.value if isinstance(content, yaml.MappingNode) else []
        texts = {str(key.value): node.value.strip() for key, node in pairs if isinstance(node.value, str)}
        texts = {key: text for key, text in texts.items() if text not in ("null", "~")}
        return Workspace(texts.get("id", ""), texts.get("name") or texts.get("summary", ""), texts.get("cwd", ""))

    def _names(self) -> list[str]:
        try:
            return os.listdir(self.path)
        except OSError:
            return []

    def is_live(self) -> bool:
        for lock in (
            self.path / name for name in self._names() if name.startswith("inuse.") and name.endswith(".lock")
        ):
            import psutil  # few sessions have a lock, and `list` has no time to import what it does not need

            with contextlib.suppress(ValueError, OverflowError, OSError, psutil.Error):
                process = psutil.Process(int(lock.name.split(".")[1]))
                # A process that is much younger than the lock has merely inherited the number.
                if process.status() != psutil.STATUS_ZOMBIE and process.create_time() < lock.stat().st_mtime + 60:
                    return True
        return False

    def database_uri(self) -> str:
        path = os.path.abspath(f"{self.path}/session.db")
        with open(path, "rb", buffering=0) as file:
            # Even to read it, SQLite would make files beside a database in WAL mode that nobody has open.
            at_rest = file.read(19)[18:] == b"\2" and not os.path.exists(f"{path}-wal")
        return f"{Path(path).as_uri()}?mode=ro{'&immutable=1' * at_rest}"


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
