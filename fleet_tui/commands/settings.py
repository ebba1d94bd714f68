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


def config_path() -> Path:
    """The only place that is read: never the working folder, so that no repository has a say."""
    return platformdirs.user_config_path("fleet-tui", appauthor=False) / "config.toml"


def load(arguments: Namespace) -> Settings:
    saved, path, env = Settings(), config_path(), os.environ
    if path.exists():  # pydantic takes a tenth of a second to import, which only those with a file should wait for
        from fleet_tui.commands.config import read

        saved = Settings(*read(path))
    theme = getattr(arguments, "theme", None) or env.get("FLEET_TUI_THEME") or saved.look.theme
    from_env = env.get("FLEET_TUI_ASCII", "").lower()
    ascii_only = from_env not in ("0", "false", "no") if from_env else saved.look.ascii
    return saved._replace(
        look=saved.look._replace(theme=theme, ascii=getattr(arguments, "ascii", False) or ascii_only),
        model=getattr(arguments, "model", None) or env.get("COPILOT_MODEL") or saved.model,
    )
