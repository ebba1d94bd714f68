"""Events, commands and results as JSON, as they would cross to another process."""

import json
from functools import cache

import msgspec
from pydantic import TypeAdapter

from fleet_tui.core.events import Event

adapter = cache(TypeAdapter)


def through_json(value, kind=None):
    kind = kind or type(value)
    if isinstance(value, Event):  # its fields are read from the runtime's names, so it is rebuilt by its own
        return kind(**json.loads(json.dumps(msgspec.structs.asdict(value))))
    return adapter(kind).validate_json(adapter(kind).dump_json(value))
