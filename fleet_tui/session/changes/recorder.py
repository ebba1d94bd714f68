"""Telling who made each change that a look at the folder finds."""

import math
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fleet_tui.core import notes, shell
from fleet_tui.core.edits import YOU, Edit, History
from fleet_tui.session.changes.checkout import Found
from fleet_tui.session.changes.store import Store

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
    """The calls that may have made it, narrowed down by each piece of evidence that leaves one."""
    left = [
        one for one in _begun(found.path, windows) if found.at is None or one.start - CLOCK_SLACK <= found.at <= one.end
    ]
    name = posixpath.basename(found.path)
    evidence = (
        lambda one: bool(one.paths),
        lambda one: one.paths or shell.purpose(one.command).may_change,
        lambda one: name in one.command,
        lambda one: not one.in_background,
    )
    for speaks_for in evidence:
        left = list(filter(speaks_for, left)) or left
    return left


def attributed(found: Found, windows: Sequence[Window], history: History) -> Edit:
    calls, earlier = suspects(found, windows), history.by_path.get(found.path, [])
    edit = Edit(0, found.path, found.before, found.after, list(dict.fromkeys(one.agent for one in calls)))
    gits = [(one.agent, shell.git_effect(one.command)) for one in calls]
    wiped = [one for one in earlier if one.wipe and history.stands(one)][-1:]
    if wiped and (found.after == wiped[0].before or any(effect.restores for _, effect in gits)):
        return replace(edit, reverts=[wiped[0].number])
    if (wipers := [agent for agent, effect in gits if effect.wipes]) and (earlier or found.path in history.dirty):
        return replace(edit, agents=list(dict.fromkeys(wipers)), wipe=True)
    return edit


def as_note(edits: Sequence[Edit], history: History, store: Store) -> notes.FilesChanged:
    """Number them, join each to the one that it continues, and count their lines."""
    numbered, number = [], max(history.edits, default=-1) + 1
    for edit in edits:
        last = history.by_path[edit.path][-1] if edit.path in history.by_path else None
        plain = last and not (edit.wipe or edit.reverts or last.wipe or last.reverts or last.number in history.undone)
        if last and plain and last.agents == edit.agents:
            numbered.append(replace(edit, number=last.number, before=last.before))
        else:
            numbered.append(replace(edit, number=number))
            number += 1
    whole = [(history.whole(e.path)[0] if e.path in history.by_path else e.before, e.after) for e in numbered]
    sizes = store.sizes([*((edit.before, edit.after) for edit in numbered), *whole])
    for edit, size in zip(numbered, sizes, strict=False):
        edit.added, edit.removed = size
    totals = zip(numbered, whole, sizes[len(numbered) :], strict=True)
    return notes.FilesChanged(numbered, {edit.path: size for edit, (first, last), size in totals if first != last})


def by_the_user(found: Sequence[Found], reverted: Mapping[str, list[int]]) -> list[Edit]:
    return [Edit(0, one.path, one.before, one.after, [YOU], reverts=reverted[one.path]) for one in found]
