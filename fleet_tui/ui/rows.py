"""Rows of toned text, and how they are cut and wrapped. Nothing here is markup, so nothing can be injected."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, overload

from rich.cells import cell_len, chop_cells, set_cell_size

from fleet_tui.core.text import clean

Span = tuple[str, str]
"""Clean text on one line, and its tone."""
Row = tuple[Span, ...]

_WORDS = re.compile(r"[^ ]+ *| +")
_PIECE = 2000


def size(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def width_of(row: Row) -> int:
    return sum(size(text) for text, _ in row)


def text_of(row: Row) -> str:
    return "".join(text for text, _ in row)


def toned(row: Row, more: str) -> Row:
    return tuple((text, f"{tone} {more}") for text, tone in row)


def joined(parts: Iterable[Row], between: str = " · ") -> Row:
    return tuple(span for part in parts if part for span in ((between, "faint"), *part))[1:]


def split(row: Row, at: int) -> tuple[Row, Row]:
    """The cells before and from `at`. A wide character that lies across it becomes spaces."""
    for index, (text, tone) in enumerate(row):
        cells = size(text)
        if cells > at:
            if text.isascii():
                before, after = text[:at], text[at:]
            else:
                before = set_cell_size(text, at)
                whole = text.startswith(before)
                after = text[len(before) :] if whole else " " + text[len(before) :]
            return (*row[:index], (before, tone)), ((after, tone), *row[index + 1 :])
        at -= cells
    return row, ()


def cut(row: Row, width: int) -> Row:
    if width_of(row) <= width:
        return row
    return (*split(row, width - 1)[0], ("…", "dim")) if width > 0 else ()


def fit(row: Row, width: int) -> Row:
    """Exactly `width` cells."""
    spare = width - width_of(row)
    return (*row, (" " * spare, "")) if spare >= 0 else cut(row, width)


def spread(left: Row, right: Row, width: int) -> Row:
    """Both ends of a line; the left one gives way."""
    right = cut(right, width)
    return (*fit(cut(left, width - width_of(right) - bool(right)), width - width_of(right)), *right)


def marked(row: Row, start: int, end: int, tone: str) -> Row:
    before, rest = split(row, start)
    middle, after = split(rest, end - start)
    return (*before, *toned(middle, tone), *after)


class Para(NamedTuple):
    """A line that wraps."""

    body: Row = ()
    lead: Row = ()
    """Before its first row."""
    hang: Row | None = None
    """Before its other rows; by default, as many spaces."""
    tail: Row | None = None
    """If given, the line is cut instead of wrapped, and this stands at its right end."""


Block = Sequence[Para]


def para(text: str, tone: str = "", lead: Row = ()) -> Para:
    return Para(((clean(text).replace("\n", " "), tone),), lead)


def line(*body: Span, tail: Row = ()) -> Para:
    return Para(body, tail=tail)


@lru_cache(maxsize=2048)
def wrap(one: Para, width: int) -> tuple[Row, ...]:
    if one.tail is not None:
        return (spread((*one.lead, *one.body), one.tail, width),)
    indent = width_of(one.lead)
    room = max(2, width - indent)
    if width_of(one.body) <= room:
        return ((*one.lead, *one.body),)
    rows: list[list[Span]] = [[]]
    used = 0
    words = [(word, tone) for text, tone in one.body for word in _WORDS.findall(text)]
    for number, (word, tone) in enumerate(words):
        needed = size(word.rstrip(" "))
        glued = 0 if word[-1] == " " or number + 1 == len(words) else size(words[number + 1][0].rstrip(" "))
        if used and glued and needed + glued <= room < used + needed + glued:  # a word may change its tone midway
            rows.append([])
            used = 0
        for piece in chop_cells(word.rstrip(" "), room) if needed > room else [word]:
            if used and used + min(needed, size(piece)) > room:
                rows.append([])
                used = 0
            row = rows[-1]
            row[-1:] = [(row[-1][0] + piece, tone)] if row and row[-1][1] == tone else [*row[-1:], (piece, tone)]
            used += size(piece)
        if needed > room and word.endswith(" "):
            rows[-1].append((" ", tone))
            used += 1
    hang = ((" " * indent, ""),) if one.hang is None else one.hang
    return tuple((*(hang if number else one.lead), *split(tuple(row), room)[0]) for number, row in enumerate(rows))


class Lines(Sequence[Para]):
    """A text's lines as paragraphs, each made only when it is looked at: a pane shows a few of a million."""

    def __init__(self, text: str, tone: str = "", lead: Row = (), head: Sequence[Para] = ()) -> None:
        self.texts = text.replace("\r\n", "\n").split("\n") if text else []
        if len(text) > _PIECE and max(map(len, self.texts)) > _PIECE:
            pieces = re.compile(rf".{{1,{_PIECE}}}(?: |$)|.{{1,{_PIECE}}}")
            self.texts = [piece for whole in self.texts for piece in pieces.findall(whole) or [""]]
        self._tone, self._lead, self._head = tone, lead, head

    def __len__(self) -> int:
        return len(self._head) + len(self.texts)

    @overload
    def __getitem__(self, index: int) -> Para: ...

    @overload
    def __getitem__(self, index: slice) -> list[Para]: ...

    def __getitem__(self, index: int | slice) -> Para | list[Para]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        if index < len(self._head):
            return self._head[index]
        return self.made(self.texts[index - len(self._head)])

    def made(self, text: str) -> Para:
        return Para(((clean(text), self.tone(text)),), self._lead, self._lead)

    def tone(self, text: str) -> str:
        return self._tone


class CutLines(Lines):
    """Each on one row."""

    def made(self, text: str) -> Para:
        return super().made(text)._replace(tail=())


def diff_tone(text: str) -> str:
    if text.startswith(("+++ ", "--- ", "diff ", "index ", "create file", "new file")):
        return "dim"
    return {"+": "ok", "-": "bad", "~": "warn", "@": "accent"}.get(text[:1], "")


class DiffLines(Lines):
    def tone(self, text: str) -> str:
        return diff_tone(text)


def diff_lines(diff: str, head: Sequence[Para] = ()) -> DiffLines:
    """A diff of one file needs no header: whoever shows it names the file."""
    single = diff.count("\ndiff --git ") + diff.startswith("diff --git ") == 1
    return DiffLines((diff[diff.find("\n@@") + 1 :] if single else diff).strip("\n"), head=head)
