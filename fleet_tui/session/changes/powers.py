"""Finds the hooks and the settings through which git would run a command. An agent can add to both."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from fleet_tui.session.changes.git import git, line, names

_RUNS_A_COMMAND = re.compile(
    r"""
    core\.(fsmonitor|hookspath|sshcommand|editor|pager|askpass|gitproxy|alternaterefscommand)
    | (filter|alias|pager|hook|lfs\.customtransfer|lfs\.extension)\..*
    | .*\.(program|helper|command|cmd|driver|textconv|defaultkeycommand|uploadpack|receivepack|packobjectshook)
    | (difftool|mergetool)\..*\.path | diff\.external | sequence\.editor | interactive\.difffilter
    """,
    re.VERBOSE | re.DOTALL,
)
MOST_HOOK_BYTES = 1 << 20


class Setting(NamedTuple):
    key: str
    value: str

    @property
    def runs_a_command(self) -> bool:
        return bool(_RUNS_A_COMMAND.fullmatch(self.key))

    @property
    def digest(self) -> str:
        return _digest(self.key, os.fsencode(self.value))


class Hook(NamedTuple):
    name: str
    path: Path
    digest: str


def _digest(name: str, content: bytes) -> str:
    """Only digests are kept in the record, since a command may hold a secret."""
    return hashlib.sha256(os.fsencode(name) + b"\0" + content).hexdigest()[:32]


def settings(root: Path) -> list[Setting]:
    """Return the whole config, in the order in which git reads it."""
    found = []
    for entry in names(git(root, "config", "--list", "-z", as_configured=True).stdout):
        key, has_value, value = entry.partition("\n")
        found.append(Setting(key, value if has_value else "true"))
    return found


def hooks(config: list[Setting], root: Path, common_folder: Path) -> list[Hook]:
    folder = common_folder / "hooks"
    if any(setting.key == "core.hookspath" for setting in config):
        folder = root / line(git(root, "rev-parse", "--git-path", "hooks", as_configured=True).stdout)
    if not folder.is_dir():
        return []
    found = []
    for path in sorted(folder.iterdir()):
        if path.suffix or not (path.is_file() and os.access(path, os.X_OK)):
            continue
        content = _start_of(path)
        if folder.name == "_":  # These are husky's stubs, and each runs the script of its name in the folder above.
            script = folder.parent / path.name
            if not script.is_file():
                continue
            content += _start_of(script)
        found.append(Hook(path.name, path, _digest(path.name, content)))
    return found


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MOST_HOOK_BYTES)


def described(config: list[Setting], found_hooks: list[Hook]) -> dict[str, str]:
    """Return words for each way in which git would run a command, under its digest."""
    found = {setting.digest: f"the setting {setting.key}" for setting in config if setting.runs_a_command}
    return found | {hook.digest: f"the hook {hook.name}" for hook in found_hooks}
