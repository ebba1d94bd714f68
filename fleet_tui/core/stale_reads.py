"""Works out what others have changed in a file since an agent read it, and words that."""

from typing import Any, NamedTuple

from fleet_tui.core import messages, shell, tools
from fleet_tui.core.authorship import OUTSIDE, owners
from fleet_tui.core.edits import YOU, History, Version
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, quoted, shortened

ROOM = 6000
"""The diffs of one message share this many characters."""
MOST_DIFFS = 8


class Seen(NamedTuple):
    """A file was read after this edit. An edit grows while the same agent goes on, so its version then is kept too."""

    edit: int = -1
    version: Version = ""


class Unseen(NamedTuple):
    before: Version
    after: Version
    authors: tuple[str, ...]


def paths_read(tool: str, arguments: dict[str, Any], cwd: str) -> list[str]:
    if tool == "view" or (tool in tools.WRITERS and arguments.get("command") == "view"):
        paths = [tools.text(arguments, "path")]
    elif tool in tools.SHELLS:
        paths = shell.files_shown(tools.text(arguments, "command"))
    else:
        return []
    return [tools.relative(path, cwd) for path in paths if path and tools.is_own_file(path, cwd)]


def as_it_is(history: History, path: str) -> Seen:
    edits = history.by_path.get(path)
    return Seen(edits[-1].number, edits[-1].after) if edits else Seen()


def unseen(run: Run, agent: str, path: str, seen: Seen) -> list[Unseen]:
    """Return the changes of others since then. Those that follow each other are joined."""
    found: list[Unseen] = []
    for edit in run.history.by_path.get(path, ()):
        if edit.number < seen.edit or edit.agents == [agent]:
            continue
        before = seen.version if edit.number == seen.edit else edit.before
        if before == edit.after:
            continue
        authors = _authors(run, [one for one in edit.agents if one != agent])
        if found and found[-1].after == before:
            earlier = found.pop()
            found.append(Unseen(earlier.before, edit.after, (*earlier.authors, *authors)))
        else:
            found.append(Unseen(before, edit.after, authors))
    return [change for change in found if change.before != change.after]


def _authors(run: Run, agents: list[str]) -> tuple[str, ...]:
    if YOU in agents:
        return ("the user",)
    return tuple("someone outside the fleet" if one == OUTSIDE else one.strip("()") for one in owners(run, agents))


def news(changes: dict[str, list[Unseen]], diffs: dict[str, str]) -> str:
    """Its first line is the row in the agent's pane."""
    authors = dict.fromkeys(author for steps in changes.values() for step in steps for author in step.authors)
    lines = [f"{messages.STALE} {listing(changes, 6)} changed, by {listing(authors)}."]
    for path, diff in diffs.items():
        text = shortened(diff, ROOM // len(diffs), "[The rest is left out. Read the file again.]")
        lines += [f"{path}:", quoted(text or "[It cannot be shown. Read the file again.]")]
    if rest := [path for path in changes if path not in diffs]:
        lines.append(f"Read these again: {listing(rest, 30)}.")
    lines.append("Keep these changes, and make sure that your work still fits them.")
    return "\n".join(lines)
