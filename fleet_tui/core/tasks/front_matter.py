"""Reads the YAML between the two `---` lines at the top of a Markdown file."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import limits
from fleet_tui.core.tasks.records import Record

MOST_VALUES = 40 * limits.MOST_TASKS
_OPENING = re.compile(r"[\ufeff\s]*+(?:<!--[^\r\n>]*+>\s*+(?=---\s*+\w++:))?---[ \t]*+(?:\r\n?|\n)")
"""Cursor writes a comment with the plan's id above the front matter."""
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*+(?:\r\n?|\n|\Z)")
_NOTHING = ("", "~", "null", "Null", "NULL")
_MERGE = "<<"


class FrontMatter(NamedTuple):
    source: str
    start: int
    """The source begins at this place of the file."""
    line: int
    body: str | None
    """This follows the closing line. It is None if there is no such line."""

    def has(self, key: str) -> bool:
        """Tell whether a key is there, without parsing what may be no YAML at all."""
        return re.search(rf"""(?:\A|[\r\n])["']?{key}["']?[ \t]*:""", self.source) is not None

    def record(self) -> Record:
        if self.body is None:
            raise BadInput(f"line {self.line - 1}: the front matter has no `---` line to close it.")
        try:
            value = _Builder(self).document()
        except yaml.YAMLError as error:
            place = getattr(error, "problem_mark", None)
            line = self.line + place.line if place else self.line
            problem = getattr(error, "problem", "it has a control character")
            raise BadInput(f"line {line}: the front matter is not valid YAML: {problem}.") from error
        if not isinstance(value, Record):
            raise BadInput(f"line {self.line}: the front matter has no fields.")
        return value


def front_matter_of(text: str) -> FrontMatter:
    """Return a file's front matter. Its source is empty if there is none."""
    opening = _OPENING.match(text)
    if opening is None:
        return FrontMatter("", 0, 1, text)
    line = len(opening[0].splitlines()) + 1
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        return FrontMatter(text[opening.end() :], opening.end(), line, None)
    return FrontMatter(text[opening.end() : closing.start()], opening.end(), line, text[closing.end() :])


class _Anchored(NamedTuple):
    value: Any
    characters: int
    values: int
    levels: int


class _Builder:
    """Builds values from the parser's events. An alias counts towards the limits as if it were written out."""

    def __init__(self, matter: FrontMatter) -> None:
        self._matter = matter
        # A no-break space, as pasted from a web page, is no indent to YAML.
        self._events: Iterator[Any] = yaml.parse(matter.source.replace("\u00a0", " "), yaml.CBaseLoader)
        self._anchored: dict[str, _Anchored] = {}
        self._characters = 0
        self._values = 0
        self._deepest = 0

    def document(self) -> Any:
        first = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        return self._value(first, level=0) if first else None

    def _value(self, event: Any, level: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event, level)
        characters_before = self._characters
        values_before = self._values
        deepest_before = self._deepest
        self._deepest = level
        self._count(len(getattr(event, "value", "")), 1, level)
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._record(event, level + 1)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(entry, level + 1) for entry in self._entries()]
        elif event.value in _NOTHING and not event.style:
            value = None
        else:
            value = event.value
        if event.anchor:
            characters = self._characters - characters_before
            values = self._values - values_before
            self._anchored[event.anchor] = _Anchored(value, characters, values, self._deepest - level)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _aliased(self, event: Any, level: int) -> Any:
        if event.anchor not in self._anchored:
            line = self._matter.line + event.start_mark.line
            raise BadInput(f"line {line}: the alias *{event.anchor[:60]} names nothing that is complete above it.")
        anchored = self._anchored[event.anchor]
        self._count(anchored.characters, anchored.values, level + anchored.levels)
        return anchored.value

    def _count(self, characters: int, values: int, level: int) -> None:
        self._characters += characters
        self._values += values
        self._deepest = max(self._deepest, level)
        if level > limits.MOST_LEVELS:
            raise BadInput(limits.TOO_DEEP)
        if self._characters > limits.MOST_BYTES:
            raise BadInput(f"with its aliases written out, {limits.TOO_LONG}")
        if self._values > MOST_VALUES:
            raise BadInput(f"with any aliases written out, it is past the limit of {MOST_VALUES:,} values.")

    def _entries(self) -> Iterator[Any]:
        """Yield the event that starts each value of the list or mapping that is being read."""
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _record(self, opening: Any, level: int) -> Record:
        record = Record(self._matter.line + opening.start_mark.line, 0, "")
        for key_event in self._entries():
            if not record.new_field:
                record.start = self._matter.start + key_event.start_mark.index
                record.new_field = "{key}: {value}" + self._between_fields(opening, key_event)
            key = self._value(key_event, level)
            event = next(self._events)
            value = self._value(event, level)
            if key == _MERGE:
                _merge(record, value)
            elif isinstance(key, str):
                record.fields[key] = value
                if not isinstance(event, yaml.CollectionStartEvent):
                    record.spans[key] = self._span(event)
        return record

    def _between_fields(self, opening: Any, first_key: Any) -> str:
        if opening.flow_style:
            return ", "
        line_end = "\r\n" if self._matter.source.endswith("\r\n") else self._matter.source[-1]
        return line_end + " " * int(first_key.start_mark.column)

    def _span(self, event: Any) -> tuple[int, int]:
        """Return where a value stands, without its quotes."""
        start = self._matter.start + event.start_mark.index
        end = self._matter.start + event.end_mark.index
        if getattr(event, "style", "") in ("'", '"') and event.value:
            return start + 1, end - 1
        return start, end


def _merge(record: Record, merged: Any) -> None:
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, Record):
            record.fields = other.fields | record.fields
