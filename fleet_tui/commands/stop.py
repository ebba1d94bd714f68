"""`fleet-tui stop`. It goes by a signal, and so works on a fleet of any version."""

import contextlib
import os
import time
from argparse import Namespace

import psutil

from fleet_tui.commands.console import say
from fleet_tui.core.errors import BadInput
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import locate, sessions_home

CLEAN_UP_SECONDS = 40
"""A fleet's process is killed if it has not ended this long after it was asked to."""


def main(arguments: Namespace) -> int:
    folder = locate(arguments.session, sessions_home(os.environ))
    session_id = folder.path.absolute().name
    stored = status.read(folder.path)
    owner = stored.owner
    if owner is None:
        if folder.is_live():
            raise BadInput("Another program runs this session, such as Copilot CLI or `--plain`. Stop it there.")
        say(f"{session_id} is not running.")
        return 0
    with contextlib.suppress(psutil.NoSuchProcess):
        _end(owner, stored)
    say(f"Stopped. To take this session up again: fleet-tui resume {session_id}")
    return 0


def _end(owner: psutil.Process, stored: status.Status) -> None:
    if "fleet_tui.commands.own" not in owner.cmdline():
        raise BadInput(f"Process {owner.pid} is named as this fleet's, but is not fleet-tui's.")
    deadline = time.monotonic() + CLEAN_UP_SECONDS
    owner.terminate()
    owner.resume()  # in case it was suspended
    while stored.owner:
        if time.monotonic() > deadline:
            owner.kill()
        time.sleep(0.02)
