"""`fleet-tui list`"""

import json
import os
from argparse import Namespace

from fleet_tui.commands.console import say
from fleet_tui.core.text import amount, one_line, plural
from fleet_tui.session.folder.catalog import listings
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.listing import Listing


def main(arguments: Namespace) -> int:
    sessions = listings(sessions_home(os.environ))
    if arguments.format == "json":
        say(json.dumps([_as_json(session) for session in sessions], indent=2))
    elif sessions:
        say(_table([_cells(session) for session in sessions]))
    else:
        say("There are no sessions yet.")
    return 0


def _as_json(session: Listing) -> dict[str, object]:
    return {
        "id": session.id,
        "title": session.title,
        "folder": session.cwd,
        "outcome": session.outcome,
        "done": session.done,
        "total": session.total,
        "requests": session.requests,
        "needs_you": session.needs_you,
        "paused": session.pause.as_json() if session.pause else None,
    }


def _cells(session: Listing) -> list[str]:
    return [
        one_line(session.id),
        session.state,
        session.progress,
        plural(session.problems, "problem") if session.problems else "",
        f"{amount(session.tokens)} tokens" if session.tokens else "",
        one_line(session.title, 50),
        one_line(session.cwd),
    ]


def _table(rows: list[list[str]]) -> str:
    """Align the cells in columns, and leave out the columns that are empty."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
