"""Describes the shape of plain data: the classes that it can hold, and their fields. Code and comments are no part."""

import dis
import typing
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import ModuleType
from typing import Any


def classes_of(module: ModuleType) -> list[type]:
    return [member for member in vars(module).values() if isinstance(member, type)]


def _classes_in(hint: Any) -> Iterator[type]:
    if isinstance(hint, type):
        yield hint
    for argument in typing.get_args(hint):
        yield from _classes_in(argument)


def _fields(kind: type) -> dict[str, Any]:
    """Return all that an instance stores, with the types that are declared."""
    hints = typing.get_type_hints(kind)
    fields = {name: hint for name, hint in hints.items() if typing.get_origin(hint) is not typing.ClassVar}
    for name, member in vars(kind).items():
        if isinstance(member, cached_property):
            fields[name] = typing.get_type_hints(member.func)["return"]
    setting_up = vars(kind).get("__post_init__") if hints else vars(kind).get("__init__")
    if setting_up:
        stored = [step.argval for step in dis.get_instructions(setting_up) if step.opname == "STORE_ATTR"]
        fields |= {name: None for name in sorted(stored) if name not in fields}
    return fields


def described(roots: Iterable[type]) -> dict[str, str]:
    """Describe each of these classes, and each of fleet-tui's that their fields can hold."""
    found: dict[str, str] = {}
    waiting = list(roots)
    while waiting:
        kind = waiting.pop()
        name = f"{kind.__module__}.{kind.__qualname__}"
        if name in found or not name.startswith("fleet_tui."):
            continue
        fields = _fields(kind)
        found[name] = repr(fields)
        # A command's base names the type of its result.
        for hint in (*fields.values(), *vars(kind).get("__orig_bases__", ())):
            waiting += _classes_in(hint)
    return dict(sorted(found.items()))
