"""`fleet-tui watch`"""

import os
from argparse import Namespace

from fleet_tui.commands import sessions, settings
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.source import Source


def _by_id(name: str) -> Source:
    return sessions.watched(str(sessions_home(os.environ) / name))


def main(arguments: Namespace) -> int:
    look = settings.load(arguments).look
    if arguments.session is not None:
        return sessions.show(sessions.watched(arguments.session), look, then=_by_id)
    picked = sessions.pick("Watch", look)
    if picked is None:
        return 0
    return sessions.show(_by_id(picked), look, then=_by_id)
