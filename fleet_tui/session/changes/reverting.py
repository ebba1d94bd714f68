"""Takes recorded edits out of the working folder: all of them, or none."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fleet_tui.core.edits import EXECUTABLE, LINK, Edit, Version, from_top, is_kept, mode_of
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import listing
from fleet_tui.core.tools import is_own_file
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.merging import merged
from fleet_tui.session.changes.store import Store


class Conflict(Failure):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"Later changes are in the way in {listing(paths, 8)}.")
        self.paths = paths


class _File(NamedTuple):
    version: Version
    permissions: int = 0
    """It is 0 where they are not known."""


def revert(edits: Sequence[Edit], checkout: Checkout) -> list[Found]:
    """Take the edits back, and return what that changed. The folder must have been looked at just before."""
    wanted = without(edits, checkout)
    current = {path: _File(checkout.version_of(path), checkout.permissions_of(path)) for path in wanted}
    permissions = {edit.path: edit.permissions for edit in sorted(edits, key=lambda edit: -edit.number)}
    files = {path: _File(version, permissions[path]) for path, version in wanted.items()}
    _write_all_or_none(current, files, checkout, checkout.private)
    checkout.look(list(wanted))
    return [Found(path, file.version, checkout.version_of(path), file.permissions) for path, file in current.items()]


def without(edits: Sequence[Edit], checkout: Checkout) -> dict[str, Version]:
    """Return the files as they would be without the edits, or raise a Failure that says why that cannot be."""
    if large := [edit.path for edit in edits if not (is_kept(edit.before) and is_kept(edit.after))]:
        raise Failure(f"{listing(large)} is too large for its content to have been kept.")
    wanted = {edit.path: checkout.version_of(edit.path) for edit in edits}
    conflicts = []
    for edit in sorted(edits, key=lambda edit: edit.number, reverse=True):
        result = merged(checkout.private, wanted[edit.path], edit.after, edit.before)
        if result is None or not is_own_file(from_top(checkout.prefix, edit.path), str(checkout.top)):
            conflicts.append(edit.path)
        wanted[edit.path] = result or ""
    if conflicts:
        raise Conflict(list(dict.fromkeys(conflicts)))
    if only_copies := [edit.path for edit in edits if _holds_the_only_copy(edit, wanted, checkout)]:
        raise Failure(f"{listing(only_copies)} now holds the only copy of a file that was moved or deleted since.")
    return wanted


def _holds_the_only_copy(edit: Edit, wanted: dict[str, Version], checkout: Checkout) -> bool:
    """Tell whether this would remove a copy of a file of the user's, and leave the original missing."""
    if edit.origin is None or wanted[edit.path]:
        return False
    source = edit.origin.path
    is_users = source in checkout.dirty or source in checkout.ignored
    return is_users and not wanted.get(source, checkout.version_of(source))


def _write_all_or_none(current: dict[str, _File], wanted: dict[str, _File], checkout: Checkout, store: Store) -> None:
    versions = list({file.version for file in (*current.values(), *wanted.values())} - {""})
    contents = dict(zip(versions, store.get(versions), strict=True))
    removed = [path for path, file in wanted.items() if not file.version]
    present = [path for path, file in wanted.items() if file.version]
    written: list[str] = []
    try:
        for path in removed + present:  # a file may have to give way to a folder
            if checkout.is_behind_a_link(path):
                raise OSError(0, "it lies behind a link", path)
            if wanted[path].version != current[path].version:
                _write(checkout.folder, path, wanted[path], contents)
                written.append(path)
    except OSError as error:
        for path in reversed(written):
            _write(checkout.folder, path, current[path], contents)
        raise Failure(f"{error.filename2 or error.filename}: {error.strerror}.") from error


def _write(root: Path, path: str, wanted: _File, contents: dict[Version, bytes]) -> None:
    if not wanted.version:
        _remove(root, path)
        return
    file = root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".fleet-tui-") as scratch:
        draft = Path(scratch, "new")
        if mode_of(wanted.version) == LINK:
            draft.symlink_to(os.fsdecode(contents[wanted.version]))
        else:
            draft.write_bytes(contents[wanted.version])
            draft.chmod(_permissions(file, draft, wanted))
        draft.replace(file)


def _remove(root: Path, path: str) -> None:
    """Remove the file, and the folders that this leaves empty."""
    (root / path).unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # it stops at the first folder that is not empty
        for folder in Path(path).parents[:-1]:
            (root / folder).rmdir()


def _permissions(file: Path, draft: Path, wanted: _File) -> int:
    """Return those that the file had before, or else has now. Whoever may read an executable may run it."""
    if wanted.permissions:
        return wanted.permissions
    model = file if file.is_file() and not file.is_symlink() else draft
    permissions = model.stat().st_mode & 0o666
    if mode_of(wanted.version) == EXECUTABLE:
        permissions |= (permissions & 0o444) >> 2
    return permissions
