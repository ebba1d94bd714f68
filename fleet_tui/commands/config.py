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
    "worktree": "true or false",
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
    worktree: bool = False
    keys: dict[str, str | list[str]] = {}

    @property
    def look(self) -> Look:
        bindings = {}
        for action, given in self.keys.items():
            bindings[action] = (given,) if isinstance(given, str) else tuple(given)
        return Look(self.theme, self.ascii, self.notifications, bindings)


def read(path: Path) -> Config:
    """Return the file's settings, or raise BadInput with the file's name and its mistakes."""
    try:
        config = Config.model_validate(tomllib.loads(_read_text(path)))
        _check_look(config.look)
    except ValidationError as invalid:
        mistakes = dict.fromkeys(_mistake(error) for error in invalid.errors())
        raise BadInput(f"{path}: {' '.join(mistakes)}") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from error
    except (BadInput, tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: {error}") from error
    # They are relative to the file. If they were relative to the working folder, a repository could supply a plugin.
    config.plugin_dirs = [str(path.parent / expanded(folder)) for folder in config.plugin_dirs]
    return config


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        raw = file.read(MOST_BYTES + 1)
    if len(raw) > MOST_BYTES:
        raise BadInput(f"It is longer than the limit of {MOST_BYTES >> 20} MB.")
    return decoded(raw, "It")


def _check_look(look: Look) -> None:
    """Raise BadInput for a key or a theme that does not exist."""
    keys.Keymap(look.keys)
    if look.theme:
        from fleet_tui.ui.themes import theme_named

        theme_named(look.theme)


def _mistake(error: ErrorDetails) -> str:
    key = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        return f"There is no key {one_line(key, 60)}. The nearest is {nearest(key, Config.model_fields)}."
    where = key
    if key == "keys":
        where = ".".join(map(str, error["loc"][:2]))
    expected = _EXPECTED.get(key, "text in quotes")
    return f"{one_line(where, 60)} is wrong: {key} must be {expected}."
