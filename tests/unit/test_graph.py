"""The drawing is read back as a person would read it, and must say what the plan says."""

import random

import pytest

from fleet_tui.core.plan import Graph
from fleet_tui.ui.graph.folds import folded
from fleet_tui.ui.graph.lanes import MOST_LANES, NODE, lay_out
from tests.support.plans import BILLING, random_graph

UP, DOWN, LEFT, RIGHT = "│├┼┤╰┴╯", "│├┼┤╭┬╮", "─┼┤┬╮┴╯→←", "─┼├┬╭┴╰→←"


def graph_of(needs):
    return Graph(tuple(needs), tuple((todo, one) for todo, needed in needs.items() for one in needed))


def read_back(layout):
    """Each todo's needs, from the characters alone."""
    carried, needs = {}, {}
    for todo, line in zip(layout.order, layout.wires, strict=True):
        node = line.index(NODE)
        assert line.count(NODE) == 1
        assert {x for x, char in enumerate(line) if char in UP} <= carried.keys(), "a wire comes from nowhere"
        assert all(line[x] in UP + NODE for x, (_, drawn) in carried.items() if drawn), "a wire leads nowhere"
        if node in carried and node == layout.loose:
            del carried[node]
        needs[todo] = set(carried.get(node, ((), False))[0])
        after = {x: (carried.get(x, ((), False))[0], True) for x, char in enumerate(line) if char in DOWN}
        for step, towards, onwards in (-1, RIGHT, LEFT), (1, LEFT, RIGHT):
            x = node + step
            feeds = line[x : x + 1] in ("→", "←") and x >= 0
            while 0 <= x < len(line) and (line[x] in towards or (line[x] == "│" and x != node + step)):
                if line[x] not in "─│→←" and feeds:
                    after[x] = (*after[x][0], todo), True
                elif line[x] not in "─│→←":
                    needs[todo] |= set(carried[x][0])
                if line[x] not in onwards + "│":
                    break
                x += step
        carried = {**after, node: ((todo,), False)}
    assert not any(drawn for _, drawn in carried.values())
    return needs


def reachable(needs):
    graph = graph_of(needs)
    return {todo: set(graph.behind([todo])) for todo in needs}


def random_plan(rng):
    """Layers, some of them wide and wholly connected, in a shuffled order."""
    needs, layers = {}, []
    for depth in range(rng.randint(1, 6)):
        layer, whole = [f"t{depth}-{n}" for n in range(rng.choice([1, 1, 2, 3, 5, 7]))], rng.random() < 0.4
        earlier = [todo for one in layers for todo in one]
        for todo in layer:
            some = rng.sample(earlier, min(len(earlier), rng.randint(0, 3)))
            needs[todo] = (layers[-1] + some[: rng.random() < 0.2]) if whole and layers else some
        layers.append(layer)
    return dict(rng.sample(list(needs.items()), len(needs))) if rng.random() < 0.5 else needs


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
    needs = {f"{depth}-{n}": [f"{depth - 1}-{m}" for m in range(30) if depth] for depth in range(4) for n in range(30)}
    layout = lay_out(graph_of(needs))
    assert layout.width <= 7
    assert read_back(layout) == {todo: set(needed) for todo, needed in needs.items()}


def test_chains_that_the_plan_lists_side_by_side_are_drawn_one_after_another():
    needs = {f"{n}-{depth}": [f"{n}-{depth - 1}"] * bool(depth) for depth in range(20) for n in range(100)}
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
    needs = {f"t{n}": [f"t{rng.randrange(n)}" for _ in range(3 * bool(n))] for n in range(20 * MOST_LANES)}
    layout = lay_out(graph_of(dict(reversed(needs.items()))))
    assert not layout.wires
    assert all(layout.row[needed] < layout.row[todo] for todo in needs for needed in needs[todo])


def test_a_todos_own_edges_are_lit_and_no_others():
    layout = lay_out(graph_of({"a": [], "b": [], "c": ["a"], "d": ["b", "c"], "e": ["a"]}))
    lit = ["".join(c if x in layout.lit("c", y) else " " for x, c in enumerate(w)) for y, w in enumerate(layout.wires)]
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
    worth = [{"f": "finished", "i": "idle", "k": "kept"}[row] for row in rows]
    assert " ".join(rows[line.start : line.stop] for line in folded(worth, height)) == lines
