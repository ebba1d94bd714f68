"""Turns what a look at the folder has found into the notes that record it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fleet_tui.core import notes
from fleet_tui.core.authorship import owners
from fleet_tui.core.edits import SWITCH, YOU, Edit, History, Version, grouped_by_path
from fleet_tui.core.state import Run
from fleet_tui.session.changes import losses, returns
from fleet_tui.session.changes.checkout import Checkout, Look, Survey
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.separating import applied
from fleet_tui.session.changes.store import Pair, Store
from fleet_tui.session.changes.windows import Window, agents_of, movers_of_head, suspects


class Recorder:
    def __init__(self, run: Run, checkout: Checkout, store: Store) -> None:
        self._run = run
        self._history = run.history
        self._checkout = checkout
        self._store = store

    def look(self, where: Survey | list[str], windows: Sequence[Window], *, checking: bool) -> list[notes.Note]:
        """Return the notes for all that has changed among these paths, or in the whole of a survey."""
        after_commands = any(window.has_begun and window.command for window in windows)
        look = self._checkout.look(where, self._history.holds_users_lines, after_commands=after_commands)
        made: list[notes.Note] = []
        if look.move:
            made.append(notes.HeadMoved(agents_of(movers_of_head(windows)), look.move.what, look.move.commit))
        if changes := self._changes(look, windows, checking=checking):
            made.append(changes)
        if isinstance(where, Survey):
            made += self._unrecorded(windows)
        return made

    def _changes(self, look: Look, windows: Sequence[Window], *, checking: bool) -> notes.FilesChanged | None:
        history = self._history
        origins = {found.origin.path for found in look.found if found.origin}
        users = [path for path in {*origins, *(found.path for found in look.found)} if self._is_users(path)]
        committed = self._checkout.committed(path for path in users if path not in history.committed)
        moved = origins | {edit.origin.path for edit in history.edits.values() if edit.origin}
        edits = []
        for whole in look.found:
            found = whole
            if restored := returns.restored_by(whole, suspects(whole.path, windows), history, self._checkout):
                edit = self._attributed(whole._replace(after=restored.version), windows, checking=checking)
                edits.append(replace(edit, reverts=[restored.wipe], origin=None))
                if restored.version == whole.after:
                    continue
                found = whole._replace(before=restored.version, origin=None)
            edit = self._attributed(found, windows, checking=checking)
            if not (found.by_switch or (found.path in moved and not found.after)):
                before_the_run = committed.get(found.path, history.committed.get(found.path))
                calls = suspects(found.path, windows)
                edit.wiped = losses.wiped_by(found, calls, before_the_run, self._run, self._checkout.private)
                edit.wipe = bool(edit.wiped)
            if not found.is_ignored or edit.wipe or found.path in moved or found.path in history.by_path:
                edits.append(edit)
        unrecorded = look.by_users_git - history.dirty - history.by_path.keys() - {edit.path for edit in edits}
        if not (edits or look.exposed or unrecorded):
            return None
        named = origins | {edit.path for edit in edits}
        note = self.as_note(edits)
        note.committed = {path: version for path, version in committed.items() if path in named}
        returned = {edit.path for edit in edits if edit.origin and edit.origin.path == edit.path}
        note.dirty = sorted({*look.exposed, *unrecorded, *returned, *note.committed} - history.dirty)
        return note

    def _is_users(self, path: str) -> bool:
        if path in self._history.by_path:
            return False  # That was settled at its first edit.
        return path in self._history.dirty or path in self._checkout.dirty or path in self._checkout.ignored.files

    def _attributed(self, found: Found, windows: Sequence[Window], *, checking: bool) -> Edit:
        """Return the change as an edit, which has no number yet."""
        edit = Edit(0, found.path, found.before, found.after, [], origin=found.origin, permissions=found.permissions)
        if found.by_switch:
            return replace(edit, agents=[SWITCH])
        calls = suspects(found.path, windows)
        edit.agents = agents_of(calls)
        edit.inferred = any(found.path not in call.paths for call in calls) if calls else checking
        edit.origin = edit.origin or returns.origin_of(found, calls, self._history, self._checkout)
        return edit

    def _unrecorded(self, windows: Sequence[Window]) -> list[notes.Note]:
        known = self._history.unrecorded
        now = self._checkout.unrecordable
        made: list[notes.Note] = [notes.NotRecorded(path, [], "") for path in known if path and path not in now]
        for path, why in now.items():
            if path not in known:
                made.append(notes.NotRecorded(path, agents_of(suspects(path.rstrip("/"), windows)), why))
        return made

    def as_note(self, edits: Sequence[Edit]) -> notes.FilesChanged:
        """Number the edits, join each to the one that it continues, and count their lines."""
        history = self._history
        versions = [version for edit in edits for version in (edit.before, edit.after)]
        self._checkout.keep([*versions, *(edit.origin.version for edit in edits if edit.origin)])
        numbered = _numbered(edits, history)
        steps = [(edit.before, edit.after) for edit in numbered]
        wholes = _whole_changes(numbered, history)
        nets = self._nets(numbered)
        pairs = list(dict.fromkeys([*steps, *wholes.values(), *nets.values()]))
        sizes = dict(zip(pairs, self._checkout.private.sizes(pairs), strict=True))

        def size_of(pair: Pair) -> tuple[int, int] | None:
            return None if pair[0] == pair[1] else sizes[pair]

        for edit, step in zip(numbered, steps, strict=True):
            edit.added, edit.removed = sizes[step]
        totals = {path: size for path, whole in wholes.items() if (size := size_of(whole))}
        return notes.FilesChanged(numbered, totals, nets=[notes.Net(one, size_of(nets[one])) for one in nets])

    def _nets(self, numbered: list[Edit]) -> dict[tuple[int, ...], Pair]:
        """Return, for each owner who has now changed a file more than once, what those edits come to together."""
        history = self._history
        nets = {}
        for edit in numbered:
            earlier = [one for one in history.by_path.get(edit.path, ()) if history.stands(one)]
            if not earlier or not history.stands(edit):
                continue
            for owner in owners(self._run, edit.agents):
                own = [one for one in earlier if one.number != edit.number and owner in owners(self._run, one.agents)]
                own.append(edit)
                result: Version | None = applied(self._checkout.private, own[0].before, own)
                if len(own) > 1 and result is not None:
                    nets[tuple(one.number for one in own)] = (own[0].before, result)
        return nets


def _numbered(edits: Sequence[Edit], history: History) -> list[Edit]:
    numbered = []
    next_number = max(history.edits, default=-1) + 1
    may_continue = not any(edit.origin for edit in edits)
    first_by_path = {edit.path: edit for edit in reversed(edits)}
    for edit in edits:
        if may_continue and edit is first_by_path[edit.path] and (last := _edit_continued_by(edit, history)):
            numbered.append(replace(last, after=edit.after, inferred=last.inferred or edit.inferred))
        else:
            numbered.append(replace(edit, number=next_number))
            next_number += 1
    return numbered


def _edit_continued_by(edit: Edit, history: History) -> Edit | None:
    """Return the file's last edit, if the same agents made both and each is an ordinary one."""
    if edit.path not in history.by_path:
        return None
    last = history.by_path[edit.path][-1]
    if edit.wipe or edit.reverts or last.wipe or last.reverts:
        return None
    if last.number in history.undone or last.number <= history.sealed:
        return None
    is_by_the_same = last.agents == edit.agents and (bool(edit.agents) or last.inferred == edit.inferred)
    return last if is_by_the_same else None


def _whole_changes(edits: Sequence[Edit], history: History) -> dict[str, Pair]:
    """Return each of their files as it was before the run's first edit to it, and after these."""
    wholes = {}
    for path, own in grouped_by_path(edits).items():
        first = history.by_path.get(path, own)[0]
        wholes[path] = (first.before, own[-1].after)
    return wholes


def by_the_user(found: Sequence[Found], reverted: Mapping[str, list[int]]) -> list[Edit]:
    """Return the changes as edits with which the user took back the edits whose numbers are in `reverted`."""
    return [
        Edit(0, file.path, file.before, file.after, [YOU], reverts=reverted[file.path], permissions=file.permissions)
        for file in found
    ]
