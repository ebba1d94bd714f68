"""Tells from a file's contents whether an agent has brought back lines that were wiped or stashed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fleet_tui.core import shell
from fleet_tui.core.edits import BEFORE_THE_RUN, History, Origin, Version, is_kept
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.merging import merged
from fleet_tui.session.changes.store import Pair, Store
from fleet_tui.session.changes.windows import Window


class Restored(NamedTuple):
    wipe: int
    version: Version
    """The file was so when that wipe had been undone. The same command may have gone on to edit it."""


def restored_by(found: Found, calls: Sequence[Window], history: History, checkout: Checkout) -> Restored | None:
    """Tell whether the change undoes the file's last wipe, as `git stash pop` does."""
    wipes = [edit for edit in history.by_path.get(found.path, []) if edit.wipe and history.stands(edit)]
    if found.by_switch or not wipes:
        return None
    wipe = wipes[-1]
    if found.after == wipe.before:
        return Restored(wipe.number, found.after)
    if not any(shell.git_effect(call.command).restores for call in calls):
        return None
    if merged(checkout.private, found.after, wipe.before, wipe.after) == found.after:
        return None  # The work is still missing. The command failed, or it applied another stash.
    version = merged(checkout.private, found.before, wipe.after, wipe.before)
    if version is None:
        return Restored(wipe.number, found.after)
    checkout.adopt(version)
    return Restored(wipe.number, version)


def origin_of(found: Found, calls: Sequence[Window], history: History, checkout: Checkout) -> Origin | None:
    """Return the version of the file from which the user's lines came back. The change is then a copy of that."""
    if not (calls and found.after):
        return None
    absent = list(_wiped(found.path, history))
    if any(shell.git_effect(call.command).restores for call in calls):
        absent += checkout.stashed(found.path)
    if not absent:
        return None
    store = checkout.private
    new_lines = _lines(store, found.after) - _lines(store, found.before)
    for without, version in absent:
        if not new_lines.isdisjoint(_lines(store, version) - _lines(store, without)):
            return Origin(found.path, version)
    return None


def _wiped(path: str, history: History) -> Iterator[Pair]:
    """Yield the file as it was before the user's work, and as it was when that was wiped. The latest comes first."""
    for wipe in reversed(history.by_path.get(path, [])):
        for number in wipe.wiped if history.stands(wipe) else ():
            if number == BEFORE_THE_RUN:
                yield history.committed.get(path, ""), wipe.before
            elif not history.edits[number].agents:
                yield history.edits[number].before, wipe.before


def _lines(store: Store, version: Version) -> set[bytes]:
    if not (version and is_kept(version)):
        return set()
    return {line.strip() for line in store.get([version])[0].splitlines()} - {b""}
