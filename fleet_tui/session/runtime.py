"""Finding the runtime, and fetching the pinned one."""

import contextlib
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
"""It moves together with the SDK's pin in pyproject.toml."""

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
    for place in _PLACES:
        if found := sorted(folder.glob(place)):
            return found[0]
    return None


def installed(given: str) -> Path | None:
    """Return the runtime that the user named, or else the pinned one if it has been fetched."""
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
    """Return the runtime to start, and fetch it first if there is none."""
    named = installed(given)
    if named is None:
        named = await _fetch(env, progress)
    bare_host = await _bare_host(named, env)
    return Program(named, bare_host or named)


async def _bare_host(named: Path, env: Mapping[str, str]) -> Path | None:
    """npm's program is Node.js around the runtime, and carries the bare host that the SDK itself would download.

    That host is the same runtime in half the memory. It is used only for the tested version, whose layout is known.
    """
    unpacked = cache_folder().with_name("unpacked")
    mark_pattern = f"pkg/*/{RUNTIME_VERSION}/.extraction-complete"
    try:
        package = json.loads((named.resolve().parent / "package.json").read_bytes())
        if not package["name"].startswith("@github/copilot") or package["version"] != RUNTIME_VERSION:
            return None
        if not any(unpacked.glob(mark_pattern)):
            unpacking_env = {**env, "COPILOT_PKG_CACHE_HOME": str(unpacked), "COPILOT_AUTO_UPDATE": "false"}
            await anyio.run_process([named, "--version"], stdin=DEVNULL, check=False, env=unpacking_env)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    mark = next(unpacked.glob(mark_pattern), None)
    return _program_in(mark.parent) if mark else None


async def _fetch(env: Mapping[str, str], progress: Callable[[str], None]) -> Path:
    """Fetch into a folder of its own, which gets its final name only once it is whole."""
    target = cache_folder()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_failed_fetches(target)
        with tempfile.TemporaryDirectory(prefix="fetching-", dir=target.parent, ignore_cleanup_errors=True) as scratch:
            staging = Path(scratch, "runtime")
            staging.mkdir()
            await _download(staging, env, progress)
            program = _program_in(staging)
            if program is None:
                raise OSError("the package has no program for this system")
            try:
                staging.rename(target)
            except OSError:
                if not _program_in(target):  # otherwise another fleet-tui was quicker
                    raise
            return target / program.relative_to(staging)
    except OSError as error:
        raise RuntimeFault(
            f"The Copilot runtime could not be fetched: {error}\n"
            f"Install it with `npm install -g @github/copilot@{RUNTIME_VERSION}` and pass `--runtime copilot`."
        ) from error


def _remove_failed_fetches(target: Path) -> None:
    if target.exists() and not _program_in(target):
        shutil.rmtree(target)
    for folder in target.parent.glob("fetching-*"):
        if time.time() - folder.stat().st_mtime > ABANDONED_AFTER:
            shutil.rmtree(folder, ignore_errors=True)


async def _download(staging: Path, env: Mapping[str, str], progress: Callable[[str], None]) -> None:
    """Download with npm if it is there, and otherwise with the SDK. Raise an OSError that says what went wrong."""
    if npm := shutil.which("npm", path=env.get("PATH", os.defpath)):
        quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", "--ignore-scripts"]
        command = [npm, "install", "--prefix", str(staging), *quiet, f"@github/copilot@{RUNTIME_VERSION}"]
    else:
        command = [sys.executable, "-m", "copilot", "download-runtime", "--version", RUNTIME_VERSION]
    download_env = {**env, "COPILOT_CLI_EXTRACT_DIR": str(staging)}
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_report_progress, staging, progress)
        result = await anyio.run_process(command, stdin=DEVNULL, check=False, cwd=staging, env=download_env)
        tasks.cancel_scope.cancel()
    if result.returncode:
        output = (result.stderr or result.stdout).decode(errors="replace")
        raise OSError(one_line(output, 300) or f"exit code {result.returncode}")


async def _report_progress(staging: Path, progress: Callable[[str], None]) -> None:
    start = time.monotonic()
    while True:
        megabytes = _folder_size(staging) / 1e6
        seconds = time.monotonic() - start
        progress(f"Fetching the Copilot runtime {RUNTIME_VERSION}, once… {megabytes:.0f} MB, {seconds:.0f} s")
        await anyio.sleep(0.5)


def _folder_size(root: Path) -> int:
    size = 0
    for folder, _, names in os.walk(root):
        for name in names:
            with contextlib.suppress(OSError):  # the download moves its files about
                size += Path(folder, name).stat().st_size
    return size
