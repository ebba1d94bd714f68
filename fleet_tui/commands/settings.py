"""Flags, the environment and the config file, in that order of rank."""

import os
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import platformdirs

from fleet_tui.ui.look import Look


class Settings(NamedTuple):
    look: Look = Look()
    model: str = ""
    plugin_dirs: tuple[str, ...] = ()
    check_minutes: float = 10
    wake_parent: bool = True
    notify_command: str = ""
    keep_running: bool = False
    worktree: bool = False


def config_path() -> Path:
    """Return the only config file that is read. None is in the working folder, so that no repository has a say."""
    return platformdirs.user_config_path("fleet-tui", appauthor=False) / "config.toml"


def load(arguments: Namespace) -> Settings:
    saved = _from_file()
    theme = getattr(arguments, "theme", None) or os.environ.get("FLEET_TUI_THEME") or saved.look.theme
    model = getattr(arguments, "model", None) or os.environ.get("COPILOT_MODEL") or saved.model
    screen_reader = getattr(arguments, "screen_reader", False) or os.environ.get("TERM") == "dumb"
    look = saved.look._replace(theme=theme, ascii=_wants_ascii(arguments, saved.look), screen_reader=screen_reader)
    return saved._replace(look=look, model=model)


def _from_file() -> Settings:
    path = config_path()
    if not path.exists():
        return Settings()
    # pydantic takes a tenth of a second to import, which only those who have a file should wait for.
    from fleet_tui.commands.config import read

    config = read(path)
    return Settings(
        look=config.look,
        model=config.model,
        plugin_dirs=tuple(config.plugin_dirs),
        check_minutes=config.check_minutes,
        wake_parent=config.wake_parent,
        notify_command=config.notify_command,
        keep_running=config.keep_running,
        worktree=config.worktree,
    )


def _wants_ascii(arguments: Namespace, saved: Look) -> bool:
    if getattr(arguments, "ascii", False):
        return True
    if from_env := os.environ.get("FLEET_TUI_ASCII"):
        return from_env.lower() not in ("0", "false", "no")
    return saved.ascii
