"""Columns and rows for the todos: each stands one column right of the last that it waits for."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from fleet_tui.core.plan import Graph
from fleet_tui.core.text import one_line
from fleet_tui.ui.graph import wires
from fleet_tui.ui.graph.wires import Net
from fleet_tui.ui.rows import size, split, text_of, width_of

MOST_LABEL = 26
MOST_CELLS = 60_000
"""Columns crossed by all edges together. Past this, a drawing would be slow to make and of no use to read."""


class Key(NamedTuple):
    todo: str
    kind: str = "todo"
    """Or `line`, its wire on the way through a column; or a stand-in for what has no place to its left: `cycle`
    for a todo that stands further right, `missing` for one that does not exist."""


class Node(NamedTuple):
    x: int
    y: int
    column: int
    key: Key
    label: str

    @property
    def width(self) -> int:
        """A space, the state's glyph, a space, the label, and a cell for a mark."""
        return size(self.label) + 4


@dataclass
class Drawing:
    lines: list[str] = field(default_factory=list)
    """The wires, with spaces where the nodes stand."""
    rows: dict[int, list[Node]] = field(default_factory=lambda: defaultdict(list))
    nodes: dict[str, Node] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return max(map(len, self.lines), default=0)

    def add(self, node: Node) -> None:
        self.rows[node.y].append(node)
        if node.key.kind == "todo":
            self.nodes[node.key.todo] = node


Feeds = dict[Key, list[Key]]
"""One column: what in the column before feeds each thing in it."""


def _label(todo: str) -> str:
    """Cut in the middle, since long ids tend to differ at their ends."""
    row = ((one_line(todo, 300), ""),)
    spare, head = width_of(row) - MOST_LABEL, MOST_LABEL // 2
    return text_of(row if spare <= 0 else (*split(row, head)[0], ("…", ""), *split(row, head + spare + 1)[1]))


def lay_out(graph: Graph, width: int, gap: int = 1) -> Drawing | None:
    """None if the graph is too tangled to draw. `width` only decides how todos without edges are packed."""
    needs: dict[Key, list[Key]] = {}
    for todo in graph.walk.order:
        kinds = {n: "cycle" if (todo, n) in graph.walk.closing else "todo" for n in graph.needs[todo]}
        keys = [Key(n, kind if n in graph.needs else "missing") for n, kind in kinds.items()]
        needs |= {key: [] for key in keys if key.kind != "todo"} | {Key(todo): keys}
    level: dict[Key, int] = {}
    last_use: dict[Key, int] = {}
    for key, needed in needs.items():
        level[key] = max((level[n] + 1 for n in needed), default=0)
        last_use.update((n, max(last_use.get(n, 0), level[key])) for n in needed)
    if sum(end - level[key] for key, end in last_use.items()) > MOST_CELLS or len(graph.edges) > MOST_CELLS // 5:
        return None

    def as_of(key: Key, column: int) -> Key:
        return key if level[key] == column else Key(key.todo, f"line {key.kind}")

    drawing, alone = Drawing(), []
    for group in _groups(graph, needs):
        if len(group) == 1:
            alone.append(group[0])
            continue
        columns: list[Feeds] = [{} for _ in range(1 + max(level[key] for key in group))]
        for key in group:
            columns[level[key]][key] = [as_of(n, level[key] - 1) for n in needs[key]]
            for column in range(level[key] + 1, last_use.get(key, 0)):
                columns[column][as_of(key, column)] = [as_of(key, column - 1)]
        _draw_group(drawing, _untangled(columns), gap)
    _pack(drawing, alone, width, gap)
    while drawing.lines and not drawing.lines[-1] and len(drawing.lines) - 1 not in drawing.rows:
        drawing.lines.pop()
    return drawing


def _groups(graph: Graph, needs: dict[Key, list[Key]]) -> list[list[Key]]:
    """The parts that have no edge between them, each in the plan's order."""
    beside: dict[Key, list[Key]] = {key: list(needed) for key, needed in needs.items()}
    for key, needed in needs.items():
        for one in needed:
            beside[one].append(key)
    rank = {todo: number for number, todo in enumerate(graph.ids)}
    groups, seen = [], set[Key]()
    for start in map(Key, graph.ids):
        if start not in seen:
            seen.add(start)
            group = [start]
            for key in group:
                new = [other for other in beside[key] if other not in seen]
                seen.update(new)
                group += new
            groups.append(sorted(group, key=lambda key: rank.get(key.todo, len(rank))))
    return groups


def _untangled(columns: list[Feeds]) -> list[Feeds]:
    """Each column sorted by where its neighbours stand: forwards, backwards, and forwards again."""

    def sort(column: int, other: int, beside: dict[Key, list[Key]]) -> None:
        place = {key: number / len(columns[other]) for number, key in enumerate(columns[other])}
        own = {key: number / len(columns[column]) for number, key in enumerate(columns[column])}
        middle = {key: fmean([place[n] for n in beside[key]]) if beside.get(key) else own[key] for key in own}
        columns[column] = {key: columns[column][key] for key in sorted(own, key=middle.__getitem__)}

    for column in range(1, len(columns)):
        sort(column, column - 1, columns[column])
    for column in reversed(range(len(columns) - 1)):
        sort(column, column + 1, _fed(columns[column + 1]))
    for column in range(1, len(columns)):
        sort(column, column - 1, columns[column])
    return columns


def _fed(feeds: Feeds) -> dict[Key, list[Key]]:
    fed: dict[Key, list[Key]] = {}
    for key, sources in feeds.items():
        for source in sources:
            fed.setdefault(source, []).append(key)
    return fed


def _nets(feeds: Feeds, before: dict[Key, int], rows: dict[Key, int]) -> tuple[list[Net], list[Net]]:
    """Two channels: sources with the same targets split into lanes, and lanes join for targets with the same sources.

    One shared trunk would let a wire be followed from one todo's source into another's target.
    """
    sources: dict[frozenset[Key], list[Key]] = {}
    for source, targets in _fed(feeds).items():
        sources.setdefault(frozenset(targets), []).append(source)
    targets_of: dict[frozenset[Key], list[Key]] = {}
    for target, feeding in feeds.items():
        targets_of.setdefault(frozenset(feeding), []).append(target)
    splits = {group[0]: Net(sorted(before[key] for key in group), []) for group in sources.values()}
    joins = {group[0]: Net([], sorted(rows[key] for key in group)) for group in targets_of.values()}
    lanes = [(source, target) for target in joins for source in feeds[target] if source in splits]
    outs, ins = Counter(source for source, _ in lanes), Counter(target for _, target in lanes)
    taken: set[int] = set()
    for source, target in sorted(lanes, key=lambda lane: (outs[lane[0]] > 1, ins[lane[1]] > 1)):
        wires.free_row(splits[source].left[0] if outs[source] == 1 else joins[target].right[0], taken)
    # Those rows keep most wires straight. Dealing them out from the top keeps lanes from crossing needlessly.
    lanes.sort(key=lambda lane: (splits[lane[0]].left[0] + joins[lane[1]].right[0], splits[lane[0]].left[0]))
    for (source, target), row in zip(lanes, sorted(taken), strict=True):
        splits[source].right.append(row)
        joins[target].left.append(row)
    return list(splits.values()), list(joins.values())


def _draw_group(drawing: Drawing, columns: list[Feeds], gap: int) -> None:
    top, x = len(drawing.lines), 0
    pieces: dict[int, list[tuple[int, str]]] = defaultdict(list)
    before: dict[Key, int] = {}
    for number, feeds in enumerate(columns):
        rows, row = {}, -1
        for key, sources in feeds.items():
            rows[key] = row = max(row + 1, min((before[source] for source in sources), default=0))
        if number:
            for nets in _nets(feeds, before, rows):
                width, lines = wires.draw(nets, gap)
                for y, text in lines.items():
                    pieces[y].append((x, text))
                x += width
            for key, row in rows.items():
                pieces[row * gap].append((x, "──" if key.kind.startswith("line") else "─▶"))
            x += 2
        fed = _fed(columns[number + 1]) if number + 1 < len(columns) else {}
        nodes = {key: Node(x, top + row * gap, number, key, _label(key.todo)) for key, row in rows.items()}
        width = max(node.width for key, node in nodes.items() if not key.kind.startswith("line"))
        for key, node in nodes.items():
            used = 0 if key.kind.startswith("line") else node.width
            pieces[node.y - top].append((x, " " * used + "─" * (width - used) * (key in fed)))
            if used:
                drawing.add(node)
        x, before = x + width, rows
    for y in range(max(pieces) + gap):
        parts, end = [], 0
        for start, text in pieces.get(y, ()):
            parts.append(" " * (start - end) + text)
            end = start + len(text)
        drawing.lines.append("".join(parts))


def _pack(drawing: Drawing, keys: list[Key], width: int, gap: int) -> None:
    """Todos without any edge stand in a grid."""
    cell = max((size(_label(key.todo)) + 5 for key in keys), default=1)
    across, top = max(1, (width + 1) // cell), len(drawing.lines)
    for number, key in enumerate(keys):
        down, column = divmod(number, across)
        drawing.add(Node(column * cell, top + down * gap, column, key, _label(key.todo)))
        drawing.lines += [""] * (top + down * gap + 1 - len(drawing.lines))
        drawing.lines[-1] = " " * ((column + 1) * cell - 1)
