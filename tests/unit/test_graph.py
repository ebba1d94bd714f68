"""The drawing is read back as a person would read it, and must say what the plan says."""

import random
from typing import NamedTuple

import pytest

from fleet_tui.core.plan import Graph
from fleet_tui.ui.graph.folds import folded
from fleet_tui.ui.graph.lanes import MOST_LANES, NODE, lay_out
from tests.support.plans import BILLING, random_graph

# Each of these has the characters that reach out of their cell in that direction.
UP = "│├┼┤╰┴╯"
DOWN = "│├┼┤╭┬╮"
LEFT = "─┼┤┬╮┴╯→←"
RIGHT = "─┼├┬╭┴╰→←"


class Wire(NamedTuple):
    """What comes down a column from the row above."""

    todos: tuple[str, ...] = ()
    is_drawn: bool = False
    """A wire that is not drawn is a node, which a row right below it may continue."""


def graph_of(needs):
    edges = tuple((todo, needed) for todo, all_needed in needs.items() for needed in all_needed)
    return Graph(tuple(needs), edges)


def junctions(line, node, step):
    """Follow the crossbar from the node to one side, and yield each cell where it joins a lane."""
    backwards, onwards = (RIGHT, LEFT) if step < 0 else (LEFT, RIGHT)
    x = node + step
    while 0 <= x < len(line):
        char = line[x]
        passes_behind_a_lane = char == "│" and x != node + step
        if not passes_behind_a_lane:
            if char not in backwards:
                return
            if char not in "─→←":
                yield x
            if char not in onwards:
                return
        x += step


def read_back(layout):
    """Work out each todo's needs from the characters alone."""
    above = {}
    needs = {}
    for todo, line in zip(layout.order, layout.wires, strict=True):
        assert line.count(NODE) == 1
        node = line.index(NODE)
        assert {x for x, char in enumerate(line) if char in UP} <= above.keys(), "a wire comes from nowhere"
        assert all(line[x] in UP + NODE for x, wire in above.items() if wire.is_drawn), "a wire leads nowhere"
        if node == layout.loose:
            above.pop(node, None)
        needs[todo] = set(above.get(node, Wire()).todos)
        below = {x: Wire(above.get(x, Wire()).todos, is_drawn=True) for x, char in enumerate(line) if char in DOWN}
        for step in (-1, 1):
            for x in junctions(line, node, step):
                feeds_the_lane = line[node + step] in "→←"
                if feeds_the_lane:
                    below[x] = Wire((*below[x].todos, todo), is_drawn=True)
                else:
                    needs[todo].update(above[x].todos)
        below[node] = Wire((todo,))
        above = below
    assert not any(wire.is_drawn for wire in above.values())
    return needs


def reachable(needs):
    graph = graph_of(needs)
    return {todo: set(graph.behind([todo])) for todo in needs}


def random_plan(rng):
    """Make layers of todos, some of them wide and wholly connected. Half of the plans are shuffled."""
    needs = {}
    previous_layer = []
    for depth in range(rng.randint(1, 6)):
        layer = [f"t{depth}-{number}" for number in range(rng.choice([1, 1, 2, 3, 5, 7]))]
        wholly_connected = rng.random() < 0.4
        earlier = list(needs)
        for todo in layer:
            some = rng.sample(earlier, min(len(earlier), rng.randint(0, 3)))
            if not wholly_connected or not previous_layer:
                needs[todo] = some
            elif rng.random() < 0.2:
                needs[todo] = previous_layer + some[:1]
            else:
                needs[todo] = list(previous_layer)
        previous_layer = layer
    if rng.random() < 0.5:
        return dict(rng.sample(list(needs.items()), len(needs)))
    return needs


def test_the_drawing_says_exactly_what_waits_for_what():
    for seed in range(600):
        needs = random_plan(random.Random(seed))
        layout = lay_out(graph_of(needs))
        assert reachable(read_back(layout)) == reachable(needs), "\n".join([f"seed {seed}", *layout.wires])


def test_a_plan_of_real_size_keeps_its_order_in_a_few_columns():
    layout = lay_out(graph_of(BILLING))
    assert layout.order == list(BILLING)
    assert layout.width <= 13
    assert reachable(read_back(layout)) == reachable(BILLING)
    assert "audit-gateway-calls" not in layout.needs["remove-old-gateway"], "an implied edge"


def test_a_wide_fan_out_and_fan_in_take_one_lane_each():
    middle = {f"m{n}": ["root"] for n in range(30)}
    layout = lay_out(graph_of({"root": [], **middle, "sink": list(middle)}))
    assert layout.wires == ["o    ", "├─o→╮", *["├─o→┤"] * 28, "╰─o→┤", "  o─╯"]


def test_wide_layers_that_all_wait_for_each_other_stay_narrow():
    needs = {}
    previous_layer = []
    for depth in range(4):
        layer = [f"{depth}-{number}" for number in range(30)]
        needs |= dict.fromkeys(layer, previous_layer)
        previous_layer = layer
    layout = lay_out(graph_of(needs))
    assert layout.width <= 7
    assert read_back(layout) == {todo: set(needed) for todo, needed in needs.items()}


def test_chains_that_the_plan_lists_side_by_side_are_drawn_one_after_another():
    needs = {f"{chain}-0": [] for chain in range(100)}
    for depth in range(1, 20):
        needs |= {f"{chain}-{depth}": [f"{chain}-{depth - 1}"] for chain in range(100)}
    layout = lay_out(graph_of(needs))
    assert layout.width <= 3
    assert read_back(layout) == {todo: set(needed) for todo, needed in needs.items()}


def test_only_the_edge_that_closes_a_cycle_and_those_to_missing_todos_are_not_drawn():
    graph = graph_of({"a": ["c"], "b": ["a", "ghost"], "c": ["b"], "self": ["self"], "after": ["c"]})
    assert graph.walk.closing == {("a", "c"), ("self", "self")}
    assert read_back(lay_out(graph)) == {"a": set(), "b": {"a"}, "c": {"b"}, "self": set(), "after": {"c"}}


def test_in_a_broken_plan_all_other_edges_are_drawn():
    for seed in range(300):
        graph = random_graph(seed)
        left_out = {*graph.walk.closing, *graph.missing}
        needs = {todo: [one for one in needed if (todo, one) not in left_out] for todo, needed in graph.needs.items()}
        assert reachable(read_back(lay_out(graph))) == reachable(needs), seed


def test_a_tangle_gets_rows_in_a_working_order_and_no_wires():
    rng = random.Random(1)
    needs = {"t0": []}
    for number in range(1, 20 * MOST_LANES):
        needs[f"t{number}"] = [f"t{rng.randrange(number)}" for _ in range(3)]
    layout = lay_out(graph_of(dict(reversed(needs.items()))))
    assert not layout.wires
    assert all(layout.row[needed] < layout.row[todo] for todo in needs for needed in needs[todo])


def test_a_todos_own_edges_are_lit_and_no_others():
    layout = lay_out(graph_of({"a": [], "b": [], "c": ["a"], "d": ["b", "c"], "e": ["a"]}))
    lit = []
    for row, line in enumerate(layout.wires):
        cells = layout.lit("c", row)
        lit.append("".join(char if x in cells else " " for x, char in enumerate(line)))
    assert layout.wires == ["o    ", "│ o  ", "├─│─o", "│ o─╯", "o    "]
    assert lit == ["o    ", "│    ", "├─│─o", "  o─╯", "     "]


@pytest.mark.parametrize(
    ("rows", "height", "lines"),
    [
        ("fffkii", 6, "f f f k i i"),
        ("fffkii", 5, "ff f k i i"),
        ("fffkffii", 5, "fff k ff i i"),
        ("ffkiiiiii", 4, "ff k i i i i i i"),
        ("ffkiifikii", 3, "ff k iifi k i i"),
    ],
)
def test_finished_stretches_fold_first_and_no_more_than_is_needed(rows, height, lines):
    by_initial = {"f": "finished", "i": "idle", "k": "kept"}
    worth = [by_initial[row] for row in rows]
    assert " ".join(rows[line.start : line.stop] for line in folded(worth, height)) == lines
