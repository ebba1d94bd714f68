"""The summary's table of todos. It has as many columns as there is room for."""

from collections.abc import Sequence
from typing import NamedTuple

from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.output import summary
from fleet_tui.ui.rows import Para, Row, Span, fit, line, size
from fleet_tui.ui.views import checks, marks

_GAP = ("  ", "")
_SIGN_WIDTH = 2
LONGEST_NAME = 36
LONGEST_TEXT = 200
_CLAIMS = (
    ("todo", LONGEST_NAME),
    ("state", LONGEST_NAME),
    ("time", LONGEST_NAME),
    ("tokens", LONGEST_NAME),
    ("files", 24),
    ("title", 24),
    ("title", LONGEST_TEXT),
    ("worker", LONGEST_NAME),
    ("files", LONGEST_TEXT),
)
"""The columns claim up to these widths, in this order. A first claim is met whole or not at all."""
_FROM_LEFT_TO_RIGHT = ("todo", "state", "title", "time", "tokens", "worker", "files")


class Table(NamedTuple):
    heading: Row
    rows: list[Para]


def _state(run: Run, todo: summary.Line) -> Span:
    """A done todo whose check casts doubt on it says so."""
    words, tone = checks.word(run, todo.id)
    if todo.state == "done" and tone in ("bad", "warn"):
        return words, tone
    return marks.word(todo.state)


def _cells(run: Run, todo: summary.Line) -> dict[str, Span]:
    return {
        "todo": (one_line(todo.id, LONGEST_NAME), "bold"),
        "state": _state(run, todo),
        "title": (one_line(todo.title, LONGEST_TEXT), ""),
        "time": (todo.time, "dim"),
        "tokens": (todo.tokens, "dim"),
        "worker": ("" if todo.workers == todo.id else one_line(todo.workers, LONGEST_NAME), "dim"),
        "files": (one_line(listing(todo.files)), "dim"),
    }


def _widths(cells: list[dict[str, Span]], room: int) -> dict[str, int]:
    """Return the width of each column that has something to show and fits, from left to right."""
    wanted = {}
    for name in _FROM_LEFT_TO_RIGHT:
        if widest := max((size(row[name][0]) for row in cells), default=0):
            wanted[name] = max(widest, len(name))
    widths: dict[str, int] = {}
    for name, most in _CLAIMS:
        if name not in wanted:
            continue
        spare = room - sum(width + len(_GAP[0]) for other, width in widths.items() if other != name)
        claimed = min(wanted[name], most)
        if name in widths:
            widths[name] = min(claimed, spare)
        elif claimed <= spare:
            widths[name] = claimed
    return {name: widths[name] for name in _FROM_LEFT_TO_RIGHT if name in widths}


def _row(cells: dict[str, Span], widths: dict[str, int]) -> Row:
    spans: list[Span] = []
    for name, width in widths.items():
        spans += [*fit((cells[name],), width), _GAP]
    return tuple(spans[:-1])


def table(run: Run, todos: Sequence[str], width: int) -> Table:
    by_id = {todo.id: todo for todo in summary.lines(run)}
    lines = [by_id[todo] for todo in todos]
    cells = [_cells(run, todo) for todo in lines]
    widths = _widths(cells, width - _SIGN_WIDTH)
    heading = (_GAP, *_row({name: (name, "dim") for name in widths}, widths))
    return Table(
        heading, [line(marks.glyph(todo.state), *_row(its, widths)) for todo, its in zip(lines, cells, strict=True)]
    )
