"""Filling a flat struct from nested JSON, where each field names the paths at which its value may stand."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import msgspec

S = TypeVar("S", bound=msgspec.Struct)


class Paths(NamedTuple):
    """Stands as a field's default. The first of the dotted paths that has a value of the right type counts."""

    dotted: tuple[str, ...]
    default: Any


@cache
def _fields(model: type[msgspec.Struct]) -> list[tuple[str, Any, Paths]]:
    return [(field.name, field.type, field.default) for field in msgspec.structs.fields(model)]


def _candidates(raw: dict[str, Any], kind: Any, paths: Paths) -> Iterator[Any]:
    for path in paths.dotted:
        value: Any = raw
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if type(value) is kind:
            yield value
        elif type(value) in (int, float) and kind in (str, str | None):
            yield str(value)
        elif value is not None:
            with contextlib.suppress(msgspec.ValidationError):
                yield msgspec.convert(value, kind, strict=False)


def filled(model: type[S], raw: dict[str, Any]) -> S:
    """From any data: a field whose value is missing, or of another type, gets its default."""
    return model(*(next(_candidates(raw, kind, paths), paths.default) for _, kind, paths in _fields(model)))


def _nested(leaves: dict[str, tuple[Any, Any]]) -> type[msgspec.Struct]:
    """A struct that has this type and default at each dotted path."""
    fields, inner = list[tuple[str, Any, Any]](), dict[str, dict[str, tuple[Any, Any]]]()
    for path, leaf in leaves.items():
        key, _, rest = path.partition(".")
        if rest:
            inner.setdefault(key, {})[rest] = leaf
        else:
            fields.append((key, *leaf))
    fields += [(key, kind := _nested(below), kind()) for key, below in inner.items()]
    return msgspec.defstruct("Part", fields, frozen=True, gc=False)


def reader(model: type[S]) -> Callable[[str], S]:
    """As `filled`, for JSON text. It is several times as quick, but raises where a value is of another type."""
    leaves, firsts, seconds = dict[str, tuple[Any, Any]](), list[str](), list[tuple[str, Callable[[Any], Any]]]()
    for name, kind, paths in _fields(model):
        # Where one path leads on from another, as `error.message` does, a plain value there is one of another type.
        usable = [path for path in paths.dotted if not any(other.startswith(f"{path}.") for other in paths.dotted)]
        leaves |= dict.fromkeys(usable, (kind, None)) | {usable[-1]: (kind, paths.default)}
        firsts.append(usable[0])
        seconds += [(name, attrgetter(path)) for path in usable[1:]]
    decode, values = msgspec.json.Decoder(_nested(leaves)).decode, attrgetter(*firsts)

    def read(text: str) -> S:
        found = decode(text)
        flat = model(*values(found))
        for name, value in seconds:
            if getattr(flat, name) is None:
                setattr(flat, name, value(found))
        return flat

    return read
