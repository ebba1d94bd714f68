"""Carries a change from one version of a file over to another."""

import tempfile
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple, Protocol

from fleet_tui.core.edits import EXECUTABLE, REGULAR, Version, blob_of, mode_of
from fleet_tui.session.changes.git import git

MOST_LINES = 20_000
"""Changes that git finds too close together are looked at again only in a stretch of at most this many lines."""


class Blobs(Protocol):
    def get(self, versions: Sequence[Version]) -> list[bytes]: ...

    def put(self, contents: Sequence[bytes]) -> list[str]: ...


def merged(blobs: Blobs, current: Version, base: Version, other: Version) -> Version | None:
    """Return `current` with the change from `base` to `other`, or None where they conflict."""
    if base == other:
        return current
    if current in (base, other):
        return other
    if any(mode_of(version) not in (REGULAR, EXECUTABLE) for version in (current, base, other)):
        return None
    blob = _merged_blob(blobs, current, base, other)
    if blob is None:
        return None
    mode = mode_of(other) if mode_of(current) == mode_of(base) else mode_of(current)
    return f"{mode}:{blob}"


def _merged_blob(blobs: Blobs, current: Version, base: Version, other: Version) -> str | None:
    if blob_of(base) == blob_of(other):
        return blob_of(current)
    if blob_of(current) in (blob_of(base), blob_of(other)):
        return blob_of(other)
    contents = blobs.get([current, base, other])
    content = _merged_by_git(contents)
    if content is None and not any(b"\0" in one for one in contents):
        content = _merged_side_by_side(*(one.splitlines(keepends=True) for one in contents))
    return None if content is None else blobs.put([content])[0]


def _merged_by_git(contents: list[bytes]) -> bytes | None:
    file_names = ("current", "base", "other")
    with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch:
        for name, content in zip(file_names, contents, strict=True):
            Path(scratch, name).write_bytes(content)
        result = git(scratch, "merge-file", "-p", *file_names, ok=range(256))
    return None if result.returncode else result.stdout


class _Hunk(NamedTuple):
    """The base's lines from `start` to `end` become `lines`."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    @property
    def only_adds(self) -> bool:
        return self.start == self.end


def _hunks(base: list[bytes], changed: list[bytes]) -> set[_Hunk] | None:
    same = 0
    while same < min(len(base), len(changed)) and base[same] == changed[same]:
        same += 1
    if max(len(base), len(changed)) - same > MOST_LINES:
        return None
    hunks = set()
    for verb, start, end, first, last in SequenceMatcher(None, base[same:], changed[same:]).get_opcodes():
        if verb != "equal":
            hunks.add(_Hunk(same + start, same + end, tuple(changed[same + first : same + last])))
    return hunks


def _merged_side_by_side(current: list[bytes], base: list[bytes], other: list[bytes]) -> bytes | None:
    """Git refuses changes that touch. They fit all the same where one only adds lines beside the other's."""
    ours = _hunks(base, current)
    theirs = _hunks(base, other)
    if ours is None or theirs is None:
        return None
    lines: list[bytes] = []
    previous = None
    position = 0
    for hunk in sorted(ours | theirs):
        if previous and not _may_follow(previous, hunk):
            return None
        lines += [*base[position : hunk.start], *hunk.lines]
        previous = hunk
        position = hunk.end
    lines += base[position:]
    if not all(line.endswith((b"\n", b"\r")) for line in lines[:-1]):
        return None
    return b"".join(lines)


def _may_follow(first: _Hunk, second: _Hunk) -> bool:
    if first.end != second.start:
        return first.end < second.start
    if first.only_adds and second.only_adds:  # Nothing says which comes first.
        return False
    return first.only_adds or second.only_adds or not (first.lines and second.lines)
