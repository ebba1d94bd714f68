"""`fleet-tui clean`"""

import math
import os
import sys
from argparse import Namespace

import anyio

from fleet_tui.commands.console import say
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.text import one_line
from fleet_tui.session import cleaning
from fleet_tui.session.cleaning import Remains
from fleet_tui.session.folder.files import sessions_home


def main(arguments: Namespace) -> int:
    found = anyio.run(cleaning.find_all, sessions_home(os.environ))
    for remains in found:
        say("\n".join(map(_tidy, _lines(remains))))
    removable = [remains for remains in found if remains.freed]
    if not removable:
        say("There is nothing to remove.")
        return 0
    total = _size(sum(remains.freed for remains in removable))
    if not (arguments.yes or _is_confirmed(total)):
        say("Nothing was removed.")
        return 0
    freed = 0
    exit_code = 0
    for remains in removable:
        try:
            freed += anyio.run(cleaning.remove, remains)
        except Failure as failure:
            say(one_line(f"{remains.folder.path.name[:8]} was not cleaned: {failure}"), sys.stderr)
            exit_code = 1
    say(f"Removed {_size(freed)}.")
    return exit_code


def _tidy(line: str) -> str:
    indent = "  " if line.startswith(" ") else ""
    return indent + one_line(line)


def _lines(remains: Remains) -> list[str]:
    lines = [f"{remains.folder.path.name[:8]}: {one_line(remains.title, 60)}"]
    for item in remains.items:
        if item.why_kept:
            lines.append(f" kept: {item.words} ({_size(item.size)}), since {item.why_kept}")
        else:
            lines.append(f" to remove: {item.words} ({_size(item.size)})")
    return lines


def _is_confirmed(total: str) -> bool:
    if sys.stdin is None:
        raise BadInput("Nothing was removed: nobody can be asked. Give --yes.")
    say(f"Remove {total}? A worktree's ignored files go with it, and its branch stays. [y/N]")
    answer = sys.stdin.readline()
    if not answer:
        say("No answer came. To remove without being asked, give --yes.", sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def _size(count: int) -> str:
    if count < 10**6:
        return f"{math.ceil(count / 10**3)} KB"
    if count < 10**9:
        return f"{count / 10**6:.1f} MB"
    return f"{count / 10**9:.1f} GB"
