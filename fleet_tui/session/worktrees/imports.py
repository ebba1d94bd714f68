"""Finds out whether Python, started in a worktree, would import the code of the user's checkout."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from fleet_tui.core.worktree import Worktree, paths_into

_SITE_PACKAGES = ("lib/python*/site-packages", "Lib/site-packages")
_EDITABLE_INSTALLS = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl*.py")
_EFFECT = "so the checks may test its code, and not the worktree's"


def warnings(worktree: Worktree, env: Mapping[str, str]) -> list[str]:
    sentences = []
    entries = env.get("PYTHONPATH", "").split(os.pathsep)
    if any(Path(entry).is_absolute() and _is_in_the_checkout(worktree, Path(entry)) for entry in entries):
        sentences.append(f"PYTHONPATH leads into your checkout, {_EFFECT}. Give it a relative path.")
    for environment in dict.fromkeys(_environments(worktree, env)):
        if _has_the_checkout_installed(worktree, environment):
            sentences.append(
                f"The virtual environment {environment} imports from your checkout, {_EFFECT}. "
                "Make one for the worktree with --setup, and name it in the checks."
            )
    return sentences


def _is_in_the_checkout(worktree: Worktree, path: Path) -> bool:
    return path.resolve().is_relative_to(worktree.checkout)


def _environments(worktree: Worktree, env: Mapping[str, str]) -> Iterator[Path]:
    """Yield the active environments, and one that was copied into the worktree."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if env.get(variable):
            yield Path(env[variable])
    if python := shutil.which("python", path=env.get("PATH")):
        yield Path(python).parent.parent
    for name in (".venv", "venv"):
        yield Path(worktree.cwd, name)


def _has_the_checkout_installed(worktree: Worktree, environment: Path) -> bool:
    into_the_checkout = paths_into(worktree.checkout)
    into_itself = paths_into(str(environment))
    for folder in _SITE_PACKAGES:
        for pattern in _EDITABLE_INSTALLS:
            for file in environment.glob(f"{folder}/{pattern}"):
                if os.access(file, os.R_OK):
                    text = into_itself.sub("", os.fsdecode(file.read_bytes()))
                    if into_the_checkout.search(text):
                        return True
    return False
