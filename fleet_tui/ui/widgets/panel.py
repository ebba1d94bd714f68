"""The base of every widget: rows painted through the Line API, of which only the changed ones reach the terminal."""

from collections.abc import Hashable, Iterable

from textual import events, getters
from textual.geometry import Offset, Region
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.keys import Explaining
from fleet_tui.ui.rows import Row, cut, fit, marked, size, text_of, width_of


class Canvas(Explaining, Widget, inherit_bindings=False):
    app = getters.app(BaseApp)
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []
        self._strips: list[Strip | None] = []
        self._stamp: Hashable = None
        self._tones: object = None
        self._wanted_height = 0

    def wanted_height(self) -> int:
        """What `height: auto` stands for in the stylesheet."""
        return 0

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return self.wanted_height()

    def picture(self, width: int, height: int) -> list[Row]:
        """Exactly this many rows, each of exactly this width."""
        raise NotImplementedError

    def stamp(self) -> Hashable:
        """All that the picture depends on, if that is cheaper to tell than to draw. None draws it every time."""
        return None

    def invalidate(self) -> None:
        self._stamp = None

    def paint(self) -> None:
        if (wanted := self.wanted_height()) != self._wanted_height:
            self._wanted_height = wanted
            self.refresh(layout=True)
        width, height = self.size
        if not width or not height:
            self.rows, self._stamp = [], None  # so that it is drawn anew when it shows again
            return
        tones, stamp = self.app.tones, self.stamp()
        stamp = stamp and (stamp, width, height, self.screen.focused is self, tones)
        if stamp is not None and stamp == self._stamp:
            return
        old, self.rows, self._stamp = self.rows, self.picture(width, height), stamp
        if len(old) != height or tones is not self._tones:
            self._strips, self._tones = [None] * height, tones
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
            strip = self._strips[y] = self.app.tones.strip(self.rows[y], width)
        return strip


class Panel(Canvas, can_focus=True):
    """A canvas in a frame with titles. The frame is drawn with the rows: a border of Textual's costs each frame."""

    ABOUT = ""
    """For the help."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.thumb: float | None = None
        """How far down the content is scrolled, if there is more than fits."""
        self._dragging_thumb = False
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

    def foot_corner(self) -> Row:
        """At the right end of the bottom border, whatever else has to give way."""
        return ()

    def frame_tone(self) -> str:
        return "run" if self.active else "faint"

    def picture(self, width: int, height: int) -> list[Row]:
        if width < 8 or height < 3:
            return [fit((), width)] * height
        tone, inner = self.frame_tone(), width - 4
        body = self._body = [fit(row, inner) for row in self.draw(inner, height - 2)][: height - 2]
        body = [*body, *[fit((), inner)] * (height - 2 - len(body))]
        selection = self.text_selection
        for y, row in enumerate(body):
            if selection and (span := selection.get_span(y)):
                text = text_of(row)
                body[y] = marked(row, size(text[: span[0]]), inner if span[1] < 0 else size(text[: span[1]]), "reverse")
        thumb = -1 if self.thumb is None else round(self.thumb * (height - 3))
        sides = [(("│ ", tone), *row, (" ┃" if y == thumb else " │", tone)) for y, row in enumerate(body)]
        heading = ((("▸ ", "run"),) if self.active else ()) + self.heading()
        foot_corner = self.foot_corner()
        footing = cut(self.footing(), width - width_of(foot_corner) - 8) if foot_corner else self.footing()
        return [
            _border("╭╮", heading, self.corner(), width, tone),
            *sides,
            _border("╰╯", footing, foot_corner, width, tone),
        ]

    # The mouse. Textual selects the text; it only needs to know which character is where.

    @property
    def allow_select(self) -> bool:
        return self.region.shrink((1, 2, 1, 2)).contains_point(self.app.mouse_position)

    def render_line(self, y: int) -> Strip:
        row = self._body[min(max(0, y - 1), len(self._body) - 1)] if self._body else ()
        tones = self.app.tones
        return Strip.join([Strip.blank(2), tones.strip(row, width_of(row)).apply_offsets(0, max(0, y - 1))])

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        spans = ((text_of(row), selection.get_span(y)) for y, row in enumerate(self._body))
        parts = (text[span[0] : None if span[1] < 0 else span[1]].rstrip() for text, span in spans if span)
        return "\n".join(parts), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.repaint()

    def clicked(self, at: Offset, times: int) -> None:
        """A click at this cell inside the frame."""

    def scroll_by(self, rows: int) -> None:
        """A turn of the wheel."""

    def scroll_to_share(self, share: float) -> None:
        """A drag of the thumb."""

    def repaint(self) -> None:
        self.invalidate()
        self.app.paint()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a double click would select the whole pane
        if self.allow_select:
            self.clicked(event.offset - Offset(2, 1), event.chain)
            self.repaint()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self.thumb is not None and event.x >= self.size.width - 2:
            self._dragging_thumb = True
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging_thumb:
            self.scroll_to_share(max(0, min(1, (event.y - 1) / max(1, self.room[1] - 1))))
            self.repaint()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_release(self) -> None:
        self._dragging_thumb = False

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(3)
        self.repaint()

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-3)
        self.repaint()


def _border(ends: str, left: Row, right: Row, width: int, tone: str) -> Row:
    left = ((" ", ""), *cut(left, width - 5), (" ", "")) if left else ()
    while len(right) > 2 and width_of(right) > width - width_of(left) - 6:
        right = right[:-2]  # the last part, and the dot before it
    right = cut(right, width - width_of(left) - 6) if width - width_of(left) > 14 else ()
    right = ((" ", ""), *right, (" ", "")) if right else ()
    fill = "─" * (width - 2 - width_of(left) - width_of(right))
    return ((ends[0], tone), *left, (fill, tone), *right, (ends[1], tone))
