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
from fleet_tui.session.folder.files import Folder, locate, sessions_home
from fleet_tui.session.listing import Listing
from fleet_tui.session.options import Options
from fleet_tui.ui.look import Look


def main(arguments: Namespace) -> int:
    # The session keeps its own model, whatever the default is now, unless --model names another.
    chosen = settings.load(arguments)._replace(model=arguments.model or "")
    options = live.options(arguments, chosen, os.environ)
    home = sessions_home(os.environ)
    name = arguments.session
    if not name:
        if arguments.plain or arguments.detach:
            raise BadInput("With --plain or --detach, name the session to resume.")
        name = _pick(options, chosen.look)
        if name is None:
            return 0
        if not options.connect and _is_held_by_another_program(locate(name, home)):
            from fleet_tui.commands import sessions

            return sessions.show(sessions.watched(str(home / name)), chosen.look)
    if not arguments.directory:
        options = replace(options, cwd="")  # the session goes on in its own folder
    if options.connect:
        source = live.source_for(arguments, replace(options, resume=name))
        return live.carry_out(arguments, source, chosen.look)
    return _resume_here(locate(name, home), arguments, options, chosen.look)


def _is_held_by_another_program(folder: Folder) -> bool:
    return folder.is_live() and not status.read(folder.path).owner


def _resume_here(folder: Folder, arguments: Namespace, options: Options, look: Look) -> int:
    """Join the session's background process if it has one, and otherwise take the session up."""
    home = sessions_home(os.environ)
    session_id = folder.path.absolute().name
    if not (home / session_id).is_dir():
        raise BadInput(f"Only a session in {home} can be resumed. Move this one there, or set COPILOT_HOME.")
    options = replace(options, resume=session_id)
    stored = status.read(folder.path)
    if stored.owner:
        if options.flags:
            say("This fleet is running already, and keeps the flags that it started with.", sys.stderr)
        return live.carry_out(arguments, BackgroundSource(options, stored.socket), look)
    if folder.is_live():
        raise BadInput(f"Another runtime holds this session. Follow it with `fleet-tui watch {session_id}`.")
    return live.carry_out(arguments, live.source_for(arguments, options), look)


def _pick(options: Options, look: Look) -> str | None:
    from fleet_tui.commands import sessions

    if not options.connect:
        return sessions.pick("Resume", look)
    from fleet_tui.session.live.runtime.client import remote_listings

    found = anyio.run(remote_listings, options)

    async def listings() -> list[Listing]:
        return found

    return sessions.pick("Resume", look, listings)
