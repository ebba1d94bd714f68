"""A JSON object or a YAML mapping that knows where it stands in its file, so that one value can be replaced."""

from dataclasses import dataclass, field
from typing import Any

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks.items import Mark
from fleet_tui.core.text import one_line

LONGEST_ID = 200


@dataclass(eq=False)
class Record:
    line: int
    start: int
    """A new field can be put in here."""
    new_field: str
    """This is how a new field is written there, with `{key}` and `{value}` to fill in."""
    fields: dict[str, Any] = field(default_factory=dict)
    """A value is a text, a list, a record or None. Numbers stay as they are written, so 2.10 is not 2.1."""
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Where each value that is no list or record stands."""

    def text(self, key: str) -> str:
        return _text_of(self.fields.get(key))

    def status(self) -> str:
        """Return the status in lower case, with spaces between its words."""
        return self.text("status").lower().replace("_", " ").replace("-", " ")

    def id(self) -> str:
        if name := one_line(self.text("id"), LONGEST_ID):
            return name
        raise BadInput(f"line {self.line}: this task has no id.")

    def texts(self, key: str) -> list[str]:
        """Return the texts of a list. A single text counts as a list of one."""
        values = self._list(key)
        if any(isinstance(value, list | Record) for value in values):
            raise BadInput(f"line {self.line}: `{key}` must be a list of texts.")
        return [text for text in map(_text_of, values) if text]

    def ids(self, key: str) -> list[str]:
        """Return the ids in a list, or in a text that has commas between them."""
        names = [name for text in self.texts(key) for name in text.split(",")]
        return [one_line(name, LONGEST_ID) for name in names if name.strip()]

    def records(self, key: str) -> list["Record"]:
        values = self._list(key)
        if not all(isinstance(value, Record) for value in values):
            raise BadInput(f"line {self.line}: each entry of `{one_line(key, 60)}` must have fields, such as an id.")
        return values

    def _list(self, key: str) -> list[Any]:
        value = self.fields.get(key)
        if not value:
            return []
        return value if isinstance(value, list) else [value]

    def mark(self, key: str, when_open: str, when_done: str, *, is_set: bool) -> Mark:
        """Return the place of a field's value. A field that is missing is put in when the task is ticked."""
        if key not in self.spans:
            return Mark(self.start, self.start, "", self.new_field.format(key=key, value=when_done), is_set)
        start, end = self.spans[key]
        if start == end:  # In YAML, nothing may follow the colon.
            return Mark(start, end, "", f" {when_done}", is_set)
        return Mark(start, end, when_open, when_done, is_set)


def _text_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return ""
    return value.strip().encode(errors="replace").decode()  # JSON can hold half of an emoji, which UTF-8 cannot.
