"""The Markdown parser, and the marks within a line: emphasis and code."""

import re
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from fleet_tui.core.text import revealed
from fleet_tui.ui.rows import Row, Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_EMPHASIS_TONES = {"strong": "bold", "em": "italic"}
_RULES_THAT_HIDE_TEXT = ["reference", "link", "image", "autolink", "escape", "entity"]
_ENDS_IN_A_WORD = re.compile(r"[A-Za-z0-9/\\]$")
_STARTS_IN_A_WORD = re.compile(r"[A-Za-z0-9/\\]|\.\w")


@lru_cache(maxsize=1)
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # not needed for the first screen

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable([*_RULES_THAT_HIDE_TEXT, "newline"])


def inline(text: str, tone: str = "") -> Row:
    """Draw a line. Only stars around words are emphasis: `__init__`, `2*3*4` and `a/**/b c/**/d` keep their marks."""
    if "*" not in text and "`" not in text:
        return ((revealed(text), tone),)
    parsed = parser().parseInline(text)[0].children or []
    tokens = [token for token in parsed if token.content or token.type != "text"]
    emphasis = _emphasis_marks(tokens)
    spans: list[Span] = []
    tones = [tone]
    for place, token in enumerate(tokens):
        if place in emphasis and token.nesting > 0:
            tones.append(_EMPHASIS_TONES[token.tag])
        elif place in emphasis:
            tones.pop()
        elif token.nesting:
            spans.append((revealed(token.markup), " ".join(tones)))
        elif token.type == "code_inline":
            spans.append((revealed(token.content), " ".join([*tones, "run"])))
        else:
            spans.append((revealed(token.content), " ".join(tones)))
    return _merged(spans)


def _merged(spans: list[Span]) -> Row:
    """Join neighbouring spans that have the same tone."""
    by_tone = groupby(spans, key=lambda span: span[1])
    return tuple(("".join(text for text, _ in neighbours), tone) for tone, neighbours in by_tone)


def _emphasis_marks(tokens: list["Token"]) -> set[int]:
    """Return the places of the opening and closing marks that are drawn as emphasis."""
    places: set[int] = set()
    opened = []
    for place, token in enumerate(tokens):
        if token.nesting > 0:
            opened.append(place)
        elif token.nesting < 0:
            start = opened.pop()
            if _is_emphasis(tokens, start, place):
                places.update((start, place))
    return places


def _is_emphasis(tokens: list["Token"], start: int, end: int) -> bool:
    """Say whether a pair of marks is made of stars, and stands apart from the words around it."""
    if "_" in tokens[start].markup:
        return False
    before = tokens[start - 1].content if start > 0 else ""
    after = tokens[end + 1].content if end + 1 < len(tokens) else ""
    return not _ENDS_IN_A_WORD.search(before) and not _STARTS_IN_A_WORD.match(after)
