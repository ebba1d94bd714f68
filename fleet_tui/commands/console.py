"""What the commands print, and the log that a fault of our own leaves."""

import contextlib
import io
import os
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import platformdirs

from fleet_tui import __version__
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import clean


def say(text: str, stream: TextIO | None = None) -> None:
    """Print the text with its secrets masked."""
    stream = stream or sys.stdout
    if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
        stream.reconfigure(errors="replace")  # for a console that lacks a character
    with _writing(stream):
        print(Secrets(os.environ).mask(text), file=stream, flush=True)


def write(patch: bytes) -> None:
    """Write a patch byte for byte, unless it holds a secret. A terminal gets it as harmless text."""
    text = patch.decode(errors="surrogateescape")
    if sys.stdout.isatty():
        say(clean(text))
        return
    masked = Secrets(os.environ).mask_known(text)
    if masked != text:
        say("A secret from the environment was masked in this patch, so it may not apply.", sys.stderr)
    with _writing(sys.stdout):
        sys.stdout.buffer.write(masked.encode(errors="surrogateescape"))
        sys.stdout.flush()


@contextlib.contextmanager
def _writing(stream: TextIO) -> Iterator[None]:
    """A reader that has left is no failure, and nor is a standard error that cannot be written."""
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python complains when it flushes at exit
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise Failure(f"Standard output could not be written: {error.strerror}.") from error


def logged(error: BaseException, what: str) -> str:
    """Log the error, and return `what` together with where to find the details.

    The traceback holds no values of variables, and only the user can read its file.
    """
    trace = Secrets(os.environ).mask("".join(traceback.format_exception(error)))
    try:
        folder = platformdirs.user_log_path("fleet-tui", ensure_exists=True)
        with tempfile.NamedTemporaryFile("wb", prefix="crash-", suffix=".log", dir=folder, delete=False) as log:
            log.write(f"fleet-tui {__version__}, Python {sys.version}\n{trace}".encode(errors="replace"))
    except OSError:
        return f"{what}:\n{trace}"
    return f"{what}. The details are in {log.name}"


def crash(error: BaseException) -> Failure:
    """Return the Failure to show for an error that nothing expected."""
    try:
        Path.cwd()
    except OSError:
        return BadInput("The current folder no longer exists. Change to one that does.")
    return Failure(logged(error, "A fault in fleet-tui itself ended it"))
