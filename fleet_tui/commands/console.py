"""What the commands print, and the log that a fault of our own leaves."""

import io
import os
import sys
import tempfile
import traceback
from typing import TextIO

import platformdirs

from fleet_tui import __version__
from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    if isinstance(stream, io.TextIOWrapper) and stream.errors != "replace":
        stream.reconfigure(errors="replace")  # for a console that lacks a character
    print(Secrets(os.environ).mask(text), file=stream, flush=True)


def crash(error: BaseException) -> Failure:
    """Keep the traceback, without the values of variables, in a file that only the user can read."""
    trace = Secrets(os.environ).mask("".join(traceback.format_exception(error)))
    try:
        folder = platformdirs.user_log_path("fleet-tui", ensure_exists=True)
        with tempfile.NamedTemporaryFile("wb", prefix="crash-", suffix=".log", dir=folder, delete=False) as log:
            log.write(f"fleet-tui {__version__}, Python {sys.version}\n{trace}".encode(errors="replace"))
    except OSError:
        return Failure(f"A fault in fleet-tui itself ended it:\n{trace}")
    return Failure(f"A fault in fleet-tui itself ended it. The details are in {log.name}")
