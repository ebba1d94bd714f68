"""Tells which changed files were moved or copied from others, so that the user's lines stay theirs."""

from collections.abc import Mapping

from fleet_tui.core.edits import Origin
from fleet_tui.session.changes.found import Found
from fleet_tui.session.changes.reading import Known
from fleet_tui.session.changes.store import Store

LEAST_TELLING_BYTES = 8
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


def is_telling(file: Known, *, is_gone: bool) -> bool:
    """Tell whether another file with this content would be a copy. Very short files are often equal by chance."""
    if file.version.endswith(_EMPTY_BLOB):
        return False
    return is_gone or file.status is None or file.status.st_size >= LEAST_TELLING_BYTES


def with_origins(found: list[Found], sources: dict[str, Known], now: Mapping[str, Known], store: Store) -> list[Found]:
    """Say of each file that comes from one of the sources which that is. Those files come first."""
    if not sources:
        return found
    by_identity = {known.identity: path for path, known in sources.items() if known.identity}
    by_version = {known.version: path for path, known in sources.items()}
    written = [one for one in found if one.after and not one.is_ignored and not one.by_switch]
    origins = {}
    for one in written:
        identity = now[one.path].identity
        source = by_identity[identity] if identity in by_identity else by_version.get(one.after)
        if source not in (None, one.path):
            origins[one.path] = source
    if new := {one.path: one.after for one in written if not one.before and one.path not in origins}:
        similar = store.likest(new, {path: known.version for path, known in sources.items()})
        origins |= {path: source for path, source in similar.items() if source != path}
    copies = []
    others = []
    for one in found:
        if source := origins.get(one.path):
            copies.append(one._replace(origin=Origin(source, sources[source].version)))
        else:
            others.append(one)
    return copies + others
