"""What `@` or `/` in the prompt could become."""

import heapq
import re
from collections.abc import Mapping

from fleet_tui.core.commands import ListFiles, ListSlashCommands
from fleet_tui.core.mentions import as_mention
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Row, fit, size, toned
from fleet_tui.ui.widgets.panel import Canvas
from fleet_tui.ui.widgets.prompt import Prompt

MOST_SHOWN, MOST_FOUND = 6, 50
_BEGUN = re.compile(r"\A/[\w:.-]*\Z|(?<!\S)@\S*\Z")


class Suggestions(Canvas):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="suggestions")
        self.fleet = fleet
        self._known: dict[str, Mapping[str, str]] = {}
        """After each sign, the names that can follow it and their descriptions."""
        self._word = ""
        self._found: list[str] | None = []
        self._cursor = 0

    @property
    def _prompt(self) -> Prompt | None:
        focused = self.screen.focused
        return focused if isinstance(focused, Prompt) and focused.completer is self else None

    @property
    def found(self) -> list[str]:
        prompt = self._prompt
        begun = prompt and _BEGUN.search(prompt.get_text_range((0, 0), prompt.cursor_location)[-1000:])
        word = begun[0] if begun else ""
        if word != self._word:
            if word and word[0] != self._word[:1]:
                self._fetch(word[0])
            self._word, self._found, self._cursor = word, None, 0
        if self._found is None:
            self._found = _best(word[1:].lower(), self._known.get(word[:1], {}))
        return self._found

    def _fetch(self, sign: str) -> None:
        def keep(names: Mapping[str, str]) -> None:
            self._known[sign], self._found = names, None

        if sign == "/":
            self.app.when_done(self.fleet.session.send(ListSlashCommands()), keep)
        else:
            self.app.when_done(self.fleet.session.send(ListFiles()), lambda paths: keep(dict.fromkeys(paths, "")))

    def accept(self, *, unless_whole: bool = False) -> bool:
        found, prompt = self.found, self._prompt
        if not (found and prompt) or (unless_whole and self._word[1:].lower() == found[self._cursor].lower()):
            return False
        (row, column), name = prompt.cursor_location, found[self._cursor]
        prompt.move_cursor((row, column - len(self._word)), select=True)
        prompt.type(f"/{name} " if self._word[0] == "/" else f"{as_mention(name)} ")
        return True

    def move(self, step: int) -> bool:
        if found := self.found:
            self._cursor = (self._cursor + step) % len(found)
        return bool(found)

    def close(self) -> bool:
        """Until the word changes."""
        was_open, self._found = bool(self.found), []
        return was_open

    def wanted_height(self) -> int:
        return min(MOST_SHOWN, len(self.found))

    def picture(self, width: int, height: int) -> list[Row]:
        first, sign = max(0, self._cursor + 1 - height), self._word[:1]
        names = self.found[first : first + height]
        widest, rows = max((size(name) for name in names), default=0), list[Row]()
        for number, name in enumerate(names, first):
            about = (one_line(self._known[sign][name], 200), "dim")
            row = *fit(((one_line(sign + name), "bold"),), widest + 3), about
            chosen = toned(fit(((" ▸ ", "run bold"), *row), width), "lit")
            rows.append(chosen if number == self._cursor else fit((("   ", ""), *row), width))
        return rows + [fit((), width)] * (height - len(rows))


def _best(typed: str, names: Mapping[str, str]) -> list[str]:
    """The exact one, then those whose path or file name starts with it, then those that hold it."""

    def rank(name: str) -> tuple[bool, bool, int]:
        lower = name.lower()
        return (
            lower != typed,
            not (lower.startswith(typed) or lower.rpartition("/")[2].startswith(typed)),
            name.count("/"),
        )

    return heapq.nsmallest(MOST_FOUND, (name for name in names if typed in name.lower()), key=rank)
