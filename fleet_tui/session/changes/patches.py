"""Recorded changes as patches. It reads the session's folder alone."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import anyio

from fleet_tui.core.commands import ReadDiff
from fleet_tui.core.edits import Edit, History, Version
from fleet_tui.session.changes.store import Pair, Store, is_kept

NOT_RECORDED = "This session has no record of its changes. Only one that fleet-tui ran on this machine has."


def applied(store: Store, start: Version, edits: Sequence[Edit]) -> Version | None:
    """One file with these edits alone, or None where they do not fit without the others."""
    version: Version | None = start
    for edit in edits:
        version = None if version is None else store.merged(version, edit.before, edit.after)
    return version


def _steps(store: Store, history: History, edits: list[Edit], *, as_it_began: bool) -> list[Pair]:
    """As one step from how the file began, or else from where these edits began, or else each on its own."""
    for start in [history.whole(edits[0].path)[0]] * as_it_began + [edits[0].before]:
        if (end := applied(store, start, edits)) is not None:
            return [(start, end)]
    return [(edit.before, edit.after) for edit in edits]


def patch(store: Store, history: History, numbers: Sequence[int] | None = None) -> bytes:
    """Fit for `git apply`: of these edits, or of the whole run."""
    with store.borrowed() as scratch:
        if numbers is None:
            files = {path: [history.whole(path)] for path in history.totals}
        else:
            wanted = set(numbers)
            edits = {path: [edit for edit in every if edit.number in wanted] for path, every in history.by_path.items()}
            files = {path: _steps(scratch, history, own, as_it_began=True) for path, own in edits.items() if own}
        rounds = (zip(files, steps, strict=True) for steps in zip_longest(*files.values()))
        return b"".join(scratch.patch({history.prefix + path: pair for path, pair in one if pair}) for one in rounds)


async def read_diff(session_folder: Path, history: History, command: ReadDiff) -> str:
    return await anyio.to_thread.run_sync(_diff_to_read, Store(session_folder), history, command.path, command.edits)


def _diff_to_read(store: Store, history: History, path: str, numbers: Sequence[int]) -> str:
    """One file's hunks: of these edits or, with none, of the whole run."""
    with store.borrowed() as scratch:
        edits = [history.edits[number] for number in numbers]
        steps = _steps(scratch, history, edits, as_it_began=False) if edits else [history.whole(path)]
        if not all(is_kept(version) for pair in steps for version in pair):
            return "It is too large for its content to have been kept."
        return b"".join(scratch.patch({path: pair}, to_apply=False) for pair in steps).decode(errors="replace")
