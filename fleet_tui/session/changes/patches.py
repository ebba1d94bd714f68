"""Recorded changes as patches. It reads the session's folder alone."""

from collections.abc import Sequence
from pathlib import Path

import anyio

from fleet_tui.core.commands import ReadDiff
from fleet_tui.core.edits import Edit, History, Version
from fleet_tui.session.changes.store import Pair, Store, is_kept

NOT_RECORDED = "This session has no record of its changes. Only one that fleet-tui ran on this machine has."


def applied(store: Store, start: Version, edits: Sequence[Edit]) -> Version | None:
    """Return one file with these edits alone, or None if they do not fit without the others."""
    version = start
    for edit in edits:
        merged = store.merged(version, edit.before, edit.after)
        if merged is None:
            return None
        version = merged
    return version


def _steps(store: Store, edits: list[Edit], starts: list[Version]) -> list[Pair]:
    """Return one file's edits as a single step from the first start that they fit, or else as a step each."""
    for start in starts:
        end = applied(store, start, edits)
        if end is not None:
            return [(start, end)]
    return [(edit.before, edit.after) for edit in edits]


def patch(store: Store, history: History, numbers: Sequence[int] | None = None) -> bytes:
    """Return a patch that `git apply` takes: of the edits with these numbers, or else of the whole run."""
    with store.borrowed() as scratch:
        if numbers is None:
            steps = {path: [history.whole(path)] for path in history.totals}
        else:
            steps = _steps_by_path(scratch, history, set(numbers))
        # A file can be in one comparison only once, so all first steps come first, then all second steps, and so on.
        comparisons: dict[int, dict[str, Pair]] = {}
        for path, file_steps in steps.items():
            for position, step in enumerate(file_steps):
                comparisons.setdefault(position, {})[history.prefix + path] = step
        return b"".join(scratch.patch(files) for files in comparisons.values())


def _steps_by_path(store: Store, history: History, numbers: set[int]) -> dict[str, list[Pair]]:
    steps = {}
    for path, all_edits in history.by_path.items():
        edits = [edit for edit in all_edits if edit.number in numbers]
        if edits:
            first_version, _ = history.whole(path)
            steps[path] = _steps(store, edits, starts=[first_version, edits[0].before])
    return steps


async def read_diff(session_folder: Path, history: History, command: ReadDiff) -> str:
    return await anyio.to_thread.run_sync(_diff_to_read, Store(session_folder), history, command.path, command.edits)


def _diff_to_read(store: Store, history: History, path: str, numbers: Sequence[int]) -> str:
    """Return one file's hunks: of the edits with these numbers or, if there are none, of the whole run."""
    with store.borrowed() as scratch:
        edits = [history.edits[number] for number in numbers]
        steps = _steps(scratch, edits, starts=[edits[0].before]) if edits else [history.whole(path)]
        if not all(is_kept(before) and is_kept(after) for before, after in steps):
            return "It is too large for its content to have been kept."
        hunks = [scratch.patch({path: step}, to_apply=False) for step in steps]
        return b"".join(hunks).decode(errors="replace")
