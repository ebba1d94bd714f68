"""Moving through a drawn graph with four keys."""

from fleet_tui.core.plan import Graph
from fleet_tui.ui.graph.layout import Drawing


def sideways(drawing: Drawing, graph: Graph, todo: str, step: int, came_from: str | None) -> str:
    """Along an edge, by preference the one just walked; with no edge that way, to the next todo in the row."""
    here = drawing.nodes[todo]
    linked = (graph.needed_by if step > 0 else graph.needs)[todo]
    if came_from in linked and came_from in drawing.nodes:
        return came_from
    choices = [drawing.nodes[other] for other in linked if other in drawing.nodes and other != todo]
    if not (graph.needs[todo] or graph.needed_by[todo]):
        choices = [node for node in drawing.rows[here.y] if (node.x - here.x) * step > 0]
    return min(choices, key=lambda node: (abs(node.y - here.y), abs(node.x - here.x)), default=here).key.todo


def upright(drawing: Drawing, todo: str, step: int) -> str:
    """Within the column; past its end, to the nearest todo that way."""
    here = drawing.nodes[todo]
    choices = (node for node in drawing.nodes.values() if (node.y - here.y) * step > 0)
    best = min(choices, key=lambda n: (n.column != here.column, abs(n.y - here.y), abs(n.x - here.x)), default=here)
    return best.key.todo
