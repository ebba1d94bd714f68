"""Reads JSON, or one JSON value on each line, as records."""

import json
import re
from bisect import bisect
from typing import Any

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import limits
from fleet_tui.core.tasks.records import Record

_START = re.compile(r"[\ufeff\s]*+(?:\{(?![{%])|//|/\*|\[\s*+[{\]](?![ (]))")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]:]|[\w.+-]++')
_BLANKS = re.compile(r"[\ufeff\s]*")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_NEW_FIELD = '"{key}": {value}, '


def values_in(text: str) -> list[Any]:
    """Return the values that follow each other in a text, or none if it does not start as JSON does."""
    if not _START.match(text):
        return []
    line_breaks = [match.start() for match in _LINE_BREAK.finditer(text)]
    # The parser hands each object over as it ends, which is also the order of the records.
    records = iter(_empty_records(text, line_breaks))

    def fill(fields: dict[str, Any]) -> Record:
        record = next(records)
        record.fields = fields
        return record

    decoder = json.JSONDecoder(object_hook=fill, parse_float=str, parse_int=str, strict=False)
    values = []
    position = _after_blanks(text, 0)
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise BadInput(f"line {error.lineno}: it is not valid JSON: {error.msg}.") from error
        values.append(value)
        if len(values) > 20 * limits.MOST_TASKS:
            raise BadInput(limits.TOO_MANY_TASKS)
        position = _after_blanks(text, end)
    return values


def _after_blanks(text: str, position: int) -> int:
    blanks = _BLANKS.match(text, position)
    return blanks.end() if blanks else position


def _empty_records(text: str, line_breaks: list[int]) -> list[Record]:
    """Return a record with the positions of each object, in the order in which the objects end."""
    ended: list[Record] = []
    still_open: list[Record] = []
    depth = 0
    previous = ""
    key = ""
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "["):
            depth += 1
            if depth > limits.MOST_LEVELS:
                raise BadInput(limits.TOO_DEEP)
        elif token in ("}", "]"):
            depth -= 1
        elif token == ":":
            key = previous[1:-1]
        elif previous == ":" and still_open:
            still_open[-1].spans[key] = match.span()
        if token == "{":
            still_open.append(Record(bisect(line_breaks, match.start()) + 1, match.end(), _NEW_FIELD))
        elif token == "}" and still_open:
            ended.append(still_open.pop())
        previous = token
    return ended
