"""Splits the selected changes into commits, and finds an order in which each stands on those before it."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import NamedTuple

from fleet_tui.core.authorship import BY_PARENT
from fleet_tui.core.branch import TAKEN_BACK, YOURS
from fleet_tui.core.edits import Version
from fleet_tui.core.state import Run
from fleet_tui.session.branch.selection import Selection
from fleet_tui.session.branch.trees import TreeWriter
from fleet_tui.session.changes.guarded import Entries, GuardedGit
from fleet_tui.session.changes.separating import applied

Unit = tuple[str, ...]
"""These owners' changes make one commit."""
Owners = frozenset[str]
Fits = Callable[[Owners, Unit], Awaitable[bool]]
"""Says whether a unit can be committed on top of these owners' changes."""


class Splitter:
    def __init__(self, git: GuardedGit, base: str, selection: Selection) -> None:
        self.writer = TreeWriter(git, base)
        self._git = git
        self._selection = selection
        self._owners = {path: {o for step in steps for o in step.agents} for path, steps in selection.steps.items()}
        self._versions: dict[tuple[str, Owners], Version | None] = {}
        self._trees: dict[Owners, str | None] = {}

    def tree_of(self, owners: Owners) -> str | None:
        """Return the tree with these owners' changes alone, or None if they do not fit without the others'."""
        if owners not in self._trees:
            changes = self._changes_of(owners)
            self._trees[owners] = None if changes is None else self.writer.tree_with(changes)
        return self._trees[owners]

    def _changes_of(self, owners: Owners) -> Entries | None:
        changes = {}
        for path, all_owners in self._owners.items():
            if all_owners <= owners:
                changes[path] = self._selection.final[path]
            elif not all_owners.isdisjoint(owners):
                version = self._version(path, owners & all_owners)
                if version is None:
                    return None
                changes[path] = version
        return changes

    def _version(self, path: str, owners: Owners) -> Version | None:
        if (path, owners) not in self._versions:
            steps = [step for step in self._selection.steps[path] if owners.issuperset(step.agents)]
            self._versions[path, owners] = applied(self._git, self._selection.start.get(path, ""), steps)
        return self._versions[path, owners]


def units_of(run: Run, selection: Selection) -> list[Unit]:
    """Return a unit for each owner, in the order in which the todos finished. Owners who share an edit share a unit."""
    numbers: dict[str, list[int]] = {}
    sharing = set()
    for steps in selection.steps.values():
        for step in steps:
            sharing.add(frozenset(step.agents))
            for owner in step.agents:
                numbers.setdefault(owner, []).append(step.number)
    order = _in_order_of_finishing(run, numbers)
    groups: list[set[str]] = []
    for owners in sharing:
        touching = [group for group in groups if not group.isdisjoint(owners)]
        groups = [group for group in groups if group not in touching] + [set(owners).union(*touching)]
    units = [tuple(sorted(group, key=order.index)) for group in groups]
    return sorted(units, key=lambda unit: order.index(unit[-1]))


def _in_order_of_finishing(run: Run, numbers: dict[str, list[int]]) -> list[str]:
    order = sorted((todo for todo in run.plan.todos if todo in numbers), key=lambda todo: run.status_at.get(todo, 0))
    if BY_PARENT in numbers:
        later = [place for place, todo in enumerate(order) if min(numbers[todo]) > max(numbers[BY_PARENT]) >= 0]
        order.insert(later[0] if later else len(order), BY_PARENT)
    if TAKEN_BACK in numbers:
        order.insert(0, TAKEN_BACK)
    if YOURS in numbers:
        order.append(YOURS)
    return order


class Arrangement(NamedTuple):
    units: list[Unit]
    postponed: list[Unit]
    """These did not fit in their turn, and stand later."""
    joined: list[Unit]


async def arranged(run: Run, units: list[Unit], fits: Fits) -> Arrangement:
    """Keep the order where each unit fits. One that does not waits for a later one, or else is joined with one."""
    result = Arrangement([], [], [])
    remaining = list(units)
    placed: Owners = frozenset()
    while remaining:
        first = remaining[0]
        parts = await _next_that_fits(run, placed, remaining, fits)
        remaining = [unit for unit in remaining if unit not in parts]
        unit = tuple(owner for part in parts for owner in part)
        placed = placed.union(unit)
        result.units.append(unit)
        if len(parts) > 1:
            result.joined.append(unit)
        elif unit != first and first not in result.postponed:
            result.postponed.append(first)
    return result._replace(postponed=[unit for unit in result.postponed if unit in result.units])


async def _next_that_fits(run: Run, placed: Owners, remaining: list[Unit], fits: Fits) -> list[Unit]:
    for parts in _attempts(run, remaining):
        if await fits(placed, tuple(owner for part in parts for owner in part)):
            return parts
    return remaining


def _attempts(run: Run, remaining: list[Unit]) -> Iterator[list[Unit]]:
    """Yield what could come next, from the least change of the order to the greatest. The user's commit stays last."""
    first, *others = remaining
    if not others:
        return
    yield [first]
    for unit in others:
        if YOURS not in unit and _needs_none_of(run, unit, remaining):
            yield [unit]
    for unit in others:
        if len(others) > 1 and _needs_none_of(run, unit, others):
            yield [first, unit]
    for count in range(3, len(remaining)):
        yield remaining[:count]


def _needs_none_of(run: Run, unit: Unit, units: Iterable[Unit]) -> bool:
    others = {owner for other in units if other != unit for owner in other}
    return all(others.isdisjoint(run.plan.graph.before(todo)) for todo in unit if todo in run.plan.todos)
