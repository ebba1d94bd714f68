"""The graph laid out downward, one row a todo.

A lane starts at a todo and runs down to the last todo that waits for it. A row's crossbar joins the lanes that its todo
waits for, and passes behind the others. Edges that other edges imply are left out.

Todos that start no lane stand in one column, the loose one: those that nothing waits for, and those of a wide fan-in,
which feed one shared lane through an arrow. That lane lies on the side where their crossbars do not reach.
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from fleet_tui.core.plan import Graph

MOST_TODOS = 5000
MOST_LANES = 40
"""Past either of these, the rows have no wires."""
FEW_LANES = 8
"""Up to this, the rows keep the plan's order."""
WIDE_FAN_IN = 4
NODE = "o"
_JOINS = {"start": "╭┬╮", "pass": "├┼┤", "end": "╰┴╯"}


@dataclass(eq=False, slots=True)
class Lane:
    first: int
    last: int
    on_right: bool = False
    x: int = 0


@dataclass
class Layout:
    order: list[str]
    needs: dict[str, list[str]] = field(default_factory=dict)
    """The edges that are drawn."""
    lanes: dict[str, Lane] = field(default_factory=dict)
    """The lane that each todo starts or feeds."""
    nodes: dict[str, int] = field(default_factory=dict)
    """Each todo's cell in its row."""
    loose: int | None = None

    def __post_init__(self) -> None:
        self.row = {todo: number for number, todo in enumerate(self.order)}

    @cached_property
    def width(self) -> int:
        return 1 + max((*self.nodes.values(), *(lane.x for lane in self.lanes.values())), default=-1)

    @cached_property
    def wires(self) -> list[str]:
        return _drawn(self) if self.nodes else []

    def below(self, row: int) -> set[int]:
        """The cells in which a lane leaves this row downward."""
        return {lane.x for lane in self.lanes.values() if lane.first <= row < lane.last}

    def lit(self, todo: str, row: int) -> set[int]:
        """The cells of a row that lie on an edge of this todo."""
        other, cells = self.order[row], set[int]()
        for needed in self.needs[todo]:
            lane = self.lanes[needed]
            if self.row[needed] <= row <= self.row[todo]:
                cells |= _span(lane.x, self.nodes[other] if other in (needed, todo) else lane.x)
        if (own := self.lanes.get(todo)) and self.row[todo] <= row <= own.last:
            cells |= _span(own.x, self.nodes[other] if other == todo or todo in self.needs[other] else own.x)
        return cells


def _span(one: int, other: int) -> set[int]:
    return set(range(min(one, other), max(one, other) + 1))


def lay_out(graph: Graph) -> Layout:
    """Edges to missing todos, and those that close a cycle, are not drawn: their rows name them."""
    closing = graph.walk.closing
    needs = {t: [n for n in graph.needs[t] if n in graph.needs and (t, n) not in closing] for t in graph.ids}
    order = _in_plan_order(needs)
    if len(order) > MOST_TODOS:
        return Layout(order)
    needs = _without_implied(order, needs)
    best = _wired(order, needs, fan_ins := _fan_ins(needs))
    if best is None or best.width > 2 * FEW_LANES:
        other = _wired(_branch_by_branch(order, needs), needs, fan_ins)
        best = other if other and (best is None or other.width < best.width) else best
    return best or Layout(order)


def _dependents(needs: dict[str, list[str]]) -> dict[str, list[str]]:
    dependents: dict[str, list[str]] = {todo: [] for todo in needs}
    for todo, needed in needs.items():
        for one in needed:
            dependents[one].append(todo)
    return dependents


def _in_plan_order(needs: dict[str, list[str]]) -> list[str]:
    dependents, place = _dependents(needs), {todo: number for number, todo in enumerate(needs)}
    unmet = {todo: len(needed) for todo, needed in needs.items()}
    ready, order = [(place[todo], todo) for todo in needs if not unmet[todo]], []
    while ready:
        order.append(heapq.heappop(ready)[1])
        for after in dependents[order[-1]]:
            unmet[after] -= 1
            if not unmet[after]:
                heapq.heappush(ready, (place[after], after))
    return order


def _branch_by_branch(order: list[str], needs: dict[str, list[str]]) -> list[str]:
    """Each todo as late as it can be, which keeps few lanes open."""
    needed = {one for todo in order for one in needs[todo]}
    stack, placed = [todo for todo in reversed(order) if todo not in needed], dict[str, None]()
    while stack:
        if unplaced := [one for one in reversed(needs[stack[-1]]) if one not in placed]:
            stack += unplaced
        else:
            placed[stack.pop()] = None
    return list(placed)


def _without_implied(order: list[str], needs: dict[str, list[str]]) -> dict[str, list[str]]:
    place, before, kept = {todo: number for number, todo in enumerate(order)}, dict[str, int](), {}
    for todo in order:
        implied = 0
        for needed in needs[todo]:
            implied |= before[needed]
        kept[todo] = [needed for needed in needs[todo] if not implied >> place[needed] & 1]
        before[todo] = implied | sum(1 << place[needed] for needed in kept[todo])
    return kept


def _fan_ins(needs: dict[str, list[str]]) -> list[list[str]]:
    """Each wide group of todos that the very same todos wait for."""
    groups = defaultdict[tuple[str, ...], list[str]](list)
    for todo, waiting in _dependents(needs).items():
        if waiting:
            groups[tuple(waiting)].append(todo)
    return [todos for todos in groups.values() if len(todos) >= WIDE_FAN_IN]


def _lanes(layout: Layout, fan_ins: list[list[str]]) -> tuple[dict[str, Lane], set[str]]:
    """Each todo's lane, not yet in a column, and the todos that share theirs."""
    row, feeders = layout.row, set[str]()
    last = {needed: number for number, todo in enumerate(layout.order) for needed in layout.needs[todo]}
    lanes = {todo: Lane(row[todo], number) for todo, number in last.items()}
    for todos in sorted((sorted(todos, key=row.__getitem__) for todos in fan_ins), key=lambda todos: row[todos[-1]]):
        sides = {lanes[needed].on_right for todo in todos for needed in layout.needs[todo]}
        if len(sides) < 2:
            lanes[todos[0]].on_right = True not in sides
            lanes |= dict.fromkeys(todos, lanes[todos[0]])
            feeders.update(todos)
    return lanes, feeders


def _wired(order: list[str], needs: dict[str, list[str]], fan_ins: list[list[str]]) -> Layout | None:
    layout = Layout(order, needs)
    layout.lanes, feeders = _lanes(layout, fan_ins)
    columns, seats = dict[Lane, int](), dict[str, int]()
    taken: dict[bool, dict[int, int]] = {False: {}, True: {}}  # on each side, the last row in which a column is in use
    for row, todo in enumerate(order):
        lane = layout.lanes.get(todo)
        joined = (layout.lanes[needed] for needed in needs[todo])
        ending = sorted(columns[one] for one in joined if one.last == row and not one.on_right)
        if lane and lane not in columns:
            used = taken[lane.on_right]
            free = next(column for column in count() if used.get(column, -1) < row)
            columns[lane] = ending[0] if ending and todo not in feeders else free
            used[columns[lane]] = lane.last
            if todo not in feeders:
                seats[todo] = columns[lane]
        elif not lane and ending and order[row - 1] in seats:
            seats[todo] = ending[0]
            taken[False][ending[0]] = row + 1  # a todo right below it would seem to wait for it
        if len(taken[False]) + len(taken[True]) > MOST_LANES:
            return None
    loose = 2 * len(taken[False])
    for lane, column in columns.items():
        lane.x = 2 * column + (loose + 2) * lane.on_right
    layout.nodes = {todo: 2 * seats[todo] if todo in seats else loose for todo in order}
    layout.loose = loose if len(seats) < len(order) else None
    return layout


def _drawn(layout: Layout) -> list[str]:
    rows, running = [], [" "] * layout.width
    for row, todo in enumerate(layout.order):
        node, own = layout.nodes[todo], layout.lanes.get(todo)
        joined = {layout.lanes[needed] for needed in layout.needs[todo]} | ({own} if own else set())
        left, right = (edge([node, *(lane.x for lane in joined)]) for edge in (min, max))
        cells = running.copy()
        cells[left : right + 1] = "".join(running[left : right + 1]).replace(" ", "─")
        for lane in joined:
            glyphs = _JOINS["start" if lane.first == row else "end" if lane.last == row else "pass"]
            cells[lane.x] = glyphs[0 if lane.x == left else 2 if lane.x == right else 1]
        if own and own.x != node:
            cells[node + (1 if own.x > node else -1)] = "→" if own.x > node else "←"
        cells[node] = NODE
        for lane in sorted(joined, key=lambda lane: lane.last):  # one may start in the column where another ends
            running[lane.x] = "│" if lane.last > row else " "
        rows.append("".join(cells))
    return rows
