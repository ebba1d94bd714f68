"""A table that fits its pane: cells wrap, and where even that leaves too little room, each row becomes a short list."""

from itertools import zip_longest

from fleet_tui.ui.rows import Para, Row, fit, joined, size, text_of, toned, width_of, wrap

LEAST_COLUMN = 14
BETWEEN = " │ "


def table(rows: list[list[Row]], width: int) -> list[list[Para]]:
    """The paragraphs of each row. The first row is the heading."""
    columns = list(zip_longest(*rows, fillvalue=()))
    natural = [max(1, *map(width_of, column)) for column in columns]
    room, most = width - len(BETWEEN) * (len(columns) - 1), min(width, max(natural, default=0))
    while most > 0 and sum(min(most, one) for one in natural) > room:
        most -= 1
    longest_word = max((size(word) for row in rows for cell in row for word in text_of(cell).split()), default=0)
    if most < min(max(natural, default=0), max(LEAST_COLUMN, longest_word)):
        return [[Para(joined(rows[0], BETWEEN))], *(_listed(rows[0], row) for row in rows[1:])]
    widths = [min(most, one) for one in natural]
    drawn = [_wrapped(row, widths) for row in rows]
    rule = Para((("─┼─".join("─" * one for one in widths), "faint"),))
    ruled = any(len(paras) > 1 for paras in drawn[1:])
    return [paras + [rule] * (number + 1 < len(rows) and (ruled or not number)) for number, paras in enumerate(drawn)]


def _wrapped(row: list[Row], widths: list[int]) -> list[Para]:
    cells = [wrap(Para(row[column] if column < len(row) else ()), width) for column, width in enumerate(widths)]
    lines = zip_longest(*cells, fillvalue=())
    return [Para(joined(map(fit, line, widths), BETWEEN)) for line in lines]


def _listed(heading: list[Row], row: list[Row]) -> list[Para]:
    named = (((*toned(name, "dim"), (": ", "dim")) if name else (), cell) for name, cell in zip_longest(heading, row))
    return [
        Para((*name, *(cell or ())), (("  " if number else "• ", "accent"),))
        for number, (name, cell) in enumerate(named)
    ]
