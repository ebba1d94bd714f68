"""The graph laid out downward, with one row for each todo.

A lane starts at a todo and runs down to the last todo that waits for it. A row's crossbar joins the lanes that its todo
waits for, and passes behind the others. Edges that other edges imply are left out.

Todos that start no lane stand in one column, the loose one: those that nothing waits for, and those of a wide fan-in,
which feed one shared lane through an arrow. That lane lies on the side where their crossbars do not reach.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from fleet_tui.core.plan import Graph
from fleet_tui.ui.graph import edges
from fleet_tui.ui.graph.edges import Needs

# Past either of these two limits, the rows have no wires.
MOST_TODOS = 5000
MOST_LANES = 40
FEW_LANES = 8
"""Up to this many lanes, the rows keep the plan's order."""
COLUMN_WIDTH = 2
NODE = "o"


@dataclass(eq=False, slots=True)
class Lane:
    first_row: int
    last_row: int
    on_right: bool = False
    """The lane lies to the right of the loose column."""
    x: int = 0


@dataclass
class Layout:
    order: list[str]
    needs: Needs = field(default_factory=dict)
    """These are the edges that are drawn."""
    lanes: dict[str, Lane] = field(default_factory=dict)
    """This has the lane that each todo starts or feeds."""
    nodes: dict[str, int] = field(default_factory=dict)
    """This has each todo's cell in its row."""
    loose: int | None = None
    """This is the cell of the loose column, if any todo stands there."""

    def __post_init__(self) -> None:
        self.row = {todo: number for number, todo in enumerate(self.order)}

    @cached_property
    def width(self) -> int:
        cells = [*self.nodes.values(), *(lane.x for lane in self.lanes.values())]
        return max(cells) + 1 if cells else 0

    @cached_property
    def wires(self) -> list[str]:
        return _draw(self) if self.nodes else []

    def below(self, row: int) -> set[int]:
        """Return the cells in which a lane leaves this row downward."""
        return {lane.x for lane in self.lanes.values() if lane.first_row <= row < lane.last_row}

    def lit(self, todo: str, row: int) -> set[int]:
        """Return the cells of a row that lie on an edge of this todo."""
        todo_in_row = self.order[row]
        cells: set[int] = set()
        for needed in self.needs[todo]:
            if self.row[needed] <= row <= self.row[todo]:
                cells |= self._edge_cells(self.lanes[needed], row, ends_here=todo_in_row in (needed, todo))
        own_lane = self.lanes.get(todo)
        if own_lane and self.row[todo] <= row <= own_lane.last_row:
            ends_here = todo_in_row == todo or todo in self.needs[todo_in_row]
            cells |= self._edge_cells(own_lane, row, ends_here=ends_here)
        return cells

    def _edge_cells(self, lane: Lane, row: int, *, ends_here: bool) -> set[int]:
        """Return the lane's cell and, if the edge has an end in this row, the crossbar from there to the node."""
        if not ends_here:
            return {lane.x}
        left, right = sorted([lane.x, self.nodes[self.order[row]]])
        return set(range(left, right + 1))


def lay_out(graph: Graph) -> Layout:
    """Lay the todos out in the plan's order or, if that takes many lanes, branch by branch where that is narrower."""
    needs = edges.drawable(graph)
    order = edges.in_plan_order(needs)
    if len(order) > MOST_TODOS:
        return Layout(order)
    needs = edges.without_implied(order, needs)
    fan_ins = edges.wide_fan_ins(needs)
    as_planned = _with_wires(order, needs, fan_ins)
    if as_planned and as_planned.width <= COLUMN_WIDTH * FEW_LANES:
        return as_planned
    by_branch = _with_wires(edges.branch_by_branch(order, needs), needs, fan_ins)
    candidates = [layout for layout in (as_planned, by_branch) if layout]
    if not candidates:
        return Layout(order)
    return min(candidates, key=lambda layout: layout.width)


def _own_lanes(layout: Layout) -> dict[str, Lane]:
    """Make a lane for each todo that another waits for. The lanes are not yet in columns."""
    last_row = {}
    for row, todo in enumerate(layout.order):
        for needed in layout.needs[todo]:
            last_row[needed] = row
    return {todo: Lane(layout.row[todo], row) for todo, row in last_row.items()}


def _share_lanes(layout: Layout, fan_ins: list[list[str]]) -> set[str]:
    """Give each fan-in one lane, where one side is free of its crossbars. Return the todos that feed such a lane."""
    groups = [sorted(todos, key=lambda todo: layout.row[todo]) for todos in fan_ins]
    groups.sort(key=lambda todos: layout.row[todos[-1]])
    feeders: set[str] = set()
    for todos in groups:
        awaited = [layout.lanes[needed] for todo in todos for needed in layout.needs[todo]]
        reaches_right = any(lane.on_right for lane in awaited)
        reaches_left = any(not lane.on_right for lane in awaited)
        if reaches_left and reaches_right:
            continue
        shared = layout.lanes[todos[0]]
        shared.on_right = not reaches_right
        for todo in todos:
            layout.lanes[todo] = shared
        feeders.update(todos)
    return feeders


class _Columns:
    """Puts the lanes and the todos into columns, row by row. Each side of the loose column is counted from 0."""

    def __init__(self, layout: Layout, feeders: set[str]) -> None:
        self._layout = layout
        self._feeders = feeders
        self.of_lane: dict[Lane, int] = {}
        self.of_todo: dict[str, int] = {}
        """A todo that is not here stands in the loose column."""
        # For each column of a side, these have the last row in which it is in use.
        self.left: dict[int, int] = {}
        self.right: dict[int, int] = {}

    def place(self, row: int, todo: str) -> None:
        layout = self._layout
        lane = layout.lanes.get(todo)
        awaited = (layout.lanes[needed] for needed in layout.needs[todo])
        ending = [self.of_lane[other] for other in awaited if other.last_row == row and not other.on_right]
        if lane is None:
            if ending and layout.order[row - 1] in self.of_todo:
                self.of_todo[todo] = min(ending)
                self.left[min(ending)] = row + 1  # a todo right below it would seem to wait for it
        elif lane not in self.of_lane:
            self._start_lane(lane, todo, ending)

    def _start_lane(self, lane: Lane, todo: str, ending: list[int]) -> None:
        """Put a lane into the column of one that ends at its todo, or else into the first free column."""
        in_use_until = self.right if lane.on_right else self.left
        is_feeder = todo in self._feeders
        if ending and not is_feeder:
            column = min(ending)
        else:
            column = next(free for free in count() if in_use_until.get(free, -1) < lane.first_row)
        self.of_lane[lane] = column
        in_use_until[column] = lane.last_row
        if not is_feeder:
            self.of_todo[todo] = column


def _with_wires(order: list[str], needs: Needs, fan_ins: list[list[str]]) -> Layout | None:
    """Lay the todos out in this order. Return None if that takes too many lanes."""
    layout = Layout(order, needs)
    layout.lanes = _own_lanes(layout)
    feeders = _share_lanes(layout, fan_ins)
    columns = _Columns(layout, feeders)
    for row, todo in enumerate(order):
        columns.place(row, todo)
        if len(columns.left) + len(columns.right) > MOST_LANES:
            return None
    loose = COLUMN_WIDTH * len(columns.left)
    for lane, column in columns.of_lane.items():
        side_start = loose + COLUMN_WIDTH if lane.on_right else 0
        lane.x = side_start + COLUMN_WIDTH * column
    for todo in order:
        if todo in columns.of_todo:
            layout.nodes[todo] = COLUMN_WIDTH * columns.of_todo[todo]
        else:
            layout.nodes[todo] = loose
            layout.loose = loose
    return layout


def _junction(lane: Lane, row: int, left: int, right: int) -> str:
    """Return the character where a lane meets a crossbar that runs from `left` to `right`."""
    if lane.first_row == row:
        glyphs = "╭┬╮"
    elif lane.last_row == row:
        glyphs = "╰┴╯"
    else:
        glyphs = "├┼┤"
    if lane.x == left:
        return glyphs[0]
    if lane.x == right:
        return glyphs[2]
    return glyphs[1]


def _draw(layout: Layout) -> list[str]:
    rows = []
    from_above = list(" " * layout.width)
    for row, todo in enumerate(layout.order):
        node = layout.nodes[todo]
        own_lane = layout.lanes.get(todo)
        joined = {layout.lanes[needed] for needed in layout.needs[todo]}
        if own_lane:
            joined.add(own_lane)
        on_crossbar = [node, *(lane.x for lane in joined)]
        left = min(on_crossbar)
        right = max(on_crossbar)
        cells = from_above.copy()
        cells[left : right + 1] = "".join(from_above[left : right + 1]).replace(" ", "─")
        for lane in joined:
            cells[lane.x] = _junction(lane, row, left, right)
        if own_lane and own_lane.x > node:
            cells[node + 1] = "→"
        elif own_lane and own_lane.x < node:
            cells[node - 1] = "←"
        cells[node] = NODE
        rows.append("".join(cells))
        # One lane may start in the column where another ends, so those that end come first.
        for lane in sorted(joined, key=lambda lane: lane.last_row):
            from_above[lane.x] = "│" if lane.last_row > row else " "
    return rows
