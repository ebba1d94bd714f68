"""Works out who made each change that a look at the folder finds."""

import math
import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from fleet_tui.core import notes, shell
from fleet_tui.core.edits import YOU, Edit, History
from fleet_tui.session.changes.checkout import Found
from fleet_tui.session.changes.store import Pair, Store

CLOCK_SLACK = 0.012
"""A file's timestamps come from a clock that lags by up to a tick."""


@dataclass
class Window:
    """The time in which a call may have changed files. A file tool has paths, and a command its text."""

    agent: str
    start: float
    paths: tuple[str, ...] = ()
    command: str = ""
    end: float = math.inf
    in_background: bool = False
    allowed: str = ""
    """Its latest request that the user allowed, which stays listed until the runtime has confirmed the answer."""

    def includes(self, moment: float) -> bool:
        return self.start - CLOCK_SLACK <= moment <= self.end


def _begun(path: str, windows: Sequence[Window]) -> list[Window]:
    """Return the calls that may have reached this file.

    An agent's calls on one file run in order, so none has begun that stands behind one which waits for the user.
    """
    begun = []
    waiting_agents = set()
    for window in windows:
        on_the_file = path in window.paths
        if window.start == math.inf:
            if on_the_file:
                waiting_agents.add(window.agent)
        elif window.command or (on_the_file and (window.allowed or window.agent not in waiting_agents)):
            begun.append(window)
    return begun


def suspects(found: Found, windows: Sequence[Window]) -> list[Window]:
    """Return the calls that may have made the change."""
    calls = _begun(found.path, windows)
    if found.at is not None:
        calls = [call for call in calls if call.includes(found.at)]
    file_name = posixpath.basename(found.path)
    calls = _narrowed(calls, lambda call: bool(call.paths))
    calls = _narrowed(calls, lambda call: bool(call.paths) or shell.purpose(call.command).may_change)
    calls = _narrowed(calls, lambda call: file_name in call.command)
    return _narrowed(calls, lambda call: not call.in_background)


def _narrowed(calls: list[Window], is_likelier: Callable[[Window], bool]) -> list[Window]:
    """Keep the calls that a piece of evidence speaks for, unless it speaks for none."""
    likelier = [call for call in calls if is_likelier(call)]
    return likelier or calls


def _agents_of(calls: Sequence[Window]) -> list[str]:
    return list(dict.fromkeys(call.agent for call in calls))


def attributed(found: Found, windows: Sequence[Window], history: History) -> Edit:
    """Return the change as an edit, which has no number yet."""
    calls = suspects(found, windows)
    edit = Edit(0, found.path, found.before, found.after, _agents_of(calls))
    earlier_edits = history.by_path.get(found.path, [])
    standing_wipes = [earlier for earlier in earlier_edits if earlier.wipe and history.stands(earlier)]
    if standing_wipes:
        last_wipe = standing_wipes[-1]
        if found.after == last_wipe.before or any(shell.git_effect(call.command).restores for call in calls):
            return replace(edit, reverts=[last_wipe.number])
    wiping_calls = [call for call in calls if shell.git_effect(call.command).wipes]
    had_work_to_lose = earlier_edits or found.path in history.dirty
    if wiping_calls and had_work_to_lose:
        return replace(edit, agents=_agents_of(wiping_calls), wipe=True)
    return edit


def as_note(edits: Sequence[Edit], history: History, store: Store) -> notes.FilesChanged:
    """Number the edits, join each to the one that it continues, and count their lines."""
    numbered = _numbered(edits, history)
    steps = [(edit.before, edit.after) for edit in numbered]
    whole_changes = [_whole_change(edit, history) for edit in numbered]
    sizes = store.sizes(steps + whole_changes)  # both in one call, because each call starts git
    for edit, size in zip(numbered, sizes[: len(steps)], strict=True):
        edit.added, edit.removed = size
    totals = {}
    for edit, (first, last), size in zip(numbered, whole_changes, sizes[len(steps) :], strict=True):
        if first != last:
            totals[edit.path] = size
    return notes.FilesChanged(numbered, totals)


def _numbered(edits: Sequence[Edit], history: History) -> list[Edit]:
    numbered = []
    next_number = max(history.edits, default=-1) + 1
    for edit in edits:
        if continued := _edit_continued_by(edit, history):
            numbered.append(replace(edit, number=continued.number, before=continued.before))
        else:
            numbered.append(replace(edit, number=next_number))
            next_number += 1
    return numbered


def _edit_continued_by(edit: Edit, history: History) -> Edit | None:
    """Return the file's last edit, if the same agents made both and each is an ordinary one."""
    if edit.path not in history.by_path:
        return None
    last = history.by_path[edit.path][-1]
    if edit.wipe or edit.reverts or last.wipe or last.reverts or last.number in history.undone:
        return None
    return last if last.agents == edit.agents else None


def _whole_change(edit: Edit, history: History) -> Pair:
    """Return the file as it was before the run's first edit to it, and after this one."""
    if edit.path not in history.by_path:
        return edit.before, edit.after
    first_version, _ = history.whole(edit.path)
    return first_version, edit.after


def by_the_user(found: Sequence[Found], reverted: Mapping[str, list[int]]) -> list[Edit]:
    """Return the changes as edits with which the user took back the edits whose numbers are in `reverted`."""
    return [Edit(0, file.path, file.before, file.after, [YOU], reverts=reverted[file.path]) for file in found]
