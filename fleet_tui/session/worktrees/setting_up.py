"""Runs the user's `--setup` command in a new worktree."""

import codecs
import contextlib
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

import anyio
import anyio.abc

from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line, terminal_output
from fleet_tui.core.worktree import Worktree
from fleet_tui.session import leftovers

LOOK_SECONDS = 0.05
LONGEST_LINE = 10_000


async def run(command: str, worktree: Worktree, env: Mapping[str, str], show: Callable[[list[str]], None]) -> None:
    """Raise a Failure unless it succeeds. It writes to a file, since a server that it starts would hold a pipe open."""
    secrets = Secrets(env)
    mark = uuid.uuid4().hex
    own_env = {**env, "FLEET_CHECKOUT": worktree.checkout, "PWD": worktree.cwd, leftovers.MARK: mark}
    with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch, leftovers.in_case_of_death("mark", mark):
        output = Path(scratch, "output")
        with output.open("wb") as writer:
            process = await anyio.open_process(
                command,
                stdin=subprocess.DEVNULL,
                stdout=writer,
                stderr=writer,
                cwd=worktree.cwd,
                env=own_env,
                start_new_session=True,
            )
        try:
            await _follow(process, output, lambda lines: show([secrets.mask(line) for line in lines]))
        finally:
            if process.returncode != 0:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                leftovers.end_marked(mark)
    if process.returncode:
        words = one_line(secrets.mask(command), 200)
        raise Failure(f"The setup failed with exit code {process.returncode}, so no model was called: {words}")


async def _follow(process: anyio.abc.Process, output: Path, show: Callable[[list[str]], None]) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    unfinished = ""
    has_ended = False
    with output.open("rb") as reader:
        while not has_ended:
            with anyio.move_on_after(LOOK_SECONDS):
                await process.wait()
                has_ended = True
            *lines, unfinished = (unfinished + decoder.decode(reader.read(), has_ended)).split("\n")
            unfinished = unfinished[-LONGEST_LINE:]
            if has_ended and unfinished:
                lines.append(unfinished)
            if lines:
                show([terminal_output(line[-LONGEST_LINE:]) for line in lines])
