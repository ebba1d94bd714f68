"""Runs git."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line

_RUN_NOTHING = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false")
_NOT_INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_EXTERNAL_DIFF",
)
Result = subprocess.CompletedProcess[bytes]


def git(
    cwd: str | Path,
    *words: str,
    given: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: Sequence[int] = (0,),
    as_configured: bool = False,
) -> Result:
    """Run git with `given` as its input, and raise a Failure unless its exit code is in `ok`.

    Hooks and the monitor are switched off. Only a command that reads the config itself may ask for it `as_configured`.
    A command that could run a filter belongs in `guarded`.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    overrides = () if as_configured else _RUN_NOTHING
    try:
        result = subprocess.run(
            ["git", *overrides, *words],
            cwd=cwd,
            input=given,
            capture_output=True,
            check=False,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
        )
    except OSError as error:
        raise Failure(f"git could not be run in {cwd}: {error.strerror}.") from error
    if result.returncode not in ok:
        verb = next(word for word in words if not word.startswith("-") and "=" not in word)
        raise Failure(f"git {verb} failed: {one_line(result.stderr.decode(errors='replace'), 400)}")
    return result


def answer(cwd: str | Path, *words: str, ok: Sequence[int] = (0, 1)) -> str:
    """Return the one line that git prints, or nothing."""
    return line(git(cwd, *words, ok=ok).stdout)


def line(output: bytes) -> str:
    return os.fsdecode(output.removesuffix(b"\n"))


def names(output: bytes) -> list[str]:
    """Split what git printed with `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def terminated(words: Iterable[str]) -> bytes:
    """Return the input for a command that reads with `-z`."""
    return b"".join(os.fsencode(word) + b"\0" for word in words)


def commit_of(cwd: str | Path, name: str) -> str:
    """Return the commit that a name stands for, or nothing."""
    return answer(cwd, "rev-parse", "-q", "--verify", f"{name}^{{commit}}")


def current_branch(cwd: str | Path) -> str:
    return answer(cwd, "symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")


def is_repository(cwd: str) -> bool:
    try:
        return answer(cwd, "rev-parse", "--is-inside-work-tree", ok=(0, 128)) == "true"
    except Failure:
        return False
