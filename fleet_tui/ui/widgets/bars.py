"""The unframed lines around a screen's panes."""

from collections.abc import Callable, Container, Iterator, Sequence

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Footer, TextArea

from fleet_tui.ui.rows import Para, Row, cut, fit, size, wrap
from fleet_tui.ui.widgets.panel import Canvas

_RANKED = (
    "down open submit allow allow_session deny deny_reason put_back go_on reconcile follow inbox problems retry accept "
    "run_check earlier later next_problem request_changes parallelise tick drop_optional "
    "next_file comment seen take_back commit next_hunk "
    "allow_edits message edit next_match next_worker changes use_advice next_pane"
)
"""The ids that a narrow footer keeps longest, after those that it always keeps."""
_RANKS = {name: rank for rank, name in enumerate(_RANKED.split())}
_ALWAYS = ("back", "help", "quit")


class Header(Canvas):
    def __init__(self, row: Callable[[int], Row]) -> None:
        super().__init__(id="header")
        self._row = row

    def picture(self, width: int, height: int) -> list[Row]:
        return [fit(self._row(width), width)] * height


class Banner(Canvas):
    """What needs saying now, in as many rows as it takes, up to a third of the screen."""

    def __init__(self, paras: Callable[[], Sequence[Para]]) -> None:
        super().__init__(id="banner")
        self._paras = paras
        self._rows: list[Row] = []

    def paint(self) -> None:
        width, most = self.app.size.width - 2, max(2, self.app.size.height // 3)
        rows = [((" ", ""), *row) for one in self._paras() for row in wrap(one, width)]
        self._rows = rows if len(rows) <= most else [*rows[: most - 1], (*cut(rows[most - 1], width), ("…", "dim"))]
        super().paint()

    def wanted_height(self) -> int:
        return max(1, len(self._rows))

    def picture(self, width: int, height: int) -> list[Row]:
        return [fit(row, width) for row in [*self._rows, *[()] * height][:height]]


class FittedFooter(Footer):
    """Shows whole keys only, the pressing ones first. It is made anew only when they change, for that is slow."""

    def __init__(self, idle: Callable[[], Container[str]]) -> None:
        super().__init__(show_command_palette=False, compact=True)
        self._idle = idle
        self._fitting: list[tuple[str, str]] = []

    def _offered(self) -> Iterator[tuple[str, str, str]]:
        typing = isinstance(self.screen.focused, TextArea)
        idle, actions = self._idle(), set()
        for key, (_, binding, _, _) in self.screen.active_bindings.items():
            if binding.show and binding.id not in idle and binding.action not in actions and not key.startswith(":"):
                shown = self.app.get_key_display(binding)
                if not (typing and len(shown) == 1):
                    actions.add(binding.action)
                    yield binding.id or "", key, f"{shown} {binding.description}  "

    def bindings_changed(self, screen: Screen[object]) -> None:
        if not self.is_attached:
            return
        keys = sorted(self._offered(), key=lambda key: _RANKS.get(key[0], len(_RANKS)))
        keys.sort(key=lambda key: _ALWAYS.index(key[0]) if key[0] in _ALWAYS else -1)
        while len(keys) > 1 and sum(size(text) for _, _, text in keys) >= self.app.size.width:
            keys.remove(next((key for key in reversed(keys) if key[0] not in _ALWAYS), keys[-1]))
        if (fitting := [(key, text) for _, key, text in keys]) != self._fitting:
            self._fitting, self._bindings_ready = fitting, True
            self.refresh(recompose=True)

    def compose(self) -> ComposeResult:
        places = {key: place for place, (key, _) in enumerate(self._fitting)}
        made = {places.get(getattr(widget, "key", "")): widget for widget in super().compose()}
        return [made[place] for place in range(len(places)) if place in made]
