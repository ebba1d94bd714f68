"""A file as the readers see it. Each way to parse it is tried at most once."""

import codecs
from functools import cached_property
from typing import Any

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import json_records, limits
from fleet_tui.core.tasks.front_matter import FrontMatter, front_matter_of
from fleet_tui.core.tasks.markdown import Markdown

_ENCODING_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_SIGNS_OF_A_TASK = ('"id"', "] ", "# ", '{"', "{}")


class Document:
    def __init__(self, raw: bytes, tag: str = "") -> None:
        self.tag = tag
        """Of a file that holds several lists of tasks, this one is wanted."""
        self.encoding = _ENCODING_BY_MARK.get(raw[:2], "utf-8")
        try:
            self.text = raw.decode(self.encoding)
            """It has its line ends and its byte order mark as they were saved."""
        except UnicodeError as error:
            raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from error
        # A file that is far too large is refused before the time is spent to parse it.
        if max(map(self.text.count, _SIGNS_OF_A_TASK)) > 20 * limits.MOST_TASKS:
            raise BadInput(limits.TOO_MANY_TASKS)

    @cached_property
    def json(self) -> list[Any]:
        """Return its JSON values. There are none if it is another kind of text."""
        return json_records.values_in(self.text)

    @cached_property
    def front_matter(self) -> FrontMatter:
        return front_matter_of(self.text)

    @cached_property
    def markdown(self) -> Markdown:
        return Markdown("" if self.json else self.text)
