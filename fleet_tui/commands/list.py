"""`fleet-tui list`"""

import json
import os
from argparse import Namespace

from fleet_tui.commands.console import say
from fleet_tui.core.text import amount, one_line, plural
from fleet_tui.session.folder.catalog import listings
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.listing import Listing


def _as_json(one: Listing) -> dict[str, object]:
    counts = {"done": one.done, "total": one.total, "requests": one.requests, "needs_you": one.needs_you}
    return {"id": one.id, "title": one.title, "folder": one.cwd, "outcome": one.outcome, **counts}


def _cells(one: Listing) -> list[str]:
    trouble, cost = (
        plural(one.problems, "problem") * bool(one.problems),
        f"{amount(one.tokens)} tokens" * bool(one.tokens),
    )
    return [one_line(one.id), one.state, one.progress, trouble, cost, one_line(one.title, 50), one_line(one.cwd)]


def main(arguments: Namespace) -> int:
    found = listings(sessions_home(os.environ))
    if arguments.format == "json":
        say(json.dumps(list(map(_as_json, found)), indent=2))
        return 0
    rows = list(map(_cells, found))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in rows)
    say("\n".join(map(str.rstrip, lines)) or "There are no sessions yet.")
    return 0
