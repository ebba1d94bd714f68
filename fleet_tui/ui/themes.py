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
"""Each group is an ASCII character, followed by the characters that it stands in for."""
_TO_ASCII = {ord(char): group[0] for group in _LOOK_ALIKES.split() for char in group[1:]}
_TO_ASCII[ord("\N{NO-BREAK SPACE}")] = " "
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ROLES = {"run": "primary", "accent": "accent", "ok": "success", "warn": "warning", "bad": "error"}
"""For each tone that is a colour, this names the theme's colour."""


@dataclass
class Backdrop(Message):
    """The terminal has reported its background colour."""

    light: bool


def theme_named(name: str) -> Theme:
    if name.lower() not in THEMES:
        raise BadInput(f"There is no theme {one_line(name, 60)}. The nearest is {nearest(name, THEMES)}.")
    return THEMES[name.lower()]


def _in_ascii(text: str) -> str:
    """Replace each character that is not ASCII by its look-alike, or else by a question mark for each of its cells."""
    return _NOT_ASCII.sub(lambda match: "?" * cell_len(match[0]), text.translate(_TO_ASCII))


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(_in_ascii(segment.text), segment.style) for segment in segments]


def _blended_styles(colours: dict[str, str], foreground: Color, background: Color) -> dict[str, Style]:
    """Return the styles that are mixed from the background and another colour."""
    return {
        "dim": Style(color=background.blend(foreground, 0.66).rich_color),
        "faint": Style(color=background.blend(foreground, 0.3).rich_color),
        "wire": Style(color=background.blend(foreground, 0.45).rich_color),
        "added": Style(bgcolor=background.blend(Color.parse(colours["success"]), 0.14).rich_color),
        "removed": Style(bgcolor=background.blend(Color.parse(colours["error"]), 0.14).rich_color),
        "lit": Style(bgcolor=background.blend(foreground, 0.09).rich_color),
    }


def _ansi_styles(theme: Theme) -> dict[str, Style]:
    """Return the styles for a theme that uses the terminal's own colours, which cannot be mixed."""
    styles = {
        "dim": Style(dim=True),
        "faint": Style(dim=True),
        "wire": Style(dim=True),
        "added": Style(),
        "removed": Style(),
        "lit": Style(),
        "accent": Style(color="magenta"),
    }
    if theme.dark:  # many terminals' blue cannot be read on black
        styles["run"] = Style(color="cyan")
    return styles


class Tones:
    """Turns rows into strips. A tone is a few words, such as `ok bold`."""

    def __init__(self, theme: Theme, ascii_only: bool, filters: Callable[[], Iterable[LineFilter]]) -> None:
        self._ascii_only = ascii_only
        self._filters = filters
        colours = theme.to_color_system().generate()
        foreground = Color.parse(colours["foreground"])
        background = Color.parse(colours["background"])
        self._background = background
        self._base = Style(color=foreground.rich_color, bgcolor=background.rich_color)
        self._by_word = {word: Style(color=Color.parse(colours[role]).rich_color) for word, role in _ROLES.items()}
        if foreground.ansi is None:
            self._by_word |= _blended_styles(colours, foreground, background)
        else:
            self._by_word |= _ansi_styles(theme)
        self.style = lru_cache(maxsize=None)(self._final_style)

    def _own_style(self, tone: str) -> Style:
        """Return only what the tone's words say, without the theme's foreground and background."""
        styles = (self._by_word[word] if word in self._by_word else Style.parse(word) for word in tone.split())
        return Style.chain(Style(), *styles)

    def _final_style(self, tone: str) -> Style:
        sample = [Segment(" ", self._base + self._own_style(tone))]
        # NO_COLOR is such a filter. Applying them once for each tone is far cheaper than once for each row.
        for line_filter in self._filters():
            sample = line_filter.apply(sample, self._background)
        return sample[0].style or Style()

    def text(self, rows: Iterable[Row]) -> Text:
        """Make text for Textual's own widgets, which would take a string for markup. They keep their own background."""
        lines = []
        for row in rows:
            spans = [(text, self._own_style(tone)) for text, tone in row]
            lines.append(Text.assemble(*spans))
        return Text("\n").join(lines)

    def strip(self, row: Row, width: int) -> Strip:
        if self._ascii_only:
            row = tuple((_in_ascii(text), tone) for text, tone in row)
        return Strip([Segment(text, self.style(tone)) for text, tone in row if text], width)
