"""Taking recorded edits out of the working folder: all of them, or none."""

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
from fleet_tui.session.changes.store import LINK, Store, is_kept


class Conflict(Failure):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"Nothing was changed: later changes are in the way in {listing(paths, 8)}.")
        self.paths = paths


def revert(edits: Sequence[Edit], checkout: Checkout, store: Store) -> list[Found]:
    """The folder must have been looked at just before."""
    root, now, conflicts = checkout.root, {edit.path: checkout.version_of(edit.path) for edit in edits}, list[str]()
    if large := [edit.path for edit in edits if not (is_kept(edit.before) and is_kept(edit.after))]:
        raise Failure(f"Nothing was changed: {listing(large)} is too large for its content to have been kept.")
    wanted = dict(now)
    for edit in sorted(edits, key=lambda edit: -edit.number):
        merged = store.merged(wanted[edit.path], edit.after, edit.before)
        if merged is None or not is_own_file(edit.path, str(root)):
            conflicts.append(edit.path)
        wanted[edit.path] = merged or ""
    if conflicts:
        raise Conflict(list(dict.fromkeys(conflicts)))
    written: list[str] = []
    contents = dict(zip(versions := list({*now.values(), *wanted.values()} - {""}), store.get(versions), strict=True))
    try:
        for path in sorted(wanted, key=lambda path: bool(wanted[path])):  # a file may have to give way to a folder
            if checkout.is_behind_a_link(path):
                raise OSError(0, "it lies behind a link", path)
            _write(root, path, wanted[path], contents)
            written.append(path)
    except OSError as error:
        for path in reversed(written):
            _write(root, path, now[path], contents)
        raise Failure(f"Nothing was changed: {error.filename2 or error.filename}: {error.strerror}.") from error
    checkout.changes(wanted)
    return [Found(path, now[path], checkout.version_of(path), None) for path in wanted]


def _write(root: Path, path: str, version: Version, contents: dict[Version, bytes]) -> None:
    file, mode = root / path, version.partition(":")[0]
    if not version:
        file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # the first that is not empty
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".fleet-tui-") as scratch:
        new = Path(scratch, "new")
        if mode == LINK:
            new.symlink_to(os.fsdecode(contents[version]))
        else:
            new.write_bytes(contents[version])
            rights = (file if file.is_file() and not file.is_symlink() else new).stat().st_mode & 0o666
            new.chmod(rights | (rights & 0o444) >> 2 if mode == "100755" else rights)
        new.replace(file)
