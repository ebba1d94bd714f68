"""`fleet-tui resume`"""

import os
from argparse import Namespace
from dataclasses import replace

from fleet_tui.commands import live, settings
from fleet_tui.core.errors import BadInput
from fleet_tui.session.folder.catalog import listings
from fleet_tui.session.folder.files import locate, sessions_home
from fleet_tui.session.live.source import LiveSource


def main(arguments: Namespace) -> int:
    chosen = settings.load(arguments)
    options, name = live.options(arguments, chosen, os.environ), arguments.session
    home = sessions_home(os.environ)
    if not name and arguments.plain:
        raise BadInput("With --plain, name the session to resume.")
    if not name:
        from fleet_tui.commands import screen
        from fleet_tui.session.live.client import remote_listings

        name = screen.pick("Resume", remote_listings(options) if options.connect else listings(home), chosen.look)
        if name is None:
            return 0
    if not options.connect:
        folder = locate(name, home)
        name = folder.path.absolute().name
        if not (home / name).is_dir():
            raise BadInput(f"Only a session in {home} can be resumed. Move this one there, or set COPILOT_HOME.")
        if folder.is_live():
            raise BadInput(f"Another runtime holds this session. Follow it with `fleet-tui watch {name}`.")
    options = replace(options, resume=name, cwd=options.cwd if arguments.directory else "")
    return live.carry_out(arguments, LiveSource(options), chosen.look)
