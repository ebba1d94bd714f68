"""Themes, and the styles that the tones of a row stand for in each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.filter import LineFilter
from textual.message import Message
from textual.strip import Strip
from textual.theme import BUILTIN_THEMES, Theme

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import nearest, one_line
from fleet_tui.ui.rows import Row

DARK = Theme(
    "dark",
    primary="#6cb6ff",
    accent="#c8a6ff",
    success="#6fd18a",
    warning="#f0c05a",
    error="#ff8580",
    foreground="#d7dee8",
    background="#11151c",
)
LIGHT = Theme(
    "light",
    primary="#0a5fc2",
    accent="#7a3fd1",
    success="#17753a",
    warning="#8f5b00",
    error="#c4202c",
    foreground="#20252c",
    background="#fbfbf9",
    dark=False,
)
THEMES = {"dark": DARK, "light": LIGHT, **BUILTIN_THEMES}

_LOOK_ALIKES = '-─−–— =━ |│▌┊ #┃■▁▂▃▄▅▆▇ +┌┐└┘╭╮╰╯├┤┬┴┼ >▶▸›→↪⇥ <←⏎ ^↑␛ v↓✓ x✗ *●◆✎• o○◐ @◎ /⊘ ~◌↻… .· "“”'
_ASCII = {ord(char): group[0] for group in _LOOK_ALIKES.split() for char in group[1:]} | {0xA0: " "}
_FOREIGN = re.compile(r"[^\x00-\x7f]")


@dataclass
class Backdrop(Message):
    """The terminal has told its background colour."""

    light: bool


def theme_named(name: str) -> Theme:
    if name.lower() not in THEMES:
        raise BadInput(f"There is no theme {one_line(name, 60)}. The nearest is {nearest(name, THEMES)}.")
    return THEMES[name.lower()]


def _in_ascii(text: str) -> str:
    return _FOREIGN.sub(lambda match: "?" * cell_len(match[0]), text.translate(_ASCII))


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(_in_ascii(segment.text), segment.style) for segment in segments]


class Tones:
    """Turns rows into strips. A tone is a few words, such as `ok bold`."""

    def __init__(self, theme: Theme, ascii_only: bool, filters: Callable[[], Iterable[LineFilter]]) -> None:
        self._ascii, self._filters = ascii_only, filters
        system = theme.to_color_system().generate()
        ink, paper = Color.parse(system["foreground"]), Color.parse(system["background"])
        roles = {"run": "primary", "accent": "accent", "ok": "success", "warn": "warning", "bad": "error"}
        self._paper = paper
        self._base = Style(color=ink.rich_color, bgcolor=paper.rich_color)
        self._words = {tone: Style(color=Color.parse(system[role]).rich_color) for tone, role in roles.items()}
        if ink.ansi is None:
            self._words["dim"] = Style(color=paper.blend(ink, 0.66).rich_color)
            self._words["faint"] = Style(color=paper.blend(ink, 0.3).rich_color)
            self._words["wire"] = Style(color=paper.blend(ink, 0.45).rich_color)
            for shade, role in ("added", "success"), ("removed", "error"):
                self._words[shade] = Style(bgcolor=paper.blend(Color.parse(system[role]), 0.14).rich_color)
            self._words["lit"] = Style(bgcolor=paper.blend(ink, 0.09).rich_color)
        else:
            self._words |= {
                "dim": Style(dim=True),
                "faint": Style(dim=True),
                "wire": Style(dim=True),
                "added": Style(),
                "removed": Style(),
                "lit": Style(),
                "accent": Style(color="magenta"),
            }
            if theme.dark:  # many terminals' blue cannot be read on black
                self._words["run"] = Style(color="cyan")
        self.style = lru_cache(maxsize=None)(self._style)

    def _style(self, tone: str) -> Style:
        sample = [Segment(" ", self._base + self._ink(tone))]
        for line_filter in self._filters():  # NO_COLOR is one; once for each tone is far cheaper than for each row
            sample = line_filter.apply(sample, self._paper)
        return sample[0].style or Style()

    def text(self, rows: Iterable[Row]) -> Text:
        """For Textual's own widgets, which would take a string for markup. They keep their own background."""
        lines = (Text.assemble(*((text, self._ink(tone)) for text, tone in row)) for row in rows)
        return Text("\n").join(lines)

    def _ink(self, tone: str) -> Style:
        words = (self._words[word] if word in self._words else Style.parse(word) for word in tone.split())
        return Style.chain(Style(), *words)

    def strip(self, row: Row, width: int) -> Strip:
        if self._ascii:
            row = tuple((_in_ascii(text), tone) for text, tone in row)
        return Strip([Segment(text, self.style(tone)) for text, tone in row if text], width)
