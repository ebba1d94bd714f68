"""Keeps Python from importing the checkout's code while the branch is checked, as an editable install would.

This file is copied as `sitecustomize.py` onto the check's PYTHONPATH, so it runs in the project's own Python, which may
be old. It sends imports to the scratch worktree, and names any module that came from the checkout all the same.
"""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path


def in_scratch(path: str, checkout: Path, scratch: Path) -> str:
    """Return the scratch worktree's own version of a path in the checkout, or else the path itself."""
    real = Path(path).resolve()
    if real != checkout and checkout not in real.parents:
        return path
    counterpart = scratch / real.relative_to(checkout)
    is_shared = counterpart.resolve() == real  # What git ignores, such as a virtual environment, is only linked.
    return path if is_shared else str(counterpart)


def redirect_imports(checkout: Path, scratch: Path) -> None:
    sys.path[:] = [in_scratch(entry, checkout, scratch) if entry else entry for entry in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # These are setuptools' finders.
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: in_scratch(place, checkout, scratch) for package, place in mapping.items()})


def report_strays(checkout: Path, scratch: Path, report: Path) -> None:
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and in_scratch(file, checkout, scratch) != file:
            report.write_bytes(os.fsencode(file))
            return


def run_the_usual_sitecustomize(own_folder: Path) -> None:
    others = [entry for entry in sys.path if Path(entry).resolve() != own_folder]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def guard() -> None:
    own_folder = Path(__file__).resolve().parent
    checkout, scratch = (Path(os.fsdecode(name)) for name in (own_folder / "places").read_bytes().split(b"\0"))
    redirect_imports(checkout, scratch)
    atexit.register(report_strays, checkout, scratch, own_folder / "stray")
    run_the_usual_sitecustomize(own_folder)


if __name__ == "sitecustomize":
    guard()
