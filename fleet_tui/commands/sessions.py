"""Shows one session after another, as the overview leads from fleet to fleet."""

import os
import sys
from collections.abc import Callable

import anyio

from fleet_tui.commands import screen
from fleet_tui.commands.console import say
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.listing import Listing
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session
from fleet_tui.session.source import Source
from fleet_tui.ui.look import Look


async def overview() -> list[Listing]:
    from fleet_tui.session.folder.catalog import listings  # not needed for the first screen
    from fleet_tui.session.folder.files import sessions_home

    return await anyio.to_thread.run_sync(listings, sessions_home(os.environ), abandon_on_cancel=True)


def watched(name: str) -> Source:
    from fleet_tui.session.folder.files import locate, sessions_home
    from fleet_tui.session.folder.source import FolderSource

    source = FolderSource(locate(name, sessions_home(os.environ)), Secrets(os.environ))
    source.examine()
    return source


def joined_or_watched(name: str) -> Source:
    from fleet_tui.session.background.source import BackgroundSource
    from fleet_tui.session.folder import status
    from fleet_tui.session.folder.files import sessions_home

    folder = sessions_home(os.environ) / name
    stored = status.read(folder)
    if stored.owner:
        return BackgroundSource(Options("", os.environ, resume=name), stored.socket)
    return watched(str(folder))


def say_how_to_return(session: Session) -> None:
    if session.source.left_running:
        say(f"The fleet is still running. To join it: {session.resume_command}", sys.stderr)
    elif session.run.began and not session.run.tasks and session.traits.lasting and not session.traits.read_only:
        say(f"To take this session up again: {session.resume_command}", sys.stderr)


def show(
    source: Source, look: Look, goal: str = "", *, send: bool = False, then: Callable[[str], Source] = joined_or_watched
) -> int:
    """Show the session, and then each that the user picks in the overview. `then` makes a source from its id."""
    while True:
        session = Session(source)
        try:
            code, next_id = screen.show(session, look, overview, goal, send=send)
        finally:
            say_how_to_return(session)
        if not next_id:
            return code
        source = then(next_id)
        goal = ""
