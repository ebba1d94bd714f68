"""Code, highlighted."""

from functools import lru_cache
from typing import TYPE_CHECKING

from fleet_tui.ui.rows import Row, Span, diff_tone

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LINES_AT_ONCE = 40
"""Each such part is highlighted once, so code that streams costs no more as it grows."""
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
    return next((tone for name, tone in _TONES.items() if str(kind).startswith(name)), "")


@lru_cache(maxsize=128)
def _highlighted(code: str, language: str) -> list[Row]:
    lexer = _lexer(language) if language and len(code) <= MOST_HIGHLIGHTED else None
    tokens = list(lexer.get_tokens(f"{code}\n")) if lexer else []
    if "".join(text for _, text in tokens) != f"{code}\n":  # some lexers drop what they do not expect
        return [((line, ""),) for line in code.split("\n")]
    rows: list[list[Span]] = [[]]
    for kind, text in tokens:
        for number, part in enumerate(text.split("\n")):
            rows += [[]] * bool(number)
            rows[-1].append((part, _tone(kind)))
    return [tuple(row) for row in rows[:-1]]


def code_lines(code: str, language: str) -> list[Row]:
    lines = code.split("\n")
    if language in ("diff", "patch"):
        return [((line, diff_tone(line)),) for line in lines]
    parts = ("\n".join(lines[start : start + LINES_AT_ONCE]) for start in range(0, len(lines), LINES_AT_ONCE))
    return [row for part in parts for row in _highlighted(part, language)]
