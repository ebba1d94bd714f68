"""The blocks of a Markdown file that a plan is made of: headings, boxes and fences. Lines are counted from 0."""

import re
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt

from fleet_tui.core.tasks.items import Mark

_PARSER = MarkdownIt("commonmark", {"maxNesting": 60}).disable(["inline", "text_join", "reference"])
_BOX = re.compile(r"[\s>\ufeff]*(?:[-*+]|\d+[.)])\s+\[([xX~/-]|\s?)\](\\?\*(?!\*))?(?:\s+|$)")
_LIKE_A_BOX = re.compile(r"(?:\s|\x1b\[[\d;]*m)*[-*+•]?\s*\[[ xX]\]\s")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")


class Heading(NamedTuple):
    line: int
    level: int
    text: str


class Box(NamedTuple):
    """A list item that starts with a checkbox."""

    lines: range
    text: str
    """This follows the box on its line."""
    mark: Mark
    is_optional: bool
    parent: int | None
    """The box that it is nested in starts on this line."""
    section: int
    """So many headings stand above it."""


class Markdown:
    def __init__(self, text: str) -> None:
        lines_with_ends = _LINE.findall(text)
        self._line_starts = [0, *accumulate(len(line) for line in lines_with_ends)]
        # A no-break space, as pasted from a web page, would keep a list from being one.
        self.lines = [line.rstrip("\r\n").replace("\u00a0", " ") for line in lines_with_ends]
        self.text = plain_lines(text)
        self.headings: list[Heading] = []
        self.boxes: list[Box] = []
        self.verbatim: dict[range, str] = {}
        """The lines of each fence and comment, and what it holds."""
        self._read_blocks()

    @property
    def title(self) -> str:
        return next((heading.text for heading in self.headings if heading.level == 1), "")

    def _read_blocks(self) -> None:
        tokens = _PARSER.parse("\n".join(self.lines).removeprefix("\ufeff"))
        # For each list item that is open, this has the line of the nearest box: its own, or one around it.
        enclosing: list[int | None] = [None]
        for number, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open":
                self.headings.append(Heading(start, int(token.tag[1]), tokens[number + 1].content))
            elif token.type in ("fence", "html_block"):
                self.verbatim[range(start, end)] = token.content
            elif token.type == "list_item_open":
                if box := self._box(range(start, end), enclosing[-1]):
                    self.boxes.append(box)
                enclosing.append(start if box else enclosing[-1])
            elif token.type == "list_item_close":
                enclosing.pop()

    def _box(self, lines: range, parent: int | None) -> Box | None:
        line = self.lines[lines.start]
        match = _BOX.match(line)
        if match is None or not line[match.end() :].strip():
            return None
        tick, optional_star = match.groups()
        offset = self._line_starts[lines.start]
        mark = Mark(offset + match.start(1), offset + match.end(1), " ", "x", is_set=tick in ("x", "X"))
        return Box(lines, line[match.end() :].strip(), mark, bool(optional_star), parent, len(self.headings))

    def stray_boxes(self) -> list[int]:
        """Return the lines that look as if they had a box, but start no list item."""
        understood = {line for lines in self.verbatim for line in lines} | {box.lines.start for box in self.boxes}
        return [line for line, text in enumerate(self.lines) if line not in understood and _LIKE_A_BOX.match(text)]


def plain_lines(text: str) -> str:
    """Return a text with no byte order mark, and with one kind of line end."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
