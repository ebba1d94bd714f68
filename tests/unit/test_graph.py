"""The drawn graph, read back as a person reads it: rightwards, and up or down at a junction."""

import random
import re

import pytest

from fleet_tui.core.plan import Graph
from fleet_tui.ui.graph import walk
from fleet_tui.ui.graph.layout import lay_out

ARMS = dict(zip("─│╭╮╰╯├┤┬┴┼", ["lr", "ud", "rd", "ld", "ru", "lu", "udr", "udl", "lrd", "lru", "lrud"], strict=True))
STEPS = {"r": (1, 0, "l"), "u": (0, -1, "d"), "d": (0, 1, "u")}


def text_of(drawing):
    lines = [list(line) for line in drawing.lines]
    for y, nodes in drawing.rows.items():
        for node in nodes:
            assert lines[y][node.x : node.x + node.width] == [" "] * node.width
            lines[y][node.x : node.x + node.width] = f" o {node.label} "
    return ["".join(line) for line in lines]


def read_back(lines):
    def at(x, y):
        return lines[y][x] if 0 <= y < len(lines) and x < len(lines[y]) else " "

    names = {(m.start(), y): m for y, line in enumerate(lines) for m in re.finditer(r" o (\w+) ", line)}
    edges = set()
    for (_, row), name in names.items():
        todo, seen = [(name.end(), row, "l")] if at(name.end(), row) == "─" else [], set()
        while todo:
            x, y, entered = place = todo.pop()
            if place in seen:
                continue
            seen.add(place)
            if at(x, y) == "▶":
                edges.add((names[x + 1, y][1], name[1]))
                continue
            arms = "lr" if (at(x, y), entered) == ("│", "l") else ARMS[at(x, y)]
            assert entered in arms, "a wire ends in the air"
            todo += [(x + dx, y + dy, side) for arm, (dx, dy, side) in STEPS.items() if arm in arms and arm != entered]
    return edges


def random_graph(seed):
    dice = random.Random(seed)
    ids = [f"t{n}{'x' * dice.randrange(6)}" for n in range(dice.randint(1, 22))]
    density, wild = dice.choice([0.05, 0.15, 0.3, 0.7]), dice.random() < 0.3
    edges = [(b, a) for n, a in enumerate(ids) for b in ids[n + 1 :] if dice.random() < density]
    edges += [(dice.choice(ids), dice.choice([*ids, "gone"])) for _ in range(3 * wild)]
    dice.shuffle(ids)
    return Graph(tuple(ids), tuple(edges))


@pytest.mark.parametrize("gap", [1, 2])
def test_the_drawn_lines_are_exactly_the_plans_edges(gap):
    for seed in range(300):
        graph = random_graph(seed)
        drawing = lay_out(graph, 60, gap)
        assert set(drawing.nodes) == set(graph.ids)
        assert read_back(text_of(drawing)) == set(graph.edges), seed


def test_every_todo_can_be_reached_with_the_four_keys():
    for seed in range(100):
        graph = random_graph(seed)
        drawing, reached = lay_out(graph, 40), [graph.ids[0]]
        for todo in reached:
            moves = {walk.upright(drawing, todo, step) for step in (1, -1)}
            reached += sorted(
                (moves | {walk.sideways(drawing, graph, todo, step, None) for step in (1, -1)}) - set(reached)
            )
        assert set(reached) == set(graph.ids), seed


def test_a_diamond_is_drawn_as_one_would_by_hand():
    edges = ("api", "db"), ("ui", "db"), ("docs", "db"), ("e2e", "api"), ("e2e", "ui")
    assert [line.rstrip() for line in text_of(lay_out(Graph(("db", "api", "ui", "docs", "e2e"), edges), 80))] == [
        " o db ─┬─▶ o api ──┬─▶ o e2e",
        "       ├─▶ o ui ───╯",
        "       ╰─▶ o docs",
    ]


def test_wide_and_long_ids_take_their_cells():
    drawing = lay_out(Graph(("請求書", "x" * 99), (("x" * 99, "請求書"),)), 80)
    assert [(node.x, node.width) for node in drawing.nodes.values()] == [(0, 10), (12, 30)]


def test_a_graph_too_tangled_to_read_is_not_drawn():
    ids = tuple(map(str, range(1000)))
    assert lay_out(Graph(ids, (*zip(ids[1:], ids, strict=False), *((ids[-1], todo) for todo in ids[:-2]))), 80) is None
