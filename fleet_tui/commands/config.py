"""The config file. It has no key that allows or trusts anything."""

import tomllib
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import decoded, nearest, one_line
from fleet_tui.session.paths import expanded
from fleet_tui.ui import keys
from fleet_tui.ui.look import Look, Notifications

MOST_BYTES = 1 << 20
_EXPECTED = {
    "ascii": "true or false",
    "keep_running": "true or false",
    "wake_parent": "true or false",
    "check_minutes": "a number above 0, up to 600",
    "plugin_dirs": 'a list of folders, such as ["~/plugins/review"]',
    "notifications": "one of " + ", ".join(f'"{word}"' for word in get_args(Notifications)),
    "keys": 'a table of keys or lists of keys, such as inbox = "i"',
}


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    theme: str = ""
    ascii: bool = False
    model: str = ""
    plugin_dirs: list[str] = []
    notifications: Notifications = "bell"
    check_minutes: float = Field(10, gt=0, le=600)
    wake_parent: bool = True
    notify_command: str = ""
    keep_running: bool = False
    keys: dict[str, str | list[str]] = {}


def read(path: Path) -> tuple[Look, str, tuple[str, ...], float, bool, str, bool]:
    """The fields of `Settings`."""
    try:
        with path.open("rb") as file:
            raw = file.read(MOST_BYTES + 1)
        if len(raw) > MOST_BYTES:
            raise BadInput(f"It is longer than the limit of {MOST_BYTES >> 20} MB.")
        config = Config.model_validate(tomllib.loads(decoded(raw, "It")))
        bound = {name: (given,) if isinstance(given, str) else tuple(given) for name, given in config.keys.items()}
        keys.Keymap(bound)
        if config.theme:
            from fleet_tui.ui.themes import theme_named

            theme_named(config.theme)
    except ValidationError as invalid:
        raise BadInput(f"{path}: {' '.join(dict.fromkeys(map(_mistake, invalid.errors())))}") from None
    except (OSError, BadInput, tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    # Relative to the file: relative to the working folder, it would let a repository supply a plugin.
    plugins = tuple(str(path.parent / expanded(folder)) for folder in config.plugin_dirs)
    look = Look(config.theme, config.ascii, config.notifications, bound)
    return (
        look,
        config.model,
        plugins,
        config.check_minutes,
        config.wake_parent,
        config.notify_command,
        config.keep_running,
    )


def _mistake(error: ErrorDetails) -> str:
    key = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        return f"There is no key {one_line(key, 60)}. The nearest is {nearest(key, Config.model_fields)}."
    where = ".".join(map(str, error["loc"][:2])) if key == "keys" else key
    return f"{one_line(where, 60)} is wrong: {key} must be {_EXPECTED.get(key, 'text in quotes')}."
