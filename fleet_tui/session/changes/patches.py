"""Recorded changes as patches. It reads the session's folder alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import anyio

from fleet_tui.core.commands import ReadDiff
from fleet_tui.core.edits import SWITCH, Edit, History, Version, from_top, grouped_by_path, is_kept
from fleet_tui.core.errors import BadInput
from fleet_tui.session.changes.separating import Separated, applied, separated
from fleet_tui.session.changes.store import Pair, Store

NOT_RECORDED = "This session has no record of its changes. Only one that fleet-tui ran on this machine has."


class Patch(NamedTuple):
    text: bytes
    left_out: list[str]
    """The agents' changes to these files cannot be separated from the user's own."""


def _refuse_if_cleaned(store: Store, history: History) -> None:
    if history.edits and not store.objects.exists():
        raise BadInput("The contents of this session's changes are gone. `fleet-tui clean` removes them.")


def _steps(store: Store, edits: list[Edit], starts: list[Version]) -> list[Pair]:
    """Return one file's edits as a single step from the first start that they fit, or else as a step each."""
    for start in starts:
        end = applied(store, start, edits)
        if end is not None:
            return [(start, end)]
    return [(edit.before, edit.after) for edit in edits]


def _in_rounds(steps: dict[str, list[Pair]]) -> list[dict[str, Pair]]:
    """A file can be in one comparison only once, so all first steps come first, then all second steps, and so on."""
    rounds: dict[int, dict[str, Pair]] = {}
    for path, of_the_file in steps.items():
        for position, step in enumerate(of_the_file):
            rounds.setdefault(position, {})[path] = step
    return list(rounds.values())


def patch(store: Store, history: History, numbers: Sequence[int] | None = None) -> Patch:
    """Return a patch that `git apply` takes: of the edits with these numbers, or else of all that agents made."""
    _refuse_if_cleaned(store, history)
    wanted = set(history.edits if numbers is None else numbers)
    with store.borrowed() as scratch:
        agents_work = _without_the_users_lines(scratch, history)
        steps = {}
        for path, all_edits in agents_work.edits.items():
            if edits := [edit for edit in all_edits if edit.number in wanted]:
                starts = [all_edits[0].before, edits[0].before]
                steps[from_top(history.prefix, path)] = _steps(scratch, edits, starts)
        text = b"".join(scratch.patch(files) for files in _in_rounds(steps))
    paths = {history.edits[number].path for number in wanted}
    return Patch(text, sorted(agents_work.stuck & paths))


def _without_the_users_lines(store: Store, history: History) -> Separated:
    starts = {edit.origin.path: edit.origin.version for edit in history.edits.values() if edit.origin}
    starts |= {path: edits[0].before for path, edits in history.by_path.items()}
    starts |= history.committed
    return separated(store, history.standing, lambda edit: edit.agents not in ([], [SWITCH]), starts)


def to_read(store: Store, history: History, numbers: Sequence[int]) -> str | None:
    """Return these edits as a diff for a model, or None if a file's content was not kept."""
    by_path = grouped_by_path(history.edits[number] for number in sorted(numbers))
    if not all(is_kept(edit.before) and is_kept(edit.after) for edits in by_path.values() for edit in edits):
        return None
    with store.borrowed() as scratch:
        steps = {path: _steps(scratch, edits, starts=[edits[0].before]) for path, edits in by_path.items()}
        return b"".join(scratch.patch(files, to_apply=False) for files in _in_rounds(steps)).decode(errors="replace")


def hunks(store: Store, path: str, steps: Sequence[Pair]) -> str:
    """Return the changed lines of one file, without git's header."""
    diffs = [store.patch({path: step}, to_apply=False).decode(errors="replace") for step in steps]
    return "".join("@@" + diff.partition("\n@@")[2] for diff in diffs if "\n@@" in diff)


async def read_diff(session_folder: Path, history: History, command: ReadDiff) -> str:
    return await anyio.to_thread.run_sync(_diff_to_read, Store(session_folder), history, command)


def _diff_to_read(store: Store, history: History, command: ReadDiff) -> str:
    """Return one file's hunks."""
    path = command.path
    _refuse_if_cleaned(store, history)
    with store.borrowed() as scratch:
        edits = [history.edits[number] for number in command.edits]
        if command.since_comments:
            steps = [history.since_the_comments(path)]
        elif edits:
            steps = _steps(scratch, edits, starts=[edits[0].before])
        else:
            steps = [history.whole(path)]
        if not all(is_kept(before) and is_kept(after) for before, after in steps):
            return "Its content was not kept: it is too large, or the record was full."
        diffs = [scratch.patch({path: step}, to_apply=False) for step in steps]
        return b"".join(diffs).decode(errors="replace")
