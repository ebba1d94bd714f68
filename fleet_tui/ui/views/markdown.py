"""Markdown as paragraphs. It loses nothing but the marks that it draws: links, escapes and HTML stay as written."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from fleet_tui.core.text import revealed
from fleet_tui.ui.rows import Block, Lines, Para, Row, Span, width_of
from fleet_tui.ui.views.code import code_lines
from fleet_tui.ui.views.table import table

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MOST_DRAWN = 30_000
"""A longer message is shown as plain text."""
HARD_WRAPPED = 60
"""A line of a paragraph that is this long is taken to run on into the next."""
_BLOCK_MARKS = re.compile(r"^[ \t]*(?:[-+*>#=_]|\d+[.)]|```|~~~)|^(?: {4}|\t)|\|", re.MULTILINE)
_BREAK_OR_FENCE = re.compile(r"^[ \t]*(`{3,}(?!.*`)|~{3,}).*$|\n\n+(?=\S)", re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_TONES = {"strong": "bold", "em": "italic"}


class Piece(NamedTuple):
    """A paragraph, a list's item, a table's row or some code."""

    source: str
    paras: list[Para]


@lru_cache(maxsize=1)
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # not needed for the first screen

    hiding = ["reference", "link", "image", "autolink", "escape", "entity"]
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable([*hiding, "newline"])


def inline(text: str, tone: str = "") -> Row:
    """`__init__`, `2*3*4` and `tests/**/a tests/**/b` keep their marks: only stars around words are emphasis."""
    if "*" not in text and "`" not in text:
        return ((revealed(text), tone),)
    tokens = [t for t in _parser().parseInline(text)[0].children or () if t.content or t.type != "text"]
    drawn, opened = set[int](), list[int]()
    for number, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append(number)
        elif token.nesting < 0 and _stands_apart(tokens, start := opened.pop(), number):
            drawn |= {start, number}
    spans, tones = list[Span](), [tone]
    for number, token in enumerate(tokens):
        if number in drawn:
            tones = [*tones, _TONES[token.tag]] if token.nesting > 0 else tones[:-1]
        else:
            shown = token.markup if token.nesting else token.content
            spans.append((revealed(shown), " ".join(tones + ["run"] * (token.type == "code_inline"))))
    return tuple(("".join(text for text, _ in same), tone) for tone, same in groupby(spans, key=lambda span: span[1]))


def _stands_apart(tokens: list["Token"], start: int, end: int) -> bool:
    before, after = (tokens[n].content if 0 <= n < len(tokens) else "" for n in (start - 1, end + 1))
    glued = re.search(r"[A-Za-z0-9/\\]$", before) or re.match(r"[A-Za-z0-9/\\]|\.\w", after)
    return "_" not in tokens[start].markup and not glued


def _paragraph(text: str, tone: str, lead: Row, hang: Row) -> list[Para]:
    lines: list[str] = []
    runs_on = False
    for line in text.split("\n"):
        lines[-1:] = [f"{lines[-1]} {line.strip()}"] if runs_on else [*lines[-1:], line.strip()]
        runs_on = len(line) >= HARD_WRAPPED and not line.endswith(("  ", "\\"))
    return [Para(inline(line, tone), hang if number else lead, hang) for number, line in enumerate(lines)]


def _cells(line: str, tone: str) -> list[Row]:
    """From the source, for the parser drops those that have no heading."""
    cells = _CELL_BORDER.split(line.lstrip("> \t").rstrip())
    return [inline(cell.strip(), tone) for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _drawn(source: list[str], width: int) -> Iterator[tuple[int, int, list[Para]]]:
    """Each piece, with its first line and the one after its last."""
    tokens, indents, bullet = _parser().parse("\n".join(source)), list[str](), ""
    for number, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        hang = (("".join(indents), "faint"),)
        lead = (("".join(indents)[: -len(bullet)], "faint"), (bullet, "accent")) if bullet else hang
        if token.type == "list_item_open":
            bullet += (own := f"{token.info}{token.markup} " if token.info else "• ")
            indents.append(" " * len(own))
        elif token.type == "blockquote_open":
            indents.append("▌ ")
            bullet += "▌ " * bool(bullet)
        elif token.type in ("list_item_close", "blockquote_close"):
            bullet = ""
            indents.pop()
        elif token.type in ("paragraph_open", "heading_open"):
            tone = {"h1": "accent bold", "h2": "accent bold", "p": ""}.get(token.tag, "bold")
            yield start, end, _paragraph(tokens[number + 1].content, tone, lead, hang)
            bullet = ""
        elif token.type == "table_open":
            lines = [start, *range(start + 2, end)]
            rows = table([_cells(source[n], "bold" * (n == start)) for n in lines], width - width_of(hang))
            for line, paras in zip(lines, rows, strict=True):
                yield line, line + 1 + (line == start), [one._replace(lead=(*hang, *one.lead)) for one in paras]
        elif token.type in ("fence", "code_block"):
            bar, language = (*hang, ("│ ", "faint")), token.info.strip().partition(" ")[0]
            label = [Para(((revealed(token.info.strip()), "dim italic"),), bar, bar)] if language else []
            code = code_lines(revealed(token.content.removesuffix("\n")), language.lower())
            yield start, end, [*label, *(Para(row, bar, bar) for row in code)]
        elif token.type == "hr":
            yield start, end, [Para((("─" * 12, "faint"),), hang)]


def pieces(text: str, width: int) -> list[Piece]:
    """A piece ends in an empty paragraph where an empty line follows it."""
    source, found, done = text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), list[Piece](), 0
    for start, end, paras in [*_drawn(source, width), (len(source), len(source), [])]:
        for line in source[done:start]:
            if line.strip("> \t"):  # the parser passes over an empty item, and over what is nested too deeply
                found.append(Piece(line, [Para(((revealed(line), ""),))]))
            elif found and found[-1].paras[-1] != Para():
                found[-1].paras.append(Para())
        found += [Piece("\n".join(source[start:end]).rstrip(), paras)] * bool(paras)
        done = end
    if found and found[-1].paras[-1] == Para():
        found[-1].paras.pop()
    return found


def _stretches(text: str) -> Iterator[str]:
    """Parts that parse on their own, so that only the last is parsed again while a message streams."""
    start, fence = 0, ""
    for match in _BREAK_OR_FENCE.finditer(text):
        if match[1]:
            closes = match[1].startswith(fence) and match[0].strip() == match[1]
            fence = match[1] if not fence else "" if closes else fence
        elif not fence:
            yield text[start : match.start()]
            start = match.end()
    yield text[start:]


@lru_cache(maxsize=256)
def _stretch(text: str, width: int) -> list[Para]:
    if not _BLOCK_MARKS.search(text):
        return _paragraph(text.strip("\n"), "", (), ())
    return [one for piece in pieces(text, width) for one in piece.paras]


def markdown(text: str, width: int) -> Block:
    if len(text) > MOST_DRAWN:
        return Lines(text)
    return [one for part in _stretches(text) if part.strip() for one in (Para(), *_stretch(part, width))][1:]
