"""Works out what files would be with only some of their edits. Patches and branches both rest on this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fleet_tui.core.edits import Edit, Version
from fleet_tui.session.changes.merging import Blobs, merged


class Separated(NamedTuple):
    edits: dict[str, list[Edit]]
    """It has each file's chosen edits, with versions that hold nothing of the other edits."""
    stuck: set[str]
    """These files cannot be had without what stays out."""


def applied(blobs: Blobs, start: Version, edits: Iterable[Edit]) -> Version | None:
    """Return one file with these edits alone, or None if they do not fit without the others."""
    version = start
    for edit in edits:
        result = merged(blobs, version, edit.before, edit.after)
        if result is None:
            return None
        version = result
    return version


def separated(
    blobs: Blobs, edits: Sequence[Edit], is_chosen: Callable[[Edit], bool], starts: Mapping[str, Version]
) -> Separated:
    """Replay the chosen edits in order. `starts` has each file that they name, without what stays out."""
    current = dict(starts)
    last_content = dict(starts)
    kept: dict[str, list[Edit]] = {}
    stuck = set()
    for edit in filter(is_chosen, edits):
        result: Version | None
        if edit.origin:  # What stays out of a file also stays out of its copies.
            source = last_content[edit.origin.path]
            result = merged(blobs, source, edit.origin.version, edit.after) if source else None
        elif edit.after:
            result = merged(blobs, current[edit.path], edit.before, edit.after)
        else:
            result = ""
        if result is None:
            stuck.add(edit.path)
            continue
        kept.setdefault(edit.path, []).append(replace(edit, before=current[edit.path], after=result))
        current[edit.path] = result
        if result:
            last_content[edit.path] = result
    for edit in edits:  # A file stays where it was, if it cannot go where it was moved.
        if edit.origin and edit.path in stuck and starts.get(edit.origin.path) and not current[edit.origin.path]:
            stuck.add(edit.origin.path)
    return Separated({path: own for path, own in kept.items() if path not in stuck}, stuck)
