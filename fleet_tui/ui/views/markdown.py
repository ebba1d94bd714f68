"""A plan's Markdown as blocks that can each be highlighted and commented on. HTML and links stay text."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from fleet_tui.core.text import clean
from fleet_tui.ui.rows import Lines, Para, Row, Span, fit, joined, toned, width_of

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_TONES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}


class PlanBlock(NamedTuple):
    key: tuple[str, int]
    """Its source, and how many blocks before it have the same."""
    paras: list[Para]


def _inline(token: Token) -> Row:
    spans: list[Span] = []
    tones: list[str] = []
    target = ""
    for child in token.children or ():
        name, _, edge = child.type.rpartition("_")
        if name in _TONES:
            tones = [*tones, _TONES[name]] if edge == "open" else tones[:-1]
            target = str(child.attrs.get("href", target))
            if child.type == "link_close" and child.markup != "autolink":
                spans.append((clean(f" ({target})"), "dim"))
        elif text := " " if child.type.endswith("break") else child.content:
            spans.append((clean(text).replace("\n", " "), " ".join(tones + ["run"] * (child.type == "code_inline"))))
    return tuple(spans)


def _table(tokens: list[Token]) -> list[tuple[Token, Para]]:
    rows: list[tuple[Token, list[Row]]] = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append((token, []))
        elif token.type == "inline":
            rows[-1][1].append(toned(_inline(token), "bold" * (len(rows) == 1)))
    widths = [min(24, max(map(width_of, column))) for column in zip(*(cells for _, cells in rows), strict=True)]
    return [
        (token, Para(joined((fit(c, max(w, width_of(c))) for c, w in zip(cells, widths, strict=True)), " │ ")))
        for token, cells in rows
    ]


@lru_cache(maxsize=2)
def plan_blocks(text: str) -> list[PlanBlock]:
    source, tokens = text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), _PARSER.parse(text)
    blocks: list[PlanBlock] = []
    seen = Counter[str]()
    indents: list[str] = []
    bullet, table_start = "", None

    def add(token: Token, paras: list[Para]) -> None:
        start, end = token.map or (0, 0)
        about = "\n".join(source[start:end]).rstrip()
        blocks.append(PlanBlock((about, seen[about]), paras))
        seen[about] += 1

    for number, token in enumerate(tokens):
        hang = (("".join(indents), "faint"),)
        lead = (("".join(indents[:-1]), "faint"), (bullet, "accent")) if bullet else hang
        if token.type == "list_item_open":
            bullet = f"{token.info}. " if token.info else "• "
            indents.append(" " * len(bullet))
        elif token.type == "blockquote_open":
            indents.append("▌ ")
        elif token.type in ("list_item_close", "blockquote_close"):
            indents.pop()
        elif token.type == "table_open":
            table_start = number
        elif token.type == "table_close":
            for row, one in _table(tokens[table_start:number]):
                add(row, [one._replace(lead=hang)])
            table_start = None
        elif token.type == "inline" and table_start is None:
            tone = {"h1": "accent bold", "h2": "accent bold", "p": ""}.get(tokens[number - 1].tag, "bold")
            add(token, [Para(toned(_inline(token), tone), lead, hang)])
            bullet = ""
        elif token.type in ("fence", "code_block"):
            add(token, list(Lines(token.content.rstrip("\n") or " ", "run", (*hang, ("│ ", "faint")))))
        elif token.type == "hr":
            add(token, [Para((("─" * 12, "faint"),))])
        if token.level == 0 and token.nesting <= 0 and blocks and blocks[-1].paras[-1] != Para():
            blocks[-1].paras.append(Para())
    if blocks:
        blocks[-1].paras.pop()
    return blocks
