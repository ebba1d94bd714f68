"""One file's diff, as numbered and highlighted lines."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from fleet_tui.core.text import revealed, without_diff_headers
from fleet_tui.ui.rows import Para, para, toned
from fleet_tui.ui.views.code import code_lines

LONGEST_LINE = 4000
_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(?P<new_start>\d+)")
_SIGN_TONES = {"+": "ok", "-": "bad"}
_SHADES = {"+": "added", "-": "removed"}


class DiffLine(NamedTuple):
    text: str
    number: int = 0
    """This is its number in the file after the change, or 0 if it is no line of the file.

    A removed line has the number of the line that now stands there.
    """


class ParsedDiff(Sequence[DiffLine]):
    """A diff's lines. A line's number is worked out only when the line is looked at."""

    def __init__(self, diff: str = "") -> None:
        self.texts = without_diff_headers(diff).removesuffix("\n").split("\n") if diff else []
        self.hunks = [place for place, text in enumerate(self.texts) if text.startswith("@")]
        self._new_lines_up_to: list[int] = []
        """For each place so far, this counts the lines up to it that are in the file after the change."""

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: int) -> DiffLine:  # type: ignore[override]  # no slices
        text = self.texts[index]
        hunks_so_far = bisect_right(self.hunks, index)
        if not hunks_so_far or not text.startswith(("+", "-", " ")):
            return DiffLine(text)
        hunk_place = self.hunks[hunks_so_far - 1]
        hunk = _HUNK.match(self.texts[hunk_place])
        if hunk is None:
            return DiffLine(text)
        self._count_past(index)
        lines_into_hunk = self._new_lines_up_to[index - 1] - self._new_lines_up_to[hunk_place]
        return DiffLine(text, max(1, int(hunk["new_start"]) + lines_into_hunk))

    def place_of(self, quoted: str, number: int) -> int:
        """Return the place of the line with this text, whatever its sign, or else of the line nearest to the number."""
        if not quoted:
            return 0
        lines = [place for place in range(len(self)) if self[place].number]
        same_text = [place for place in lines if self.texts[place][1:] == quoted[1:]]
        return min(same_text or lines, key=lambda place: abs(self[place].number - number), default=0)

    def _count_past(self, index: int) -> None:
        """Count well past this place, so that scrolling seldom has to count again."""
        if len(self._new_lines_up_to) <= index:
            texts = self.texts[: 2 * index + 200]
            self._new_lines_up_to = list(accumulate(1 if text[:1] in ("+", " ", "") else 0 for text in texts))


def draw_line(line: DiffLine, path: str) -> Para:
    """Draw a line of the diff of the file at `path`, whose ending says how code is highlighted."""
    text, number = line
    if not number:
        return para(text, "accent" if text.startswith("@@") else "dim")
    sign = text[0]
    source = revealed(text[1:LONGEST_LINE].removesuffix("\r"))
    if len(text) > LONGEST_LINE:
        source += "…"
    language = path.rpartition(".")[2].lower()
    code = code_lines(source, language)[0]
    shade = _SHADES.get(sign, "")
    sign_tone = _SIGN_TONES.get(sign, "dim")
    shown_number = "" if sign == "-" else str(number)
    lead = (f"{shown_number:>4} ", "dim"), (f"{sign} ", f"{sign_tone} {shade}")
    return Para(toned(code, shade), lead)
