"""`fleet-tui report`"""

import gc
import os
import re
import sys
import time
from argparse import Namespace
from pathlib import Path

import anyio

from fleet_tui.commands.console import say, write
from fleet_tui.core.errors import BadInput
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.output import summary
from fleet_tui.output.report import FORMATS
from fleet_tui.session.folder.files import Folder, locate, sessions_home
from fleet_tui.session.folder.record import read_whole
from fleet_tui.session.paths import expanded

_START_OF_A_LOG = re.compile(r'\{.*"type": ?"(?:session|user|assistant|tool)\.')
_NEVER_A_LOG = (".md", ".markdown", ".json")


def main(arguments: Namespace) -> int:
    if arguments.todo is not None and arguments.format != "patch":
        raise BadInput("--todo goes with --format patch.")
    home = sessions_home(os.environ)
    name = arguments.session
    if name is None:
        picked = _pick(arguments)
        if picked is None:
            return 0
        name = str(home / picked)
    if _is_task_file(expanded(name)):
        return _report_on_tasks(name, arguments)
    if arguments.only:
        raise BadInput("--only goes with a task file.")
    folder = locate(name, home)
    gc.disable()  # the fold makes no cycles, and looking for them costs a twentieth of the time
    run = anyio.run(read_whole, folder, Secrets(os.environ))
    if arguments.format == "patch":
        write(_patch(run, folder, arguments.todo))
    else:
        say(FORMATS[arguments.format](run))
    return 0


def _pick(arguments: Namespace) -> str | None:
    from fleet_tui.commands import sessions, settings

    return sessions.pick("Report on", settings.load(arguments).look, beside_output=True)


def _is_task_file(path: Path) -> bool:
    """Return False for what is taken for a session. A file that starts like a log is one, whatever its name."""
    if os.path.isdir(path):  # noqa: PTH112 - pathlib raises for a name that is too long
        has_markdown = any(path.glob("*.md")) or any(path.glob("tasks/*.md"))
        return has_markdown and not Folder.at(path).is_session
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    text = Folder.at(path.parent).text(path.name).lstrip()
    if _START_OF_A_LOG.match(text[:2000]):
        return False
    if path.suffix.lower() in _NEVER_A_LOG:
        return True
    # A log may be damaged at its start.
    return path.name != "events.jsonl" and not any(_START_OF_A_LOG.match(line[:2000]) for line in text.split("\n"))


def _report_on_tasks(name: str, arguments: Namespace) -> int:
    from fleet_tui.commands import task_files

    if arguments.format in ("patch", "pr"):
        raise BadInput(f"A task file has no changes. --format {arguments.format} takes a session.")
    try:
        tasks = task_files.load(name, arguments)
    except BadInput as error:
        if arguments.only or name.lower().endswith(_NEVER_A_LOG):
            raise
        raise BadInput(f"This is not a Copilot session, and cannot be read as a plan. {error}") from error
    say(FORMATS[arguments.format](Run.starting_with(tasks, time.time())))
    task_files.refuse_faults(name, tasks)
    return 0


def _patch(run: Run, folder: Folder, todo: str | None) -> bytes:
    from fleet_tui.session.changes import patches, store

    if not run.history.scope:
        raise BadInput(patches.NOT_RECORDED)
    if todo is not None and todo not in run.plan.todos:
        raise BadInput(f"There is no todo {one_line(todo, 80)}. There are: {listing(run.plan.todos, 12) or 'none'}.")
    numbers: list[int] | None = None
    if todo is not None:
        numbers = []
        for file in facts(run).work.get(todo, []):
            numbers += file.edits
            if file.shared_with:
                say(one_line(f"{file.path} may hold changes of {listing(file.shared_with)}."), sys.stderr)
    for note in summary.notes(run):
        say(one_line(note), sys.stderr)
    patch = patches.patch(store.Store(folder.path), run.history, numbers)
    if patch.left_out:
        say(one_line(f"Left out, since your own lines would come along: {listing(patch.left_out, 20)}."), sys.stderr)
    return patch.text
