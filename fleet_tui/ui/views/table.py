"""A table that fits its pane: cells wrap, and where even that leaves too little room, each row becomes a short list."""

from itertools import chain, zip_longest

from fleet_tui.ui.rows import Para, Row, fit, joined, size, text_of, toned, width_of, wrap

LEAST_COLUMN = 14
BETWEEN = " │ "


def table(rows: list[list[Row]], width: int) -> list[list[Para]]:
    """Return the paragraphs of each row. The first row is the heading."""
    heading, *body = rows
    widths = _column_widths(rows, width)
    if widths is None:
        return [[Para(joined(heading, BETWEEN))], *(_as_list(heading, row) for row in body)]
    drawn = [_wrapped(row, widths) for row in rows]
    rule = Para((("─┼─".join("─" * column for column in widths), "faint"),))
    body_wraps = any(len(paras) > 1 for paras in drawn[1:])
    for number, paras in enumerate(drawn[:-1]):
        if number == 0 or body_wraps:
            paras.append(rule)
    return drawn


def _column_widths(rows: list[list[Row]], width: int) -> list[int] | None:
    """Narrow the widest columns until the table fits. Return None if they would become too narrow to read."""
    natural = [max(1, *map(width_of, column)) for column in zip_longest(*rows, fillvalue=())]
    widest = max(natural, default=0)
    room = width - len(BETWEEN) * (len(natural) - 1)
    limit = min(width, widest)
    while limit > 0 and sum(min(limit, column) for column in natural) > room:
        limit -= 1
    words = [word for cell in chain(*rows) for word in text_of(cell).split()]
    longest_word = max(map(size, words), default=0)
    if limit < widest and limit < max(LEAST_COLUMN, longest_word):
        return None
    return [min(limit, column) for column in natural]


def _wrapped(row: list[Row], widths: list[int]) -> list[Para]:
    columns = []
    for number, width in enumerate(widths):
        cell = row[number] if number < len(row) else ()
        columns.append(wrap(Para(cell), width))
    lines = zip_longest(*columns, fillvalue=())
    return [Para(joined(map(fit, line, widths), BETWEEN)) for line in lines]


def _as_list(heading: list[Row], row: list[Row]) -> list[Para]:
    """Draw a row as one item of a list, with a line for each cell and its column's name."""
    paras: list[Para] = []
    for name, cell in zip_longest(heading, row, fillvalue=()):
        label = (*toned(name, "dim"), (": ", "dim")) if name else ()
        bullet = "  " if paras else "• "
        paras.append(Para((*label, *cell), ((bullet, "accent"),)))
    return paras
