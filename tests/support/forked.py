"""Runs the command in a fork of a process that has imported it already: the SDK alone takes seconds to import."""

import gc
import multiprocessing
import multiprocessing.forkserver
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fleet_tui.cli import main

FORKS = multiprocessing.get_context("forkserver")
STREAMS = "stdin", "stdout", "stderr"
PRELOADED = [
    __name__,
    "anyio._backends._asyncio",
    "fleet_tui.commands.doctor",
    "fleet_tui.commands.plain",
    "fleet_tui.commands.report",
    "fleet_tui.commands.resume",
    "fleet_tui.commands.run",
    "fleet_tui.session.live.holding",
    "fleet_tui.session.live.source",
]


def start_server():
    """Call it outside any test, so that the server is not taken for a process that a test left behind."""
    FORKS.set_forkserver_preload(PRELOADED)
    multiprocessing.forkserver.ensure_running()


def _be_the_command(words, environment, cwd, folder):
    gc.freeze()  # a collection would copy every page that the fork shares
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    tempfile.tempdir = None
    for number, name in enumerate(STREAMS):
        os.dup2(os.open(folder / name, os.O_RDWR | os.O_CREAT), number)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.__stdin__ = sys.stdin
    sys.exit(main(words))


def run(words, given=""):
    with tempfile.TemporaryDirectory(dir=Path.home().parent) as name:
        folder = Path(name)
        (folder / "stdin").write_bytes(given.encode())
        process = FORKS.Process(target=_be_the_command, args=(words, dict(os.environ), Path.cwd(), folder))
        process.start()
        try:
            process.join(100)
            assert process.exitcode is not None, f"{words} never ended"
        finally:
            process.kill()
        stdout = (folder / "stdout").read_text("utf-8")
        stderr = (folder / "stderr").read_text("utf-8")
        return subprocess.CompletedProcess(words, process.exitcode, stdout, stderr)
