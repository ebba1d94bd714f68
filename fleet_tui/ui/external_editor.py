"""Opening the plan, or a changed file, in the user's own editor."""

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


def editor() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()


async def edit_plan(app: BaseApp, session: Session) -> None:
    text = session.run.plan_text.encode(errors="replace")
    # A copy, because the runtime's own file may be on another machine.
    with tempfile.NamedTemporaryFile("wb", prefix="plan-", suffix=".md", delete=False) as file:
        file.write(text)
    path, kept = Path(file.name), True
    try:
        code = await _run_editor(app, str(path))
        kept = path.read_bytes() != text
        if code:
            raise Failure(f"The editor ended with exit code {code}, so the plan is unchanged.")
        if kept:
            await session.ask(WritePlan(decoded(path.read_bytes(), "The edited plan")))
            app.say("The plan is saved. The agent is told of your edit when you decide.")
        kept = False
    except (Failure, OSError) as failure:
        kept = path.is_file() and path.read_bytes() != text
        app.say(f"{failure}{f' Your text is in {path}' * kept}", "bad")
    finally:
        if not kept:
            path.unlink(missing_ok=True)


async def open_at(app: BaseApp, path: Path, line: int) -> None:
    program = Path(editor().split()[0].strip('"')).stem.lower()
    if program in ("code", "code-insiders", "codium", "cursor"):
        words = ["--goto", f"{path}:{line}"]
    else:
        words = [f"{path}:{line}"] if program in ("subl", "zed", "hx") else [f"+{line}", str(path)]
    try:
        if not path.is_file():
            raise Failure(f"{path} is not there.")
        await _run_editor(app, *words)
    except Failure as failure:
        app.say(str(failure), "bad")


async def _run_editor(app: BaseApp, *arguments: str) -> int:
    app.away = True
    try:
        command = [word.strip('"') for word in shlex.split(editor(), posix=os.name == "posix")]
        program = shutil.which(command[0])
        if program is None:
            raise Failure(f"The editor {command[0]} was not found. Fix $VISUAL or $EDITOR.")
        with app.batch_update(), contextlib.nullcontext() if app.is_headless else app.suspend():
            # In a thread, so that the session's events are still taken in.
            return await anyio.to_thread.run_sync(_call, [program, *command[1:], *arguments])
    except ValueError as error:
        raise Failure(f"$VISUAL or $EDITOR cannot be read: {error}.") from error
    finally:
        app.away = app.asked_to_exit
        app.refresh(layout=True)


def _call(command: list[str]) -> int:
    """An error must not cross `suspend`, which would leave the terminal to the editor for good."""
    try:
        return subprocess.call(command)
    except OSError:
        return 126
