"""Opens the plan, or a changed file, in the user's own editor."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import anyio

from fleet_tui.core.commands import WritePlan
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import decoded
from fleet_tui.session.session import Session
from fleet_tui.ui.base import BaseApp

CANNOT_EXECUTE = 126
"""The exit code that a shell gives for a program that it cannot start."""


def editor() -> str:
    """Return the command of the user's editor, which is empty if none is set."""
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()


async def edit_plan(app: BaseApp, session: Session) -> None:
    """Let the user edit the plan's text. If an edit cannot be saved, its file stays, and the user is told where."""
    original = session.run.plan_text.encode(errors="replace")
    # The editor gets a copy, because the runtime's own file may be on another machine.
    with tempfile.NamedTemporaryFile("wb", prefix="plan-", suffix=".md", delete=False) as file:
        file.write(original)
    path = Path(file.name)
    keep_file = True
    try:
        exit_code = await _run_editor(app, str(path))
        edited = path.read_bytes()
        if exit_code:
            raise Failure(f"The editor ended with exit code {exit_code}, so the plan is unchanged.")
        if edited != original:
            await session.ask(WritePlan(decoded(edited, "The edited plan")))
            app.say("The plan is saved. The agent is told of your edit when you decide.")
        keep_file = False
    except (Failure, OSError) as failure:
        keep_file = path.is_file() and path.read_bytes() != original
        message = str(failure)
        if keep_file:
            message += f" Your text is in {path}"
        app.say(message, "bad")
    finally:
        if not keep_file:
            path.unlink(missing_ok=True)


async def open_at(app: BaseApp, path: Path, line: int) -> None:
    """Open a file with the cursor on a line."""
    try:
        if not path.is_file():
            raise Failure(f"{path} is not there.")
        await _run_editor(app, *_arguments_to_open(path, line))
    except Failure as failure:
        app.say(str(failure), "bad")


def _arguments_to_open(path: Path, line: int) -> list[str]:
    first_word = editor().split()[0].strip('"')
    program = Path(first_word).stem.lower()
    if program in ("code", "code-insiders", "codium", "cursor"):
        return ["--goto", f"{path}:{line}"]
    if program in ("subl", "zed", "hx"):
        return [f"{path}:{line}"]
    return [f"+{line}", str(path)]


async def _run_editor(app: BaseApp, *arguments: str) -> int:
    """Lend the terminal to the editor, and return the editor's exit code."""
    app.away = True
    try:
        words = shlex.split(editor(), posix=os.name == "posix")
        name, *options = [word.strip('"') for word in words]
        program = shutil.which(name)
        if program is None:
            raise Failure(f"The editor {name} was not found. Fix $VISUAL or $EDITOR.")
        suspended = contextlib.nullcontext() if app.is_headless else app.suspend()
        with app.batch_update(), suspended:
            # It runs in a thread, so that the session's events are still taken in.
            return await anyio.to_thread.run_sync(_call, [program, *options, *arguments])
    except ValueError as error:
        raise Failure(f"$VISUAL or $EDITOR cannot be read: {error}.") from error
    finally:
        app.away = app.asked_to_exit
        app.refresh(layout=True)


def _call(command: list[str]) -> int:
    """Run a command. An error must not cross `suspend`, which would leave the terminal to the editor for good."""
    try:
        return subprocess.call(command)
    except OSError:
        return CANNOT_EXECUTE
