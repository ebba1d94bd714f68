"""The unframed lines around a screen's panes."""

from collections.abc import Callable, Sequence

from textual import events

from fleet_tui.core.text import one_line
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.rows import Para, Row, cut, fit, joined, width_of, wrap
from fleet_tui.ui.widgets.panel import Canvas


def rule(label: str, active: bool, width: int) -> Row:
    """The line over a field."""
    tone = "run" if active else "faint"
    text = cut(((f" {one_line(label)} ", "run bold" if active else "dim"),), width - 2)
    return (("─", tone), *text, ("─" * (width - 1 - width_of(text)), tone))


class Bar(Canvas):
    """One row, from a function of the width."""

    def __init__(self, row: Callable[[int], Row], *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._row = row

    def picture(self, width: int, height: int) -> list[Row]:
        return [fit(self._row(width), width)] * height


class Banner(Canvas):
    """What needs saying now, in as many rows as it takes, up to a third of the screen."""

    def __init__(self, paras: Callable[[], Sequence[Para]]) -> None:
        super().__init__(id="banner")
        self._paras = paras
        self._height = -1

    def _wrapped(self) -> list[Row]:
        width, most = self.app.size.width - 2, max(2, self.app.size.height // 3)
        rows = [((" ", ""), *row) for one in self._paras() for row in wrap(one, width)]
        return rows if len(rows) <= most else [*rows[: most - 1], (*cut(rows[most - 1], width), ("…", "dim"))]

    def paint(self) -> None:
        if (height := max(1, len(self._wrapped()))) != self._height:
            self.styles.height = self._height = height
        super().paint()

    def picture(self, width: int, height: int) -> list[Row]:
        return [fit(row, width) for row in [*self._wrapped(), *[()] * height][:height]]


class Footer(Canvas):
    """The keys that work here and now. Each can be clicked."""

    def __init__(self) -> None:
        super().__init__(id="footer")
        self._places: list[tuple[int, str]] = []

    def picture(self, width: int, height: int) -> list[Row]:
        hints = [(name, ((key, "run bold"), (f" {label}", "dim"))) for name, key, label in self.shell.page.hints()]
        between = " · " if width >= 100 else "  "
        while len(hints) > 1 and width_of(joined((row for _, row in hints), between)) >= width:
            del hints[next((n for n in reversed(range(len(hints))) if hints[n][0] not in ("help", "quit", "back")), -1)]
        self._places, x = [], 1
        for name, row in hints:
            x += width_of(row) + len(between)
            self._places.append((x, name))
        return [fit(((" ", ""), *joined((row for _, row in hints), between)), width)] * height

    def on_click(self, event: events.Click) -> None:
        name, page = next((name for end, name in self._places if event.x < end - 1), ""), self.shell.page
        if page.choice:
            self.shell.later(lambda: page.answer(name))
        elif name in KEYS:
            self.shell.later(lambda: self.shell.perform(name))
