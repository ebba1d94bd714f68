"""Fills a flat struct from nested JSON, where each field names the paths at which its value may stand."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import msgspec

S = TypeVar("S", bound=msgspec.Struct)


class Paths(NamedTuple):
    """It stands as a field's default. The first of the dotted paths that has a value of the right type counts."""

    dotted: tuple[str, ...]
    default: Any


class _Field(NamedTuple):
    name: str
    kind: Any
    paths: Paths


class _Leaf(NamedTuple):
    """The type and the default at the end of one dotted path."""

    kind: Any
    default: Any


@cache
def _fields(model: type[msgspec.Struct]) -> list[_Field]:
    return [_Field(field.name, field.type, field.default) for field in msgspec.structs.fields(model)]


def filled(model: type[S], raw: dict[str, Any]) -> S:
    """Fill a model from any data. A field whose value is missing, or of another type, gets its default."""
    return model(*[_value_of(field, raw) for field in _fields(model)])


def _value_of(field: _Field, raw: dict[str, Any]) -> Any:
    for path in field.paths.dotted:
        value = _at(path, raw)
        if type(value) is field.kind:
            return value
        if value is None:
            continue
        if type(value) in (int, float) and field.kind in (str, str | None):
            return str(value)
        try:
            return msgspec.convert(value, field.kind, strict=False)
        except msgspec.ValidationError:
            continue
    return field.paths.default


def _at(path: str, raw: dict[str, Any]) -> Any:
    """Return the value at a dotted path, or None if there is none."""
    value: Any = raw
    for key in path.split("."):
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def reader(model: type[S]) -> Callable[[str], S]:
    """Return a function that fills the model from JSON text.

    It is several times as quick as `filled`, but raises where a value is of another type.
    """
    leaves: dict[str, _Leaf] = {}
    first_paths: list[str] = []
    fallbacks: list[tuple[str, Callable[[Any], Any]]] = []
    for field in _fields(model):
        paths = _deepest(field.paths.dotted)
        # Only the last path has the field's default. At the others, None means that the next is to be tried.
        for path in paths[:-1]:
            leaves[path] = _Leaf(field.kind, None)
        leaves[paths[-1]] = _Leaf(field.kind, field.paths.default)
        first_paths.append(paths[0])
        fallbacks += [(field.name, attrgetter(path)) for path in paths[1:]]
    decode = msgspec.json.Decoder(_nested_struct(leaves)).decode
    first_values = attrgetter(*first_paths)

    def read(text: str) -> S:
        nested = decode(text)
        flat = model(*first_values(nested))
        for name, fallback in fallbacks:
            if getattr(flat, name) is None:
                setattr(flat, name, fallback(nested))
        return flat

    return read


def _deepest(paths: tuple[str, ...]) -> list[str]:
    """Leave out each path from which another leads on, as `error.message` does from `error`.

    A plain value at such a path then counts as one of another type.
    """
    return [path for path in paths if not any(other.startswith(f"{path}.") for other in paths)]


def _nested_struct(leaves: dict[str, _Leaf]) -> type[msgspec.Struct]:
    """Define a struct that has the given type and default at each dotted path."""
    fields: list[tuple[str, Any, Any]] = []
    leaves_under: dict[str, dict[str, _Leaf]] = {}
    for path, leaf in leaves.items():
        key, _, rest = path.partition(".")
        if rest:
            leaves_under.setdefault(key, {})[rest] = leaf
        else:
            fields.append((key, leaf.kind, leaf.default))
    for key, inner_leaves in leaves_under.items():
        inner = _nested_struct(inner_leaves)
        fields.append((key, inner, inner()))
    return msgspec.defstruct("Part", fields, frozen=True, gc=False)
