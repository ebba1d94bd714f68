"""Rows of toned text, and how they are cut and wrapped. Nothing here is markup, so nothing can be injected."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, overload

from rich.cells import cell_len, chop_cells, set_cell_size

from fleet_tui.core.text import clean

Span = tuple[str, str]
"""A span is clean text on one line, and its tone."""
Row = tuple[Span, ...]

_WORDS = re.compile(r"[^ ]+ *| +")
_LONGEST_LINE = 2000
_PART_OF_A_LONG_LINE = re.compile(rf".{{1,{_LONGEST_LINE}}}(?: |$)|.{{1,{_LONGEST_LINE}}}")
_DIFF_HEADERS = ("+++ ", "--- ", "diff ", "index ", "create file", "new file")
_DIFF_TONES = {"+": "ok", "-": "bad", "~": "warn", "@": "accent"}


def size(text: str) -> int:
    """Return the number of cells that the text takes."""
    return len(text) if text.isascii() else cell_len(text)


def width_of(row: Row) -> int:
    return sum(size(text) for text, _ in row)


def text_of(row: Row) -> str:
    return "".join(text for text, _ in row)


def phrase(text: str, tone: str = "") -> Row:
    """Return a row of one span. If there is no text the row is empty, and `joined` leaves it out."""
    return ((text, tone),) if text else ()


def toned(row: Row, added_tone: str) -> Row:
    return tuple((text, f"{tone} {added_tone}") for text, tone in row)


def joined(parts: Iterable[Row], between: str = " · ") -> Row:
    """Join the rows that are not empty, with a faint separator between them."""
    spans: list[Span] = []
    for part in parts:
        if part and spans:
            spans.append((between, "faint"))
        spans += part
    return tuple(spans)


def split(row: Row, at: int) -> tuple[Row, Row]:
    """Return the cells before `at`, and the rest. A wide character that lies across it becomes spaces."""
    for index, (text, tone) in enumerate(row):
        cells = size(text)
        if cells > at:
            before, after = _split_text(text, at)
            return (*row[:index], (before, tone)), ((after, tone), *row[index + 1 :])
        at -= cells
    return row, ()


def _split_text(text: str, at: int) -> tuple[str, str]:
    if text.isascii():
        return text[:at], text[at:]
    before = set_cell_size(text, at)
    after = text[len(before) :]
    if text.startswith(before):
        return before, after
    return before, " " + after


def cut(row: Row, width: int) -> Row:
    """Shorten a row that is too wide, and end it with an ellipsis."""
    if width_of(row) <= width:
        return row
    if width <= 0:
        return ()
    kept, _ = split(row, width - 1)
    return (*kept, ("…", "dim"))


def shed(row: Row, width: int) -> Row:
    """Shorten a row that is too wide. What is dim at its end, such as a clock, goes whole before the rest is cut."""
    while len(row) > 1 and row[-1][1] in ("dim", "faint") and (width_of(row) > width or row[-1][1] == "faint"):
        row = row[:-1]
    return cut(row, width)


def cut_start(text: str, width: int) -> str:
    """Shorten a text that is too wide by putting an ellipsis in place of its start."""
    if size(text) <= width:
        return text
    if width <= 0:
        return ""
    _, end = _split_text(text, size(text) - width + 1)
    return "…" + end


def fit(row: Row, width: int) -> Row:
    """Pad or cut the row to exactly `width` cells."""
    spare = width - width_of(row)
    if spare < 0:
        return cut(row, width)
    return (*row, (" " * spare, ""))


def spread(left: Row, right: Row, width: int) -> Row:
    """Put two rows at the two ends of a line. Where both do not fit, the left one is cut first."""
    right = cut(right, width)
    room = width - width_of(right)
    gap = 1 if right else 0
    return (*fit(cut(left, room - gap), room), *right)


def marked(row: Row, start: int, end: int, tone: str) -> Row:
    """Add a tone to the cells from `start` up to `end`."""
    before, rest = split(row, start)
    middle, after = split(rest, end - start)
    return (*before, *toned(middle, tone), *after)


class Para(NamedTuple):
    """A paragraph: a line of text that wraps into rows."""

    body: Row = ()
    lead: Row = ()
    """This stands before the first row."""
    hang: Row | None = None
    """This stands before the other rows. The default is spaces as wide as the lead."""
    tail: Row | None = None
    """If given, the line is cut instead of wrapped, and this stands at its right end."""


Block = Sequence[Para]


def para(text: str, tone: str = "", lead: Row = ()) -> Para:
    """Make a paragraph of any text, which is cleaned first."""
    return Para(((clean(text).replace("\n", " "), tone),), lead)


def line(*body: Span, tail: Row = ()) -> Para:
    """Make a paragraph that is cut to one row."""
    return Para(body, tail=tail)


@lru_cache(maxsize=2048)
def wrap(paragraph: Para, width: int) -> tuple[Row, ...]:
    body, lead, hang, tail = paragraph
    if tail is not None:
        return (spread((*lead, *body), tail, width),)
    indent = width_of(lead)
    room = max(2, width - indent)
    if width_of(body) <= room:
        return ((*lead, *body),)
    if hang is None:
        hang = ((" " * indent, ""),)
    rows: list[Row] = []
    for spans in _break_into_rows(body, room):
        start = hang if rows else lead
        visible, _ = split(tuple(spans), room)
        rows.append((*start, *visible))
    return tuple(rows)


def _break_into_rows(body: Row, room: int) -> list[list[Span]]:
    """Fill rows word by word. The spaces at the end of a row may reach beyond `room`."""
    rows: list[list[Span]] = [[]]
    used = 0
    words = [(word, tone) for text, tone in body for word in _WORDS.findall(text)]
    for following, (word, tone) in enumerate(words, 1):
        needed = size(word.rstrip(" "))
        ends_in_space = word[-1] == " "
        if used and not ends_in_space and following < len(words):
            # A word may change its tone midway. Its two parts stay on one row.
            rest = size(words[following][0].rstrip(" "))
            if rest and needed + rest <= room and used + needed + rest > room:
                rows.append([])
                used = 0
        is_too_long = needed > room
        pieces = chop_cells(word.rstrip(" "), room) if is_too_long else [word]
        for piece in pieces:
            cells = size(piece)
            if used and used + min(needed, cells) > room:
                rows.append([])
                used = 0
            row = rows[-1]
            if row and row[-1][1] == tone:
                row[-1] = (row[-1][0] + piece, tone)
            else:
                row.append((piece, tone))
            used += cells
        if is_too_long and ends_in_space:
            rows[-1].append((" ", tone))
            used += 1
    return rows


def _lines_of(text: str) -> list[str]:
    """Split the text into lines, and each very long line into several."""
    if not text:
        return []
    lines = text.replace("\r\n", "\n").split("\n")
    if len(text) <= _LONGEST_LINE or max(map(len, lines)) <= _LONGEST_LINE:
        return lines
    parts: list[str] = []
    for whole in lines:
        parts += _PART_OF_A_LONG_LINE.findall(whole) if whole else [""]
    return parts


class Lines(Sequence[Para]):
    """A text's lines as paragraphs, each made only when it is looked at: a pane shows a few of a million."""

    def __init__(self, text: str, tone: str = "", lead: Row = (), head: Sequence[Para] = ()) -> None:
        self.texts = _lines_of(text)
        self._tone = tone
        self._lead = lead
        self._head = head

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
        return self.paragraph(self.texts[index - len(self._head)])

    def paragraph(self, text: str) -> Para:
        return Para(((clean(text), self.tone(text)),), self._lead, self._lead)

    def tone(self, text: str) -> str:
        return self._tone


class CutLines(Lines):
    """Lines that are each cut to one row."""

    def paragraph(self, text: str) -> Para:
        return super().paragraph(text)._replace(tail=())


def diff_tone(text: str) -> str:
    if text.startswith(_DIFF_HEADERS):
        return "dim"
    return _DIFF_TONES.get(text[:1], "")


class DiffLines(Lines):
    def tone(self, text: str) -> str:
        return diff_tone(text)


def diff_lines(diff: str, head: Sequence[Para] = ()) -> DiffLines:
    """Return a diff's lines. A diff of one file loses its header, because whoever shows it names the file."""
    files = diff.count("\ndiff --git ")
    if diff.startswith("diff --git "):
        files += 1
    if files == 1:
        diff = diff[diff.find("\n@@") + 1 :]
    return DiffLines(diff.strip("\n"), head=head)
