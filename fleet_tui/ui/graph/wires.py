"""Routing between two columns.

Wires are read from left to right, and up or down at a junction. A net joins every one of its left ends to every one
of its right ends, and no two nets share a cell except to cross, so no edge can be read that does not exist.
"""

from collections import defaultdict
from typing import NamedTuple

LEFT, RIGHT, UP, DOWN = 1, 2, 4, 8
CROSSING = 16
GLYPHS = " ───│╯╰┴│╮╭┬│┤├┼│"
"""By the sum of the directions that a cell connects. At a crossing the upright wire is drawn unbroken."""


class Net(NamedTuple):
    left: list[int]
    right: list[int]


class Trunk(NamedTuple):
    slot: int
    net: Net


def route(nets: list[Net]) -> list[Trunk]:
    """An upright trunk for each net that is not a straight line, as far left as it can stand."""
    waiting = {number: net for number, net in enumerate(nets) if net.left != net.right or len(net.left) > 1}
    holder = {row: number for number, net in waiting.items() for row in net.left}
    taken = {row for net in nets for row in (*net.left, *net.right)}
    reach: dict[int, int] = defaultdict(int)
    trunks: list[Trunk] = []

    def place(net: Net) -> None:
        rows = range(min(*net.left, *net.right), max(*net.left, *net.right) + 1)
        slot = max(reach[row] for row in rows)
        reach.update(dict.fromkeys(rows, slot + 1))
        trunks.append(Trunk(slot, net))
        for row in net.left:
            del holder[row]

    for first in list(waiting):
        # A net can stand once no other net still runs along a row that it leaves by; those go first.
        path = [first] if first in waiting else []
        while path:
            net = waiting[path[-1]]
            blocker = next((holder[row] for row in net.right if holder.get(row, path[-1]) != path[-1]), None)
            if blocker is None:
                place(waiting.pop(path.pop()))
            elif blocker in path:  # they wait for each other: one steps aside, onto a row that nobody uses
                spare = free_row(waiting[blocker].left[0], taken)
                place(Net(waiting[blocker].left, [spare]))
                waiting[blocker], holder[spare] = Net([spare], waiting[blocker].right), blocker
            else:
                path.append(blocker)
    return trunks


def free_row(near: int, taken: set[int]) -> int:
    """Take the nearest row that is free."""
    step = 0
    while (row := near + (step + 1) // 2 * (1 if step % 2 else -1)) < 0 or row in taken:
        step += 1
    taken.add(row)
    return row


def draw(nets: list[Net], gap: int) -> tuple[int, dict[int, str]]:
    """The channel's width, and its characters on each row. Rows stand `gap` apart."""
    trunks = route(nets)
    width = 2 * max((trunk.slot + 1 for trunk in trunks), default=0)
    cells: dict[int, list[int]] = defaultdict(lambda: [0] * width)
    running = {row: 0 for net in nets for row in net.left}

    def run_to(row: int, end: int) -> None:
        for x in range(running.pop(row), end):
            cells[row * gap][x] = CROSSING if cells[row * gap][x] else LEFT | RIGHT

    for slot, (left, right) in trunks:
        x, top, bottom = 2 * slot + 1, min(*left, *right) * gap, max(*left, *right) * gap
        for y in range(top, bottom + 1):
            cells[y][x] = UP * (y > top) | DOWN * (y < bottom)
    for slot, (left, right) in sorted(trunks):
        x = 2 * slot + 1
        for row in left:
            run_to(row, x)
            cells[row * gap][x] |= LEFT
        for row in right:
            cells[row * gap][x] |= RIGHT
            running[row] = x + 1
    for row in list(running):
        run_to(row, width)
    return width, {y: "".join(GLYPHS[cell] for cell in row) for y, row in cells.items()}
