"""The base of every widget: rows painted through the Line API, of which only the changed ones reach the terminal."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, cast

from textual import events
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget

from fleet_tui.ui.rows import Row, cut, fit, marked, split, text_of, width_of

if TYPE_CHECKING:
    from fleet_tui.ui.shell import Shell


class Canvas(Widget, inherit_bindings=False):
    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.rows: list[Row] = []
        self._strips: list[Strip | None] = []
        self._stamp: Hashable = None
        self._palette: object = None

    @property
    def shell(self) -> "Shell":
        return cast("Shell", self.app)

    def picture(self, width: int, height: int) -> list[Row]:
        """Exactly this many rows, each of exactly this width."""
        raise NotImplementedError

    def stamp(self) -> Hashable:
        """All that the picture depends on, if that is cheaper to tell than to draw. None draws it every time."""
        return None

    def invalidate(self) -> None:
        self._stamp = None

    def paint(self) -> None:
        width, height = self.size
        if not width or not height:
            self.rows, self._stamp = [], None  # so that it is drawn anew when it shows again
            return
        palette, stamp = self.shell.palette, self.stamp()
        stamp = stamp and (stamp, width, height, self.screen.focused is self, palette)
        if stamp is not None and stamp == self._stamp:
            return
        old, self.rows, self._stamp = self.rows, self.picture(width, height), stamp
        if len(old) != height or palette is not self._palette:
            self._strips, self._palette = [None] * height, palette
            self.refresh()
            return
        changed = [y for y in range(height) if old[y] != self.rows[y]]
        for y in changed:
            self._strips[y] = None
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        width, height = self.size
        if len(self.rows) != height or (self.rows and width_of(self.rows[0]) != width):
            self.paint()
        lines = [self._strip(y, width) for y in crop.line_range]
        return lines if crop.width == width else [strip.crop(crop.x, crop.right) for strip in lines]

    def _strip(self, y: int, width: int) -> Strip:
        if y >= len(self._strips):
            return Strip.blank(width)
        strip = self._strips[y]
        if strip is None:
            strip = self._strips[y] = self.shell.palette.strip(self.rows[y], width)
        return strip


class Panel(Canvas, can_focus=True):
    """A canvas in a frame with titles, whose text can be selected with the mouse."""

    HINTS: tuple[str, ...] = ()
    """The ids of the keys that the footer shows first while this has the focus."""
    ABOUT = ""
    """For the help."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.thumb: float | None = None
        """How far down the content is scrolled, if there is more than fits."""
        self._drag: tuple[Offset, Offset] | None = None
        self._body: list[Row] = []

    @property
    def active(self) -> bool:
        return self.screen.focused is self

    @property
    def room(self) -> tuple[int, int]:
        return max(1, self.size.width - 4), max(1, self.size.height - 2)

    def draw(self, width: int, height: int) -> Iterable[Row]:
        raise NotImplementedError

    def heading(self) -> Row:
        return ()

    def corner(self) -> Row:
        """At the right end of the top border, if there is room."""
        return ()

    def footing(self) -> Row:
        return ()

    def frame_tone(self) -> str:
        return "run" if self.active else "faint"

    def picture(self, width: int, height: int) -> list[Row]:
        if width < 8 or height < 3:
            return [fit((), width)] * height
        tone, inner = self.frame_tone(), width - 4
        body = self._body = [fit(row, inner) for row in self.draw(inner, height - 2)][: height - 2]
        body = [*body, *[fit((), inner)] * (height - 2 - len(body))]
        for y, start, end in self._selected():
            body[y] = marked(body[y], start, end, "reverse")
        thumb = -1 if self.thumb is None else round(self.thumb * (height - 3))
        sides = [(("│ ", tone), *row, (" ┃" if y == thumb else " │", tone)) for y, row in enumerate(body)]
        heading = ((("▸ ", "run"),) if self.active else ()) + self.heading()
        return [
            _border("╭╮", heading, self.corner(), width, tone),
            *sides,
            _border("╰╯", self.footing(), (), width, tone),
        ]

    # The mouse

    def clicked(self, x: int, y: int) -> None:
        """A click at this cell inside the frame."""

    def wheel(self, rows: int) -> None:
        """A turn of the wheel."""

    def _selected(self) -> list[tuple[int, int, int]]:
        if self._drag is None or self._drag[0] == self._drag[1]:
            return []
        (top, left), (bottom, right) = sorted((point.y, point.x) for point in self._drag)
        rows = range(max(0, top), min(bottom + 1, len(self._body)))
        return [(y, max(0, left) if y == top else 0, max(0, right + 1) if y == bottom else self.room[0]) for y in rows]

    def _touched(self) -> None:
        self.invalidate()
        self.shell.paint()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag = (event.offset - Offset(2, 1),) * 2
        self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag:
            self._drag = self._drag[0], event.offset - Offset(2, 1)
            self._touched()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        self.release_mouse()
        if parts := [text_of(split(split(self._body[y], end)[0], start)[1]) for y, start, end in self._selected()]:
            self.shell.copy("\n".join(part.rstrip() for part in parts), "the selection")
        elif self._drag:
            self.clicked(*self._drag[0])
        self._drag = None
        self._touched()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.shell.later(lambda: self.shell.perform("open"))

    def on_mouse_scroll_down(self) -> None:
        self.wheel(3)
        self._touched()

    def on_mouse_scroll_up(self) -> None:
        self.wheel(-3)
        self._touched()


def _border(ends: str, left: Row, right: Row, width: int, tone: str) -> Row:
    left = ((" ", ""), *cut(left, width - 5), (" ", "")) if left else ()
    right = cut(right, width - width_of(left) - 6) if width - width_of(left) > 14 else ()
    right = ((" ", ""), *right, (" ", "")) if right else ()
    fill = "─" * (width - 2 - width_of(left) - width_of(right))
    return ((ends[0], tone), *left, (fill, tone), *right, (ends[1], tone))
