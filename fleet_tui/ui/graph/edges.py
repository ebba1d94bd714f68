"""Which of the graph's edges are drawn, and in which order the todos can stand."""

import heapq
from collections import defaultdict

from fleet_tui.core.plan import Graph

Needs = dict[str, list[str]]
"""For each todo, this has the todos that it waits for."""

WIDE_FAN_IN = 4


def drawable(graph: Graph) -> Needs:
    """Leave out the edges to missing todos, and those that close a cycle. Their rows name them instead."""
    closing = graph.walk.closing
    needs = {}
    for todo in graph.ids:
        needs[todo] = [other for other in graph.needs[todo] if other in graph.needs and (todo, other) not in closing]
    return needs


def without_implied(order: list[str], needs: Needs) -> Needs:
    """Leave out each edge that other edges imply. A set of todos is held as bits, one for each place in `order`."""
    place = {todo: number for number, todo in enumerate(order)}
    ancestors: dict[str, int] = {}
    kept = {}
    for todo in order:
        indirect = 0
        for needed in needs[todo]:
            indirect |= ancestors[needed]
        kept[todo] = [needed for needed in needs[todo] if not indirect & (1 << place[needed])]
        direct = sum(1 << place[needed] for needed in kept[todo])
        ancestors[todo] = indirect | direct
    return kept


def _dependents(needs: Needs) -> dict[str, list[str]]:
    dependents: dict[str, list[str]] = {todo: [] for todo in needs}
    for todo, all_needed in needs.items():
        for needed in all_needed:
            dependents[needed].append(todo)
    return dependents


def wide_fan_ins(needs: Needs) -> list[list[str]]:
    """Return each wide group of todos that the very same todos wait for."""
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for todo, dependents in _dependents(needs).items():
        if dependents:
            groups[tuple(dependents)].append(todo)
    return [todos for todos in groups.values() if len(todos) >= WIDE_FAN_IN]


def in_plan_order(needs: Needs) -> list[str]:
    """Keep the plan's order, except that each todo comes after those that it waits for."""
    dependents = _dependents(needs)
    place = {todo: number for number, todo in enumerate(needs)}
    unmet = {todo: len(needed) for todo, needed in needs.items()}
    ready = [(place[todo], todo) for todo in needs if not unmet[todo]]
    order = []
    while ready:
        _, todo = heapq.heappop(ready)
        order.append(todo)
        for dependent in dependents[todo]:
            unmet[dependent] -= 1
            if not unmet[dependent]:
                heapq.heappush(ready, (place[dependent], dependent))
    return order


def branch_by_branch(order: list[str], needs: Needs) -> list[str]:
    """Put each todo as late as it can be, which keeps few lanes open."""
    awaited = {needed for todo in order for needed in needs[todo]}
    stack = [todo for todo in reversed(order) if todo not in awaited]
    placed: dict[str, None] = {}
    while stack:
        unplaced = [needed for needed in reversed(needs[stack[-1]]) if needed not in placed]
        if unplaced:
            stack += unplaced
        else:
            placed[stack.pop()] = None
    return list(placed)
