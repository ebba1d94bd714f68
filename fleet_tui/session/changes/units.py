"""Groups edits into commits, and puts those commits in an order in which each applies."""

from dataclasses import dataclass
from typing import NamedTuple

from fleet_tui.core.authorship import BY_PARENT, owners
from fleet_tui.core.edits import Edit, Version
from fleet_tui.core.errors import Failure
from fleet_tui.core.plan import Graph
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.session.changes.patches import applied
from fleet_tui.session.changes.store import Store


@dataclass(eq=False)
class Unit:
    """The edits that become one commit, and the todos that made them."""

    owners: list[str]
    edits: list[Edit]

    @property
    def files(self) -> dict[str, list[Edit]]:
        files: dict[str, list[Edit]] = {}
        for edit in sorted(self.edits, key=lambda edit: edit.number):
            files.setdefault(edit.path, []).append(edit)
        return files

    def absorb(self, other: "Unit") -> None:
        self.owners += other.owners
        self.edits += other.edits


class PlannedCommit(NamedTuple):
    unit: Unit
    files: dict[str, Version]
    """The files that the unit changes, as they are after it."""


def grouped(run: Run, edits: list[Edit]) -> list[Unit]:
    """Return a unit for each owner. Owners who share an edit share a unit."""
    units: list[Unit] = []
    for edit in edits:
        edit_owners = [name if name in run.plan.todos else BY_PARENT for name in owners(run, edit.agents)]
        sharing = [unit for unit in units if not set(unit.owners).isdisjoint(edit_owners)]
        if sharing:
            unit = sharing[0]
        else:
            unit = Unit([], [])
            units.append(unit)
        for other in sharing[1:]:
            unit.absorb(other)
            units.remove(other)
        unit.owners = list(dict.fromkeys(unit.owners + edit_owners))
        unit.edits.append(edit)
    return units


def in_order(units: list[Unit], starts: dict[str, Version], graph: Graph, store: Store) -> list[PlannedCommit]:
    """Put each unit after those that it depends on, where it applies cleanly. Units that no order suits are joined."""
    needs = {}
    for unit in units:
        for owner in unit.owners:
            needs[owner] = set(graph.before(owner))
    remaining = list(units)
    files = dict(starts)
    commits = []
    while remaining:
        commit = _first_that_applies(_unblocked(remaining, needs), files, store)
        if commit:
            files |= commit.files
            commits.append(commit)
            remaining.remove(commit.unit)
        elif len(remaining) > 1:
            partner = _partner_for(remaining[0], remaining[1:])
            remaining[0].absorb(partner)
            remaining.remove(partner)
        else:
            raise Failure(f"No branch was made: the changes of {listing(remaining[0].owners)} apply in no order.")
    return commits


def _unblocked(units: list[Unit], needs: dict[str, set[str]]) -> list[Unit]:
    """Return the units that depend on none of the others."""
    all_owners: set[str] = set()
    for unit in units:
        all_owners.update(unit.owners)
    unblocked = []
    for unit in units:
        other_owners = all_owners - set(unit.owners)
        if all(needs[owner].isdisjoint(other_owners) for owner in unit.owners):
            unblocked.append(unit)
    return unblocked


def _first_that_applies(units: list[Unit], files: dict[str, Version], store: Store) -> PlannedCommit | None:
    for unit in units:
        changed = _files_after(unit, files, store)
        if changed is not None:
            return PlannedCommit(unit, changed)
    return None


def _files_after(unit: Unit, files: dict[str, Version], store: Store) -> dict[str, Version] | None:
    """Return the unit's files with its edits applied, or None if any of them does not apply."""
    changed = {}
    for path, edits in unit.files.items():
        version = applied(store, files[path], edits)
        if version is None:
            return None
        changed[path] = version
    return changed


def _partner_for(unit: Unit, others: list[Unit]) -> Unit:
    """Return the first of the others that shares a file with the unit, or else simply the first."""
    for other in others:
        if not other.files.keys().isdisjoint(unit.files):
            return other
    return others[0]
