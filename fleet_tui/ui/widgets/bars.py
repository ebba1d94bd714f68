"""The unframed lines around a screen's panes: the header, the banner and the footer."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.widget import Widget
from textual.widgets import TextArea

from fleet_tui.ui.rows import Para, Row, cut, fit, size, wrap
from fleet_tui.ui.widgets.panel import Canvas

_RANKED = (
    "make_branch switch_branch down open submit allow allow_session deny deny_reason put_back go_on "
    "request_changes parallelise tick drop_optional next_file comment inbox retry accept problems reconcile "
    "follow run_check earlier later next_problem seen toggle_file take_back commit next_hunk "
    "arrangement try_checks allow_edits message edit next_match next_worker changes use_advice next_pane"
)
"""The ids that a narrow footer keeps longest, after those that it always keeps."""
_RANKS = {name: rank for rank, name in enumerate(_RANKED.split())}
_ALWAYS = ("back", "help", "quit")
"""The ids that the footer always keeps. They stand at its end."""
_GAP = "  "


class Header(Canvas):
    def __init__(self, row_for_width: Callable[[int], Row]) -> None:
        super().__init__(id="header")
        self._row_for_width = row_for_width

    def picture(self, width: int, height: int) -> list[Row]:
        row = fit(self._row_for_width(width), width)
        return [row for _ in range(height)]


class Banner(Canvas):
    """Shows what needs saying now, in as many rows as it takes, up to a third of the screen."""

    def __init__(self, paragraphs: Callable[[], Sequence[Para]]) -> None:
        super().__init__(id="banner")
        self._paragraphs = paragraphs
        self._wrapped: list[Row] = []

    def paint(self) -> None:
        width = self.app.size.width - 2
        most_rows = max(2, self.app.size.height // 3)
        rows: list[Row] = []
        for paragraph in self._paragraphs():
            rows += [((" ", ""), *row) for row in wrap(paragraph, width)]
        if len(rows) > most_rows:
            rows = rows[:most_rows]
            rows[-1] = (*cut(rows[-1], width), ("…", "dim"))
        self._wrapped = rows
        super().paint()

    def wanted_height(self) -> int:
        return max(1, len(self._wrapped))

    def picture(self, width: int, height: int) -> list[Row]:
        rows = self._wrapped[:height]
        while len(rows) < height:
            rows.append(())
        return [fit(row, width) for row in rows]


class _Hint(NamedTuple):
    """A key that the footer could show."""

    binding_id: str
    key: str
    display: str
    description: str

    @property
    def width(self) -> int:
        return size(f"{self.display} {self.description}{_GAP}")


def _place_in_footer(hint: _Hint) -> int:
    if hint.binding_id in _ALWAYS:
        return len(_RANKS) + 1 + _ALWAYS.index(hint.binding_id)
    return _RANKS.get(hint.binding_id, len(_RANKS))


def _fitted(hints: list[_Hint], width: int) -> list[_Hint]:
    """Return the hints in the footer's order, without the least pressing ones if they do not all fit."""
    kept = sorted(hints, key=_place_in_footer)
    while len(kept) > 1 and sum(hint.width for hint in kept) >= width:
        optional = [hint for hint in kept if hint.binding_id not in _ALWAYS]
        kept.remove(optional[-1] if optional else kept[-1])
    return kept


class FittedFooter(Widget):
    """Shows whole keys only, the pressing ones first. Textual's footer mounts a widget for each key, which is slow."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"footer--key", "footer--description", "footer--hovered"}

    def __init__(self, idle_keys: Callable[[], Container[str]]) -> None:
        super().__init__()
        self._idle_keys = idle_keys
        self._shown: list[_Hint] = []
        self._hovered: _Hint | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _screen: self._follow_bindings())

    def on_unmount(self) -> None:
        self.screen.bindings_updated_signal.unsubscribe(self)

    def _hints(self) -> list[_Hint]:
        """Return one hint for each action that is worth showing now."""
        typing = isinstance(self.screen.focused, TextArea)
        idle = self._idle_keys()
        by_action: dict[str, _Hint] = {}
        for key, active in self.screen.active_bindings.items():
            binding = active.binding
            has_no_key = key.startswith(":")
            if not binding.show or binding.id in idle or binding.action in by_action or has_no_key:
                continue
            display = self.app.get_key_display(binding)
            if typing and len(display) == 1:
                continue  # This key would type its character.
            by_action[binding.action] = _Hint(binding.id or "", key, display, binding.description)
        return list(by_action.values())

    def _follow_bindings(self) -> None:
        if not self.is_attached:
            return
        shown = _fitted(self._hints(), self.app.size.width)
        if shown != self._shown:
            self._shown = shown
            self._hover(None)
            self.refresh()

    def render(self) -> Text:
        line = Text(no_wrap=True)
        for hint in self._shown:
            start = len(line)
            line.append(hint.display, self.get_component_rich_style("footer--key"))
            line.append(f" {hint.description}", self.get_component_rich_style("footer--description"))
            if hint == self._hovered:
                line.stylize(self.get_component_rich_style("footer--hovered").background_style, start)
            line.append(_GAP)
        line.rstrip()
        return line

    def _hint_under(self, mouse: events.MouseEvent) -> _Hint | None:
        start = self.gutter.left
        for hint in self._shown:
            if start <= mouse.x < start + hint.width - len(_GAP):
                return hint
            start += hint.width
        return None

    def _hover(self, hint: _Hint | None) -> None:
        if hint != self._hovered:
            self._hovered = hint
            self.styles.pointer = "pointer" if hint else "default"
            self.refresh()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._hover(self._hint_under(event))

    def on_leave(self) -> None:
        self._hover(None)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if hint := self._hint_under(event):
            self.app.simulate_key(hint.key)
