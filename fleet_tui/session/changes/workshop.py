"""The folder that a recording works in, and what it leaves there for the next start in case it crashes."""

import contextlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet_tui.core import notes
from fleet_tui.core.edits import History, Version
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.changes.ignored import Ignored
from fleet_tui.session.changes.store import FOLDER, Store
from fleet_tui.session.changes.windows import Window

SOME_COMMAND = "a-command-that-was-cut-off"
"""The command's own text is not kept, since it may hold a secret."""


class _RunningCall(NamedTuple):
    agent: str
    paths: tuple[str, ...]
    is_command: bool


class Opened(NamedTuple):
    checkout: Checkout
    note: notes.RecordingBegan
    cut_off: list[Window]
    """These calls were running when an earlier process died. The next look finds what they did."""
    users: list[str]
    """What has changed in these files is the user's all the same, so they are to be looked at first."""


class Workshop:
    def __init__(self, session_folder: Path) -> None:
        self._store = Store(session_folder)
        self._scratch = session_folder / FOLDER / "scratch"
        self._running_file = session_folder / FOLDER / "running.json"
        self._ignored_file = session_folder / FOLDER / "ignored.json"
        self._users_file = session_folder / FOLDER / "uncommitted.json"
        self._running: list[_RunningCall] = []

    def open(self, cwd: str, history: History) -> Opened:
        cut_off, ignored_before = self._left_by_a_crash()
        was_cleaned = bool(history.edits) and not self._store.objects.exists()
        if was_cleaned:
            history = History(trusted=history.trusted)
            cut_off = []
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(mode=0o700, parents=True)
        self._store.objects.mkdir(mode=0o700, exist_ok=True)
        checkout = Checkout(cwd, self._store, self._scratch, history.trusted)
        digest = checkout.digest() if history.left_as else ""
        users = _users_files_with_edits(checkout, history, cut_off)
        for path in history.by_path:
            checkout.assume(path, history.whole(path)[1])
        users_versions = self._users_versions_before()
        for path in checkout.dirty - history.dirty:
            is_within_reach = any(window.command or path in window.paths for window in cut_off)
            is_a_copy_of_the_users = checkout.version_of(path) in users_versions
            if is_within_reach and path not in ignored_before and not is_a_copy_of_the_users:
                checkout.assume_clean(path)
        self._users_file.write_text(json.dumps(checkout.telling_versions(checkout.dirty)))
        self._ignored_file.write_text(json.dumps([list(checkout.ignored.files), list(checkout.ignored.folders)]))
        if not checkout.sees_all:
            return Opened(checkout, notes.RecordingBegan("tools", "", [], "", anew=was_cleaned), cut_off, users)
        trusted = sorted(checkout.git.trusted)
        note = notes.RecordingBegan("all", checkout.prefix, sorted(checkout.dirty), checkout.head, trusted, was_cleaned)
        note.digest = digest
        return Opened(checkout, note, cut_off, users)

    def _users_versions_before(self) -> set[Version]:
        try:
            return msgspec.json.decode(self._users_file.read_bytes(), type=set[Version])
        except (OSError, msgspec.DecodeError):
            return set()

    def _left_by_a_crash(self) -> tuple[list[Window], Ignored]:
        try:
            calls = msgspec.convert(json.loads(self._running_file.read_bytes()), list[_RunningCall])
            ignored = msgspec.convert(json.loads(self._ignored_file.read_bytes()), tuple[list[str], list[str]])
        except (OSError, ValueError, msgspec.ValidationError):
            return [], Ignored()
        self._running = calls
        windows = [Window(call.agent, call.paths, SOME_COMMAND if call.is_command else "", "ended") for call in calls]
        return windows, Ignored(*ignored)

    def note_running(self, windows: Sequence[Window]) -> None:
        running = [_RunningCall(window.agent, window.paths, bool(window.command)) for window in windows]
        if running != self._running:
            self._running = running
            with contextlib.suppress(OSError):  # On a full disk the next look says so.
                self._running_file.write_text(json.dumps(running))

    def close(self, *, keeps_running_calls: bool) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        if not (keeps_running_calls and self._running):
            self._running_file.unlink(missing_ok=True)
            self._ignored_file.unlink(missing_ok=True)
            self._users_file.unlink(missing_ok=True)


def _users_files_with_edits(checkout: Checkout, history: History, cut_off: Sequence[Window]) -> list[str]:
    """Leave out those that a file tool was writing, and those that a command may have wiped."""
    written_by_tools = {path for window in cut_off for path in window.paths}
    paths = (history.dirty & history.by_path.keys() & checkout.dirty) - written_by_tools
    return [path for path in paths if checkout.version_of(path)]
