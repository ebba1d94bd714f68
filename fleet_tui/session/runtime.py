"""Finding the runtime, and fetching the pinned one."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

import anyio
import platformdirs

from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.text import one_line

RUNTIME_VERSION = "1.0.102"
"""Moves together with the SDK's pin in pyproject.toml."""

_EXE = ".exe" if sys.platform == "win32" else ""
_PLACES = (f"node_modules/@github/copilot-*/copilot{_EXE}", f"prebuilds/*/copilot-runtime{_EXE}")
"""Where npm and the SDK's download put the program."""
ABANDONED_AFTER = 3600


class Program(NamedTuple):
    named: Path
    """What the user named, or what was fetched."""
    host: Path
    """What is started."""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("fleet-tui") / f"runtime-{RUNTIME_VERSION}"


def _program_in(folder: Path) -> Path | None:
    return next((path for place in _PLACES for path in sorted(folder.glob(place))), None)


def installed(given: str) -> Path | None:
    """The runtime that the user named, or else the pinned one if it has been fetched."""
    if not given:
        return _program_in(cache_folder())
    found = shutil.which(os.path.expanduser(given))  # noqa: PTH111 - a Path would drop the ./ of ./program
    if found is None:
        raise RuntimeFault(
            f"The runtime {given} is not a program that can be run. "
            "Fix --runtime or COPILOT_CLI_PATH, or leave both out to fetch the tested version."
        )
    return Path(found).absolute()


async def obtain(given: str, env: Mapping[str, str], progress: Callable[[str], None]) -> Program:
    named = installed(given) or await _fetch(env, progress)
    return Program(named, await _bare_host(named, env) or named)


async def _bare_host(named: Path, env: Mapping[str, str]) -> Path | None:
    """npm's program is Node.js around the runtime, and carries the bare host that the SDK itself would download.

    That host is the same runtime in half the memory. It is used only for the tested version, whose layout is known.
    """
    try:
        package = json.loads((named.resolve().parent / "package.json").read_bytes())
        if not (package["name"].startswith("@github/copilot") and package["version"] == RUNTIME_VERSION):
            return None
        home = cache_folder().with_name("unpacked")
        marks = f"pkg/*/{RUNTIME_VERSION}/.extraction-complete"
        if not any(home.glob(marks)):
            unpacking = {**env, "COPILOT_PKG_CACHE_HOME": str(home), "COPILOT_AUTO_UPDATE": "false"}
            await anyio.run_process([named, "--version"], stdin=DEVNULL, check=False, env=unpacking)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return next((_program_in(mark.parent) for mark in home.glob(marks)), None)


async def _fetch(env: Mapping[str, str], progress: Callable[[str], None]) -> Path:
    """Fetch into a folder of its own, which gets its final name only once it is whole."""
    target = cache_folder()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not _program_in(target):
            shutil.rmtree(target)
        for left in target.parent.glob("fetching-*"):
            if time.time() - left.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="fetching-", dir=target.parent, ignore_cleanup_errors=True) as scratch:
            staging = Path(scratch, "runtime")
            staging.mkdir()
            complaint = await _download(staging, env, progress)
            program = _program_in(staging)
            if complaint or program is None:
                raise OSError(complaint or "the package has no program for this system")
            try:
                staging.rename(target)
            except OSError:
                if not _program_in(target):  # unless another fleet-tui was quicker
                    raise
            return target / program.relative_to(staging)
    except OSError as error:
        raise RuntimeFault(
            f"The Copilot runtime could not be fetched: {error}\n"
            f"Install it with `npm install -g @github/copilot@{RUNTIME_VERSION}` and pass `--runtime copilot`."
        ) from error


async def _download(staging: Path, env: Mapping[str, str], progress: Callable[[str], None]) -> str:
    """Return what went wrong, if anything did."""
    if npm := shutil.which("npm", path=env.get("PATH", os.defpath)):
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", "--ignore-scripts"]
        command = [npm, "install", "--prefix", str(staging), *quiet, f"@github/copilot@{RUNTIME_VERSION}"]
    else:
        command = [sys.executable, "-m", "copilot", "download-runtime", "--version", RUNTIME_VERSION]

    async def report() -> None:
        start = time.monotonic()
        while True:
            size = sum(_size(Path(folder, name)) for folder, _, names in os.walk(staging) for name in names)
            so_far = f"{size / 1e6:.0f} MB, {time.monotonic() - start:.0f} s"
            progress(f"Fetching the Copilot runtime {RUNTIME_VERSION}, once… {so_far}")
            await anyio.sleep(0.5)

    environment = {**env, "COPILOT_CLI_EXTRACT_DIR": str(staging)}
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(report)
        ran = await anyio.run_process(command, stdin=DEVNULL, check=False, cwd=staging, env=environment)
        tasks.cancel_scope.cancel()
    said = one_line((ran.stderr or ran.stdout).decode(errors="replace"), 300)
    return (said or f"exit code {ran.returncode}") if ran.returncode else ""


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
