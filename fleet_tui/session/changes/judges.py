"""Reads the recorded changes to tests and to the scripts of checks."""

from collections.abc import Sequence

from fleet_tui.core import weakening
from fleet_tui.core.edits import Edit, History, Version, grouped_by_path, is_kept
from fleet_tui.core.text import listing, one_line
from fleet_tui.session.changes.store import Store


def _lines(store: Store, versions: Sequence[Version]) -> dict[Version, list[str]]:
    stored = list({version for version in versions if version and is_kept(version)})
    contents = store.get(stored) if stored else []
    lines = {
        version: data.decode(errors="replace").splitlines() for version, data in zip(stored, contents, strict=True)
    }
    return {version: lines.get(version, []) for version in versions}


def weakened_lines(store: Store, history: History, own: list[Edit], command: str, failed_at: int) -> list[str]:
    """Judge those of a todo's own edits that came after the edit with the number `failed_at`.

    What somebody has put right since then no longer counts.
    """
    later = {}
    for path, edits in grouped_by_path([edit for edit in own if edit.number > failed_at]).items():
        if edits[0].before != edits[-1].after:
            later[path] = edits
    originals = {path: edits[0].before for path, edits in grouped_by_path(own).items()}
    as_left = []
    as_it_is = []
    for path, edits in later.items():
        if weakening.may_judge(path, command):
            versions = (originals[path], edits[0].before, edits[-1].after, history.whole(path)[1])
            lines = _lines(store, versions)
            original, failing, left, now = (lines[version] for version in versions)
            as_left.append(weakening.Rewrite(path, original, failing, left))
            as_it_is.append(weakening.Rewrite(path, original, failing, now))
    standing = set(weakening.weakened_lines(command, as_it_is, set(later)))
    return [line for line in weakening.weakened_lines(command, as_left, set(later)) if line in standing]


def remarks_on_tests(store: Store, edits: list[Edit]) -> list[str]:
    """Name the skips that these edits add, and the tests that they delete. A test that has moved is not deleted."""
    by_path = grouped_by_path([edit for edit in edits if weakening.is_a_test(edit.path)])
    pairs = {path: (own[0].before, own[-1].after) for path, own in by_path.items() if is_kept(own[-1].after)}
    lines = _lines(store, [version for pair in pairs.values() for version in pair])
    remaining = {name for _, after in pairs.values() for name in weakening.test_names(lines[after])}
    remarks = []
    for path, (before, after) in sorted(pairs.items()):
        if skips := weakening.added_skips(lines[before], lines[after]):
            remarks.append(f"A skip was added in {path}: {listing(skips, 3)}")
        if gone := [name for name in weakening.test_names(lines[before]) if name not in remaining]:
            subject = "A test was" if len(gone) == 1 else "Tests were"
            remarks.append(f"{subject} deleted from {path}: {one_line(listing(gone, 6), 300)}")
    return remarks
