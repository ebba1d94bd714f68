"""Shows one session after another, as the overview leads from fleet to fleet."""

import os
import sys
from collections.abc import Callable

import anyio

from fleet_tui.commands import screen, typed_picker
from fleet_tui.commands.console import say
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.listing import Listing, Listings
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


def pick(verb: str, look: Look, listings: Listings = overview, *, beside_output: bool = False) -> str | None:
    """Return the id of the session that the user picks, or None."""
    if look.screen_reader:
        return typed_picker.pick(verb, listings)
    return screen.pick(verb, listings, look, beside_output=beside_output)


def show(
    source: Source, look: Look, goal: str = "", *, send: bool = False, then: Callable[[str], Source] = joined_or_watched
) -> int:
    """Show the session, and then each that the user picks in the overview. `then` makes a source from its id."""
    if look.screen_reader:
        from fleet_tui.commands.dialogue import Dialogue

        return Dialogue(Session(source, for_a_screen_reader=True), goal, send=send).carry_out()
    while True:
        session = Session(source)
        try:
            code, next_id = screen.show(session, look, overview, goal, send=send)
        finally:
            if session.way_back:
                say(session.way_back, sys.stderr)
        if not next_id:
            return code
        source = then(next_id)
        goal = ""
