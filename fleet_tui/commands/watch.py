"""`fleet-tui watch`"""

import os
from argparse import Namespace

from fleet_tui.commands import screen, settings
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.folder.catalog import listings
from fleet_tui.session.folder.files import locate, sessions_home
from fleet_tui.session.folder.source import FolderSource
from fleet_tui.session.session import Session


def main(arguments: Namespace) -> int:
    look, home = settings.load(arguments).look, sessions_home(os.environ)
    name = arguments.session
    if name is None:
        if (picked := screen.pick("Watch", listings(home), look)) is None:
            return 0
        name = str(home / picked)
    source = FolderSource(locate(name, home), Secrets(os.environ))
    source.examine()
    return screen.show(Session(source), look)
