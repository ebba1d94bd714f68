"""Takes recorded edits out of the working folder: all of them, or none."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fleet_tui.core.edits import Edit, Version
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import listing
from fleet_tui.core.tools import is_own_file
from fleet_tui.session.changes.checkout import Checkout, Found
from fleet_tui.session.changes.store import EXECUTABLE, LINK, Store, is_kept, mode_of


class Conflict(Failure):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"Nothing was changed: later changes are in the way in {listing(paths, 8)}.")
        self.paths = paths


def revert(edits: Sequence[Edit], checkout: Checkout, store: Store) -> list[Found]:
    """Take the edits back, and return what that changed. The folder must have been looked at just before."""
    current = {edit.path: checkout.version_of(edit.path) for edit in edits}
    if large := [edit.path for edit in edits if not (is_kept(edit.before) and is_kept(edit.after))]:
        raise Failure(f"Nothing was changed: {listing(large)} is too large for its content to have been kept.")
    wanted = _without(edits, current, checkout.root, store)
    _write_all_or_none(current, wanted, checkout, store)
    checkout.changes(wanted)
    return [Found(path, current[path], checkout.version_of(path), None) for path in wanted]


def _without(edits: Sequence[Edit], current: dict[str, Version], root: Path, store: Store) -> dict[str, Version]:
    """Return the files as they would be without the edits, or raise a Conflict."""
    wanted = dict(current)
    conflicts = []
    for edit in sorted(edits, key=lambda edit: edit.number, reverse=True):
        merged = store.merged(wanted[edit.path], edit.after, edit.before)
        if merged is None or not is_own_file(edit.path, str(root)):
            conflicts.append(edit.path)
        wanted[edit.path] = merged or ""
    if conflicts:
        raise Conflict(list(dict.fromkeys(conflicts)))
    return wanted


def _write_all_or_none(
    current: dict[str, Version], wanted: dict[str, Version], checkout: Checkout, store: Store
) -> None:
    versions = list({*current.values(), *wanted.values()} - {""})
    contents = dict(zip(versions, store.get(versions), strict=True))
    removed = [path for path, version in wanted.items() if not version]
    present = [path for path, version in wanted.items() if version]
    written: list[str] = []
    try:
        for path in removed + present:  # a file may have to give way to a folder
            if checkout.is_behind_a_link(path):
                raise OSError(0, "it lies behind a link", path)
            _write(checkout.root, path, wanted[path], contents)
            written.append(path)
    except OSError as error:
        for path in reversed(written):
            _write(checkout.root, path, current[path], contents)
        raise Failure(f"Nothing was changed: {error.filename2 or error.filename}: {error.strerror}.") from error


def _write(root: Path, path: str, version: Version, contents: dict[Version, bytes]) -> None:
    if not version:
        _remove(root, path)
        return
    file = root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".fleet-tui-") as scratch:
        draft = Path(scratch, "new")
        if mode_of(version) == LINK:
            draft.symlink_to(os.fsdecode(contents[version]))
        else:
            draft.write_bytes(contents[version])
            replaces_a_file = file.is_file() and not file.is_symlink()
            draft.chmod(_permissions(file if replaces_a_file else draft, version))
        draft.replace(file)


def _remove(root: Path, path: str) -> None:
    """Remove the file, and the folders that this leaves empty."""
    (root / path).unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # it stops at the first folder that is not empty
        for folder in Path(path).parents[:-1]:
            (root / folder).rmdir()


def _permissions(model: Path, version: Version) -> int:
    """Return the model's rights to read and write. If the version is executable, whoever may read it may run it."""
    permissions = model.stat().st_mode & 0o666
    if mode_of(version) == EXECUTABLE:
        permissions |= (permissions & 0o444) >> 2
    return permissions
