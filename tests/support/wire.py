"""Events, commands and results as JSON, as they would cross to another process."""

from functools import cache

import msgspec
from pydantic import TypeAdapter

from fleet_tui.core.events import Event
from fleet_tui.core.updates import AccountRead

adapter = cache(TypeAdapter)


def through_json(value, kind=None):
    kind = kind or type(value)
    if isinstance(value, Event | AccountRead):  # pydantic cannot read msgspec's structs
        return msgspec.json.decode(msgspec.json.encode(value), type=kind)
    return adapter(kind).validate_json(adapter(kind).dump_json(value))
