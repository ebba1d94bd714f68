"""What the commands print, and the log that a fault of our own leaves."""

import asyncio
import contextlib
import io
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

import platformdirs

from fleet_tui import __version__
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import clean


def say(text: str, stream: TextIO | None = None) -> None:
    """A reader that has left is no failure, and nor is a standard error that cannot be written."""
    stream = stream or sys.stdout
    if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
        stream.reconfigure(errors="replace")  # for a console that lacks a character
    with _writing(stream):
        print(Secrets(os.environ).mask(text), file=stream, flush=True)


def write(patch: bytes) -> None:
    """Byte for byte into a file or a pipe, unless it holds a secret. A terminal gets it as harmless text."""
    text = patch.decode(errors="surrogateescape")
    if sys.stdout.isatty():
        say(clean(text))
        return
    if (masked := Secrets(os.environ).mask_known(text)) != text:
        say("A secret from the environment was masked in this patch, so it may not apply.", sys.stderr)
    with _writing(sys.stdout):
        sys.stdout.buffer.write(masked.encode(errors="surrogateescape"))
        sys.stdout.flush()


@contextlib.contextmanager
def _writing(stream: TextIO) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python complains when it flushes at exit
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise Failure(f"Standard output could not be written: {error.strerror}.") from error


def _logged(error: BaseException, what: str) -> str:
    """Keep the traceback, without the values of variables, in a file that only the user can read."""
    trace = Secrets(os.environ).mask("".join(traceback.format_exception(error)))
    try:
        folder = platformdirs.user_log_path("fleet-tui", ensure_exists=True)
        with tempfile.NamedTemporaryFile("wb", prefix="crash-", suffix=".log", dir=folder, delete=False) as log:
            log.write(f"fleet-tui {__version__}, Python {sys.version}\n{trace}".encode(errors="replace"))
    except OSError:
        return f"{what}:\n{trace}"
    return f"{what}. The details are in {log.name}"


def crash(error: BaseException) -> Failure:
    try:
        Path.cwd()
    except OSError:
        return BadInput("The current folder no longer exists. Change to one that does.")
    return Failure(_logged(error, "A fault in fleet-tui itself ended it"))


def is_a_slip_of_the_sdk(context: dict[str, Any]) -> bool:
    """It raises into the loop for the answer to a withdrawn call, and for an abort whose reason it does not know."""
    error = context.get("exception")
    late = isinstance(error, asyncio.InvalidStateError) and "Future.set_" in context["message"]
    return late or "valid AbortReason" in str(error)


def log_loop_errors(tell: Callable[[str], None]) -> None:
    """An error in a task that nobody waits for is no reason to stop a fleet. Each kind is logged, and told of, once."""
    seen: set[str] = set()

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception") or RuntimeError(context["message"])
        if not is_a_slip_of_the_sdk(context) and type(error).__name__ not in seen:
            seen.add(type(error).__name__)
            where = _logged(error, "Something failed in the background")
            with contextlib.suppress(RuntimeError):  # the loop may have ended
                tell(where)

    asyncio.get_running_loop().set_exception_handler(handle)
