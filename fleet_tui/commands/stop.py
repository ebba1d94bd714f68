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

PATIENCE = 40


def main(arguments: Namespace) -> int:
    folder = locate(arguments.session, sessions_home(os.environ))
    name, told = folder.path.absolute().name, status.read(folder.path)
    if (owner := told.owner) is None:
        if folder.is_live():
            raise BadInput("Another program runs this session, such as Copilot CLI or `--plain`. Stop it there.")
        say(f"{name} is not running.")
        return 0
    deadline = time.monotonic() + PATIENCE
    with contextlib.suppress(psutil.NoSuchProcess):
        if "fleet_tui.commands.own" not in owner.cmdline():
            raise BadInput(f"Process {owner.pid} is named as this fleet's, but is not fleet-tui's.")
        owner.terminate()
        owner.resume()  # in case it was suspended
        while told.owner:
            if time.monotonic() > deadline:
                owner.kill()
            time.sleep(0.02)
    say(f"Stopped. To take this session up again: fleet-tui resume {name}")
    return 0
