"""The base of every widget: rows painted through the Line API, of which only the changed ones reach the terminal."""

from collections.abc import Hashable, Iterable

from textual import events, getters
from textual.geometry import Offset, Region
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.keys import Explaining
from fleet_tui.ui.rows import Row, cut, fit, marked, shed, size, text_of, width_of

WHEEL_ROWS = 3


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
        """Return the height that `height: auto` stands for in the stylesheet."""
        return 0

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return self.wanted_height()

    def picture(self, width: int, height: int) -> list[Row]:
        """Return exactly this many rows, each of exactly this width."""
        raise NotImplementedError

    def stamp(self) -> Hashable:
        """Return all that the picture depends on, if that is cheaper than to draw it. None draws it every time."""
        return None

    def invalidate(self) -> None:
        self._stamp = None

    def paint(self) -> None:
        """Draw the picture if its stamp has changed, and refresh the rows that differ."""
        wanted_height = self.wanted_height()
        if wanted_height != self._wanted_height:
            self._wanted_height = wanted_height
            self.refresh(layout=True)
        width, height = self.size
        if not width or not height:
            self.rows = []
            self._stamp = None  # so that it is drawn anew when it shows again
            return
        tones = self.app.tones
        stamp = self.stamp()
        if stamp is not None:
            stamp = (stamp, width, height, self.screen.focused is self, tones)
            if stamp == self._stamp:
                return
        old_rows = self.rows
        self.rows = self.picture(width, height)
        self._stamp = stamp
        if len(old_rows) != height or tones is not self._tones:
            self._strips = [None for _ in range(height)]
            self._tones = tones
            self.refresh()
            return
        changed = [y for y in range(height) if old_rows[y] != self.rows[y]]
        for y in changed:
            self._strips[y] = None
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        width, height = self.size
        was_resized = len(self.rows) != height or (self.rows and width_of(self.rows[0]) != width)
        if was_resized:
            self.paint()
        strips = [self._strip(y, width) for y in crop.line_range]
        if crop.width == width:
            return strips
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def _strip(self, y: int, width: int) -> Strip:
        if y >= len(self._strips):
            return Strip.blank(width)
        strip = self._strips[y]
        if strip is None:
            strip = self.app.tones.strip(self.rows[y], width)
            self._strips[y] = strip
        return strip


class Panel(Canvas, can_focus=True):
    """A canvas in a frame with titles.

    The frame is drawn with the rows, because a border of Textual's takes time at every paint.
    """

    ABOUT = ""
    """The help shows this text while the panel has the focus."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.thumb: float | None = None
        """This says how far down the content is scrolled, from 0 to 1. It is None if all of the content fits."""
        self._dragging_thumb = False
        self._body: list[Row] = []

    @property
    def active(self) -> bool:
        return self.screen.focused is self

    @property
    def room(self) -> tuple[int, int]:
        """The width and the height inside the frame."""
        return max(1, self.size.width - 4), max(1, self.size.height - 2)

    def draw(self, width: int, height: int) -> Iterable[Row]:
        """Return the rows inside the frame. They are cut or padded to fit."""
        raise NotImplementedError

    def heading(self) -> Row:
        """Return what stands at the left end of the top border."""
        return ()

    def corner(self) -> Row:
        """Return what stands at the right end of the top border, if there is room."""
        return ()

    def footing(self) -> Row:
        """Return what stands at the left end of the bottom border."""
        return ()

    def foot_corner(self) -> Row:
        """Return what stands at the right end of the bottom border. The footing gives way to it."""
        return ()

    def frame_tone(self) -> str:
        return "run" if self.active else "faint"

    def picture(self, width: int, height: int) -> list[Row]:
        if width < 8 or height < 3:
            return [fit((), width) for _ in range(height)]
        tone = self.frame_tone()
        inside = self._inside(width - 4, height - 2)
        thumb_y = None if self.thumb is None else round(self.thumb * (len(inside) - 1))
        rows = [self._top_border(width, tone)]
        for y, row in enumerate(inside):
            right_side = " ┃" if y == thumb_y else " │"
            rows.append((("│ ", tone), *row, (right_side, tone)))
        rows.append(self._bottom_border(width, tone))
        return rows

    def _inside(self, width: int, height: int) -> list[Row]:
        """Fill the inside of the frame, and highlight the text that the mouse has selected."""
        self._body = [fit(row, width) for row in self.draw(width, height)][:height]
        rows = self._body + [fit((), width)] * (height - len(self._body))
        if selection := self.text_selection:
            for y, row in enumerate(rows):
                if span := selection.get_span(y):
                    rows[y] = _with_selection(row, span, width)
        return rows

    def _top_border(self, width: int, tone: str) -> Row:
        heading = self.heading()
        if self.active:
            heading = (("▸ ", "run"), *heading)
        return _border("╭╮", heading, self.corner(), width, tone)

    def _bottom_border(self, width: int, tone: str) -> Row:
        corner = self.foot_corner()
        footing = self.footing()
        if corner:
            footing = shed(footing, width - width_of(corner) - 8)
        return _border("╰╯", footing, corner, width, tone)

    # The mouse. Textual selects the text; it only needs to know which character is where.

    @property
    def allow_select(self) -> bool:
        return self.region.shrink((1, 2, 1, 2)).contains_point(self.app.mouse_position)

    def render_line(self, y: int) -> Strip:
        body_y = max(0, y - 1)
        row = self._body[min(body_y, len(self._body) - 1)] if self._body else ()
        strip = self.app.tones.strip(row, width_of(row))
        return Strip.join([Strip.blank(2), strip.apply_offsets(0, body_y)])

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        lines = []
        for y, row in enumerate(self._body):
            if span := selection.get_span(y):
                start, end = span
                text = text_of(row)
                selected = text[start:] if end < 0 else text[start:end]
                lines.append(selected.rstrip())
        return "\n".join(lines), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.repaint()

    def clicked(self, at: Offset, times: int) -> None:
        """Handle a click at this cell inside the frame."""

    def scroll_by(self, rows: int) -> None:
        """Handle a turn of the wheel."""

    def scroll_to_share(self, share: float) -> None:
        """Handle a drag of the thumb to this share of its way down."""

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
            share = (event.y - 1) / max(1, self.room[1] - 1)
            self.scroll_to_share(max(0, min(1, share)))
            self.repaint()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_release(self) -> None:
        self._dragging_thumb = False

    def on_mouse_scroll_down(self) -> None:
        self.scroll_by(WHEEL_ROWS)
        self.repaint()

    def on_mouse_scroll_up(self) -> None:
        self.scroll_by(-WHEEL_ROWS)
        self.repaint()


def _with_selection(row: Row, span: tuple[int, int], width: int) -> Row:
    """Highlight a span of characters. A span whose end is negative reaches to the end of the row."""
    start, end = span
    text = text_of(row)
    end_cell = width if end < 0 else size(text[:end])
    return marked(row, size(text[:start]), end_cell, "reverse")


def _between_spaces(row: Row) -> Row:
    return ((" ", ""), *row, (" ", "")) if row else ()


def _border(corners: str, left: Row, right: Row, width: int, tone: str) -> Row:
    """Draw a top or bottom border with a title at each end. The right one gives way."""
    left = _between_spaces(cut(left, width - 5))
    spare = width - width_of(left)
    if spare > 14:
        room = spare - 6
        while len(right) > 2 and width_of(right) > room:
            right = right[:-2]  # drops the last part, and the dot before it
        right = _between_spaces(cut(right, room))
    else:
        right = ()
    fill = "─" * (spare - 2 - width_of(right))
    return (corners[0], tone), *left, (fill, tone), *right, (corners[1], tone)
