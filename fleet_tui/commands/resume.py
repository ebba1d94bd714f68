"""`fleet-tui resume`"""

import os
import sys
from argparse import Namespace
from dataclasses import replace

import anyio

from fleet_tui.commands import live, settings
from fleet_tui.commands.console import say
from fleet_tui.core.errors import BadInput
from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import locate, sessions_home
from fleet_tui.session.listing import Listing
from fleet_tui.session.options import Options
from fleet_tui.ui.look import Look


def main(arguments: Namespace) -> int:
    chosen = settings.load(arguments)
    options, name = live.options(arguments, chosen, os.environ), arguments.session
    home = sessions_home(os.environ)
    if not name and (arguments.plain or arguments.detach):
        raise BadInput("With --plain or --detach, name the session to resume.")
    if not name:
        if (name := _pick(options, chosen.look)) is None:
            return 0
        if not options.connect and locate(name, home).is_live() and not status.read(home / name).owner:
            from fleet_tui.commands import sessions

            return sessions.show(sessions.watched(str(home / name)), chosen.look)
    options = replace(options, cwd=options.cwd if arguments.directory else "")
    if not options.connect:
        folder = locate(name, home)
        name = folder.path.absolute().name
        if not (home / name).is_dir():
            raise BadInput(f"Only a session in {home} can be resumed. Move this one there, or set COPILOT_HOME.")
        if (told := status.read(folder.path)).owner:
            if options.flags:
                say("This fleet is running already, and keeps the flags that it started with.", sys.stderr)
            return live.carry_out(arguments, BackgroundSource(replace(options, resume=name), told.socket), chosen.look)
        if folder.is_live():
            raise BadInput(f"Another runtime holds this session. Follow it with `fleet-tui watch {name}`.")
    return live.carry_out(arguments, live.source_for(arguments, replace(options, resume=name)), chosen.look)


def _pick(options: Options, look: Look) -> str | None:
    from fleet_tui.commands import screen, sessions

    if not options.connect:
        return screen.pick("Resume", sessions.overview, look)
    from fleet_tui.session.live.client import remote_listings

    found = anyio.run(remote_listings, options)

    async def listings() -> list[Listing]:
        return found

    return screen.pick("Resume", listings, look)
