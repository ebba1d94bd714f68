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

MOST_SHOWN = 6
MOST_FOUND = 50
_WORD_TO_COMPLETE = re.compile(r"\A/[\w:.-]*\Z|(?<!\S)@\S*\Z")


class Suggestions(Canvas):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="suggestions")
        self.fleet = fleet
        self._names_by_sign: dict[str, Mapping[str, str]] = {}
        """For `@` and for `/`, this has the names that can follow the sign, with their descriptions."""
        self._word = ""
        self._found: list[str] | None = []
        """This is None when the suggestions must be worked out again."""
        self._cursor = 0

    @property
    def _prompt(self) -> Prompt | None:
        focused = self.screen.focused
        if isinstance(focused, Prompt) and focused.completer is self:
            return focused
        return None

    @property
    def _sign(self) -> str:
        return self._word[:1]

    @property
    def _typed_name(self) -> str:
        return self._word[1:].lower()

    def _word_at_cursor(self) -> str:
        """Return the word before the prompt's cursor, with its sign, if it is one that can be completed."""
        prompt = self._prompt
        if prompt is None:
            return ""
        before_cursor = prompt.get_text_range((0, 0), prompt.cursor_location)
        match = _WORD_TO_COMPLETE.search(before_cursor[-1000:])
        return match[0] if match else ""

    @property
    def found(self) -> list[str]:
        word = self._word_at_cursor()
        if word != self._word:
            if word and word[0] != self._sign:
                self._fetch(word[0])
            self._word = word
            self._found = None
            self._cursor = 0
        if self._found is None:
            self._found = _best_matches(self._typed_name, self._names_by_sign.get(self._sign, {}))
        return self._found

    def _fetch(self, sign: str) -> None:
        def keep(names: Mapping[str, str]) -> None:
            self._names_by_sign[sign] = names
            self._found = None

        if sign == "/":
            self.app.when_done(self.fleet.session.send(ListSlashCommands()), keep)
        else:
            self.app.when_done(self.fleet.session.send(ListFiles()), lambda paths: keep(dict.fromkeys(paths, "")))

    def accept(self, *, unless_whole: bool = False) -> bool:
        """Replace the word by the suggestion under the cursor, and say whether that was done.

        With `unless_whole`, a word that is that suggestion already is left as it is.
        """
        found = self.found
        prompt = self._prompt
        if not found or prompt is None:
            return False
        name = found[self._cursor]
        if unless_whole and self._typed_name == name.lower():
            return False
        row, column = prompt.cursor_location
        prompt.move_cursor((row, column - len(self._word)), select=True)
        prompt.type(f"/{name} " if self._sign == "/" else f"{as_mention(name)} ")
        return True

    def move(self, step: int) -> bool:
        """Move the cursor, and say whether there was any suggestion to move to."""
        found = self.found
        if not found:
            return False
        self._cursor = (self._cursor + step) % len(found)
        return True

    def close(self) -> bool:
        """Hide the suggestions until the word changes, and say whether any were shown."""
        was_open = bool(self.found)
        self._found = []
        return was_open

    def wanted_height(self) -> int:
        return min(MOST_SHOWN, len(self.found))

    def picture(self, width: int, height: int) -> list[Row]:
        found = self.found
        first = max(0, self._cursor + 1 - height)
        names = found[first : first + height]
        name_width = max(map(size, names), default=0) + 3
        rows: list[Row] = []
        for number, name in enumerate(names, first):
            label = fit(((one_line(self._sign + name), "bold"),), name_width)
            description = (one_line(self._names_by_sign[self._sign][name], 200), "dim")
            if number == self._cursor:
                rows.append(toned(fit(((" ▸ ", "run bold"), *label, description), width), "lit"))
            else:
                rows.append(fit((("   ", ""), *label, description), width))
        return rows + [fit((), width)] * (height - len(rows))


def _best_matches(typed: str, names: Mapping[str, str]) -> list[str]:
    """Return the exact match, then the names whose path or file name starts with the text, then those that hold it."""

    def rank(name: str) -> tuple[int, int]:
        path = name.lower()
        file_name = path.rpartition("/")[2]
        if path == typed:
            closeness = 0
        elif path.startswith(typed) or file_name.startswith(typed):
            closeness = 1
        else:
            closeness = 2
        return closeness, name.count("/")

    return heapq.nsmallest(MOST_FOUND, (name for name in names if typed in name.lower()), key=rank)
