"""`fleet-tui report`"""

import gc
import os
from argparse import Namespace

import anyio

from fleet_tui.commands.console import say
from fleet_tui.core.secrets import Secrets
from fleet_tui.output.report import FORMATS
from fleet_tui.session.folder.files import locate, sessions_home
from fleet_tui.session.folder.record import read_whole


def main(arguments: Namespace) -> int:
    home, name = sessions_home(os.environ), arguments.session
    if name is None:
        from fleet_tui.commands import screen, settings
        from fleet_tui.session.folder.catalog import listings

        look = settings.load(arguments).look
        if (picked := screen.pick("Report on", listings(home), look, beside_output=True)) is None:
            return 0
        name = str(home / picked)
    folder = locate(name, home)
    gc.disable()  # the fold makes no cycles, and looking for them costs a twentieth of the time
    say(FORMATS[arguments.format](anyio.run(read_whole, folder, Secrets(os.environ))))
    return 0
