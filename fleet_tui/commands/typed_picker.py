"""Lets the user pick a session by its number, where there is no screen."""

import sys
import time

import anyio

from fleet_tui.commands.console import say
from fleet_tui.core.text import one_line
from fleet_tui.session.listing import Listing, Listings

AT_ONCE = 10


def _described(session: Listing) -> str:
    when = time.strftime("%b %d, %H:%M", time.localtime(session.changed))
    parts = [one_line(session.title, 80) or session.id, session.state, session.progress, when, session.cwd]
    return one_line("; ".join(part for part in parts if part))


def pick(verb: str, listings: Listings) -> str | None:
    """Return the id of the session that the user picks, or None. It talks on standard error, beside any output."""
    sessions = anyio.run(listings)
    if not sessions:
        say("There are no sessions yet.", sys.stderr)
        return None
    by_number = {str(number): session for number, session in enumerate(sessions, 1)}
    unlisted = list(by_number)
    typed = ""
    while typed not in by_number:
        if not typed:
            for number in unlisted[:AT_ONCE]:
                say(f"{number}. {_described(by_number[number])}", sys.stderr)
            del unlisted[:AT_ONCE]
        more = " An empty line lists more." if unlisted else ""
        say(f"{verb} which session? Type its number, or /quit.{more}", sys.stderr)
        line = sys.stdin.buffer.readline() if sys.stdin else b""
        typed = line.decode(errors="replace").strip()
        if not line or typed == "/quit":
            return None
    return by_number[typed].id
