"""Markdown as paragraphs. It loses nothing but the marks that it draws: links, escapes and HTML stay as written."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from fleet_tui.core.text import revealed
from fleet_tui.ui.rows import Block, Lines, Para, Row, width_of
from fleet_tui.ui.views.code import code_lines
from fleet_tui.ui.views.inline import inline, parser
from fleet_tui.ui.views.marks import BLANK
from fleet_tui.ui.views.table import table

if TYPE_CHECKING:
    from markdown_it.token import Token

MOST_DRAWN = 30_000
"""A longer message is shown as plain text."""
HARD_WRAPPED = 60
"""A line of a paragraph that is this long is taken to run on into the next."""
_BLOCK_MARKS = re.compile(r"^[ \t]*(?:[-+*>#=_]|\d+[.)]|```|~~~)|^(?: {4}|\t)|\|", re.MULTILINE)
_BULLETS = r"(?:(?:[-+*]|\d+[.)])[ \t]+)*"
_BREAK_OR_FENCE = re.compile(rf"^[ \t]*{_BULLETS}(?P<fence>`{{3,}}(?!.*`)|~{{3,}}).*$|\n\n+(?=\S)", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_TONES_BY_TAG = {"h1": "accent bold", "h2": "accent bold", "p": ""}
_QUOTE_BAR = "▌ "
_CODE_BAR = ("│ ", "faint")


class Piece(NamedTuple):
    """A paragraph, a list's item, a table's row or some code."""

    source: str
    paras: list[Para]


class _Drawn(NamedTuple):
    """A piece's paragraphs, and which lines of the source they were drawn from."""

    start: int
    end: int
    """This is the line after its last."""
    paras: list[Para]


class _Margin:
    """What stands to the left of the text, inside the lists and quotes that are open."""

    def __init__(self) -> None:
        self._indents: list[str] = []
        self._bullets = ""
        """These wait for the next paragraph. There are several if lists open within each other on one line."""

    def open_item(self, token: "Token") -> None:
        bullet = f"{token.info}{token.markup} " if token.info else "• "
        self._bullets += bullet
        self._indents.append(" " * len(bullet))

    def open_quote(self) -> None:
        self._indents.append(_QUOTE_BAR)
        if self._bullets:
            self._bullets += _QUOTE_BAR

    def close(self) -> None:
        self._bullets = ""
        self._indents.pop()

    @property
    def hang(self) -> Row:
        return (("".join(self._indents), "faint"),)

    def take_lead(self) -> Row:
        """Return the margin of a paragraph's first row. It has the waiting bullets, which are shown only once."""
        if not self._bullets:
            return self.hang
        before_bullets = "".join(self._indents)[: -len(self._bullets)]
        lead = (before_bullets, "faint"), (self._bullets, "accent")
        self._bullets = ""
        return lead


def _paragraph(text: str, tone: str, lead: Row, hang: Row) -> list[Para]:
    lines: list[str] = []
    runs_on = False
    for line in text.split("\n"):
        if runs_on:
            lines[-1] += f" {line.strip()}"
        else:
            lines.append(line.strip())
        runs_on = len(line) >= HARD_WRAPPED and not line.endswith(("  ", "\\"))
    paras = [Para(inline(lines[0], tone), lead, hang)]
    paras += [Para(inline(line, tone), hang, hang) for line in lines[1:]]
    return paras


def _cells(line: str, tone: str) -> list[Row]:
    """Read a table's row from the source, because the parser drops the cells that have no heading."""
    cells = _CELL_BORDER.split(line.lstrip("> \t").rstrip())
    if not cells[0]:
        cells = cells[1:]
    if cells and not cells[-1]:
        cells = cells[:-1]
    return [inline(cell.strip(), tone) for cell in cells]


def _table_rows(source: list[str], start: int, end: int, hang: Row, width: int) -> Iterator[_Drawn]:
    body_start = start + 2  # after the heading and the line of dashes
    rows = [_cells(source[start], "bold")]
    rows += [_cells(line, "") for line in source[body_start:end]]
    heading, *body = table(rows, width - width_of(hang))
    yield _Drawn(start, body_start, _indented(heading, hang))
    for number, paras in enumerate(body, body_start):
        yield _Drawn(number, number + 1, _indented(paras, hang))


def _indented(paras: list[Para], indent: Row) -> list[Para]:
    return [paragraph._replace(lead=(*indent, *paragraph.lead)) for paragraph in paras]


def _code(token: "Token", lead: Row, hang: Row) -> list[Para]:
    bar = (*hang, _CODE_BAR)
    info = token.info.strip()
    language = info.partition(" ")[0].lower()
    rows: list[Row] = []
    if language:
        rows.append(((revealed(info), "dim italic"),))
    rows += code_lines(revealed(token.content.removesuffix("\n")), language)
    paras = [Para(row, bar, bar) for row in rows]
    if paras:
        paras[0] = paras[0]._replace(lead=(*lead, _CODE_BAR))
    return paras


def _draw(source: list[str], width: int) -> Iterator[_Drawn]:
    tokens = parser().parse("\n".join(source))
    margin = _Margin()
    for place, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "list_item_open":
            margin.open_item(token)
        elif token.type == "blockquote_open":
            margin.open_quote()
        elif token.type in ("list_item_close", "blockquote_close"):
            margin.close()
        elif token.type in ("paragraph_open", "heading_open"):
            text = tokens[place + 1].content
            tone = _TONES_BY_TAG.get(token.tag, "bold")
            yield _Drawn(start, end, _paragraph(text, tone, margin.take_lead(), margin.hang))
        elif token.type == "table_open":
            yield from _table_rows(source, start, end, margin.hang, width)
        elif token.type in ("fence", "code_block"):
            yield _Drawn(start, end, _code(token, margin.take_lead(), margin.hang))
        elif token.type == "hr":
            yield _Drawn(start, end, [Para((("─" * 12, "faint"),), margin.take_lead(), margin.hang)])


def pieces(text: str, width: int) -> list[Piece]:
    """Draw the text piece by piece. A piece ends in an empty paragraph where an empty line follows it."""
    source = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    found: list[Piece] = []
    next_line = 0
    for start, end, paras in _draw(source, width):
        _add_skipped_lines(found, source[next_line:start])
        if paras:
            found.append(Piece("\n".join(source[start:end]).rstrip(), paras))
        next_line = end
    _add_skipped_lines(found, source[next_line:])
    if found and found[-1].paras[-1] == BLANK:
        found[-1].paras.pop()
    return found


def _add_skipped_lines(found: list[Piece], lines: list[str]) -> None:
    """Add the lines that the parser passes over: empty ones, an empty item, and what is nested too deeply."""
    for line in lines:
        if line.strip("> \t"):
            found.append(Piece(line, [Para(((revealed(line), ""),))]))
        elif found and found[-1].paras[-1] != BLANK:
            found[-1].paras.append(BLANK)


def _stretches(text: str) -> Iterator[str]:
    """Yield parts that parse on their own, so that only the last is parsed again while a message streams."""
    start = 0
    open_fence = ""
    for match in _BREAK_OR_FENCE.finditer(text):
        fence = match["fence"]
        if open_fence:
            if fence and fence.startswith(open_fence) and match[0].strip() == fence:
                open_fence = ""
        elif fence:
            open_fence = fence
        else:
            yield text[start : match.start()]
            start = match.end()
    yield text[start:]


@lru_cache(maxsize=256)
def _draw_stretch(text: str, width: int) -> list[Para]:
    if not _BLOCK_MARKS.search(text):
        return _paragraph(text.strip("\n"), "", (), ())
    return [paragraph for piece in pieces(text, width) for paragraph in piece.paras]


def markdown(text: str, width: int) -> Block:
    if len(text) > MOST_DRAWN:
        return Lines(text)
    paras: list[Para] = []
    for stretch in _stretches(text):
        if stretch.strip():
            paras.append(BLANK)
            paras += _draw_stretch(stretch, width)
    return paras[1:]  # no empty line stands before the first stretch
