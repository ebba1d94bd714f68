"""The start of a fleet's background process. Its options come by standard input, its first screen by a socket."""

import gc
import pickle
import socket
import sys
import tempfile
from pathlib import Path

import anyio

from fleet_tui.commands.console import crash
from fleet_tui.commands.loop_errors import log_loop_errors
from fleet_tui.commands.signals import on_signal
from fleet_tui.session.background.owner import Owner
from fleet_tui.session.leftovers import in_case_of_death
from fleet_tui.session.options import Options

LONGEST_FOLDER = 70
"""The socket goes in /tmp if the temporary folder's path is longer, for its own may have only about 100 bytes."""


async def _own(options: Options, private: Path, first_socket: socket.socket) -> None:
    owner = Owner(options, private)
    log_loop_errors(owner.note)
    with on_signal(lambda _: owner.stop()):
        await owner.serve(first_socket)


def main() -> int:
    gc.set_threshold(20_000)
    first_socket = socket.socket(fileno=int(sys.argv[1]))
    first_socket.set_inheritable(False)
    options = pickle.load(sys.stdin.buffer)
    parent = None if len(tempfile.gettempdir()) <= LONGEST_FOLDER else "/tmp"
    try:
        with (
            tempfile.TemporaryDirectory(prefix="fleet-tui-", dir=parent) as private,
            in_case_of_death("folder", private),
        ):
            anyio.run(_own, options, Path(private), first_socket)
    except Exception as error:
        crash(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
