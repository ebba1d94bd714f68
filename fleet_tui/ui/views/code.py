"""Code as highlighted rows."""

from functools import lru_cache
from typing import TYPE_CHECKING

from fleet_tui.ui.rows import Row, Span, diff_tone

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LINES_AT_ONCE = 40
"""Code is highlighted in parts of this many lines, each of them once, so streaming costs no more as it grows."""
MOST_HIGHLIGHTED = 5000
_TONES = {
    "Token.Comment": "dim",
    "Token.Keyword": "accent",
    "Token.Operator.Word": "accent",
    "Token.Literal.String": "ok",
    "Token.Literal.Number": "warn",
    "Token.Name.Function": "run",
    "Token.Name.Class": "run",
    "Token.Name.Builtin": "run",
    "Token.Name.Tag": "run",
    "Token.Name.Decorator": "warn",
}


@lru_cache(maxsize=32)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name  # not needed for the first screen

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ValueError:
        return None


@lru_cache(maxsize=256)
def _tone(kind: object) -> str:
    for name, tone in _TONES.items():
        if str(kind).startswith(name):
            return tone
    return ""


def _plain(code: str) -> list[Row]:
    return [((line, ""),) for line in code.split("\n")]


@lru_cache(maxsize=128)
def _highlighted(code: str, language: str) -> list[Row]:
    if not language or len(code) > MOST_HIGHLIGHTED:
        return _plain(code)
    lexer = _lexer(language)
    if lexer is None:
        return _plain(code)
    tokens = list(lexer.get_tokens(f"{code}\n"))
    if "".join(text for _, text in tokens) != f"{code}\n":  # some lexers drop what they do not expect
        return _plain(code)
    rows: list[Row] = []
    spans: list[Span] = []
    for kind, text in tokens:
        tone = _tone(kind)
        *line_ends, rest = text.split("\n")
        for line_end in line_ends:
            rows.append((*spans, (line_end, tone)))
            spans = []
        spans.append((rest, tone))
    return rows


def code_lines(code: str, language: str) -> list[Row]:
    lines = code.split("\n")
    if language in ("diff", "patch"):
        return [((line, diff_tone(line)),) for line in lines]
    rows: list[Row] = []
    for start in range(0, len(lines), LINES_AT_ONCE):
        rows += _highlighted("\n".join(lines[start : start + LINES_AT_ONCE]), language)
    return rows
