"""Tells from a file's contents whether a change has destroyed somebody else's uncommitted work."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from fleet_tui.core import shell
from fleet_tui.core.agents import PARENT
from fleet_tui.core.authorship import owners
from fleet_tui.core.edits import BEFORE_THE_RUN, SWITCH, Edit, Version, is_kept
from fleet_tui.core.state import Run
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.ignored import looks_generated
from fleet_tui.session.changes.merging import merged
from fleet_tui.session.changes.store import Store
from fleet_tui.session.changes.windows import Window, agents_of


def wiped_by(found: Found, calls: Sequence[Window], committed: Version | None, run: Run, store: Store) -> list[int]:
    """Return the edits that this change has wiped. `committed` is given if the user had changed the file before."""
    if not calls or looks_generated(found.path):
        return []
    earlier = _work_in(found, committed, run)
    wipers = set(owners(run, agents_of(calls)))
    at_stake = [
        edit
        for edit in earlier
        if _is_somebodys(edit)
        and wipers.isdisjoint(owners(run, edit.agents))
        and not _is_meant(found, calls, edit, run)
    ]
    if not at_stake:
        return []
    returned_to = [edit.number for edit in earlier if edit.before == found.after]
    if returned_to:
        return [edit.number for edit in at_stake if edit.number >= returned_to[-1]]
    is_named = any(call.names(found.path) for call in calls)
    undone = [edit for edit in at_stake if _is_undone(edit, found.after, store, is_named=is_named)]
    return [edit.number for edit in undone if not _is_undone(edit, found.before, store, is_named=is_named)]


def _work_in(found: Found, committed: Version | None, run: Run) -> list[Edit]:
    """Return the file's edits that are still in it, and before them what the user had not committed. A tick is none."""
    history = run.history
    recorded = history.by_path.get(found.path, [])
    standing = [edit for edit in recorded if history.stands(edit)]
    at_the_start = recorded[0].before if recorded else found.before
    if committed is not None and committed != at_the_start:
        standing.insert(0, Edit(BEFORE_THE_RUN, found.path, committed, at_the_start, []))
    gone = {number for edit in standing for number in edit.wiped}
    return [edit for edit in standing if edit.number not in gone and edit.number not in history.ticks]


def _is_somebodys(edit: Edit) -> bool:
    """What changed during a check, with no agent at work, is most likely that check's litter."""
    if edit.wipe or SWITCH in edit.agents:
        return False
    return bool(edit.agents) or not edit.inferred


def _is_meant(found: Found, calls: Sequence[Window], edit: Edit, run: Run) -> bool:
    """An agent may remove the work of a todo that was done before it began, if it names what it removes."""
    if not edit.agents:
        return False
    began = min(run.at if call.agent == PARENT else run.agent(call.agent).started for call in calls)
    todos = [owner for owner in owners(run, edit.agents) if owner in run.plan.todos]
    if not all(run.plan.status(todo) == "done" and run.status_at.get(todo, 0) <= began for todo in todos):
        return False
    folders = PurePosixPath(found.path).parts[:-1]
    for call in calls:
        is_named = call.names(found.path) or any(folder in call.command for folder in folders)
        resets = shell.git_effect(call.command).wipes or ("git " in call.command and bool(found.after))
        if is_named and not resets:
            return True
    return False


def _is_undone(edit: Edit, now: Version, store: Store, *, is_named: bool) -> bool:
    """Tell whether nothing is left of the edit, although the file has not simply gone back to an earlier version."""
    if not edit.after:
        return False
    if not now:
        return True
    if not all(map(is_kept, (edit.before, edit.after, now))):
        return False
    after, current = store.get([edit.after, now])
    before = store.get([edit.before])[0] if edit.before else b""
    added = set(after.splitlines()) - set(before.splitlines()) - {b""}
    if not added or not added.isdisjoint(current.splitlines()):
        return False
    if not edit.before:  # Tools write their reports anew all the time, so this counts only if a call aimed at the file.
        return is_named
    return merged(store, now, edit.after, edit.before) == now
