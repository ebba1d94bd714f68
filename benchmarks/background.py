"""Fleets with no screen: joining a long one, listing many, and waiting."""

import asyncio
import contextlib
import multiprocessing
import socket
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.fleets import alike, fleet
from benchmarks.terminal import FLEET_TUI, MB, Terminal, clean_env, cpu_seconds, now
from fleet_tui.core import events, updates
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.session.background.owner import Owner
from fleet_tui.session.folder import status
from fleet_tui.session.options import Options
from tests.screens.scenes import fleet_of
from tests.support.record import healthy

EVENTS = 100_000
WORKERS = 30


def _env_with_home(home):
    return clean_env(home) | {"COPILOT_HOME": str(home)}


def _own_a_long_run(home, private):
    """Serve a real owner, whose events are made up."""
    record = fleet_of(WORKERS)
    owner = Owner(Options("", {"COPILOT_HOME": str(home)}), private)
    while len(record.events) < EVENTS:
        worker = f"w{len(record.events) % WORKERS:02}"
        record.say("Reading the module and its callers.", worker).shell("pytest -q", 0, worker).say("Good.", worker)

    async def serve():
        plan = Plan.of(Todo(f"w{n:02}", status="in_progress") for n in range(WORKERS))
        ready = (
            updates.Identified("long", ""),
            updates.TodosRead(plan),
            updates.Progressed(""),
            updates.AliveChanged(True),
        )
        owner._source.emit(*ready, *map(events.from_dict, record.events))
        owner._source.serve = asyncio.Event().wait
        await owner.serve(socket.socketpair()[0])

    asyncio.run(serve())


def join(scratch):
    home = Path(tempfile.mkdtemp(dir=scratch))
    private = Path(tempfile.mkdtemp(dir=scratch))
    folder = healthy().save(home / "session-state/long")
    process = multiprocessing.Process(target=_own_a_long_run, args=(home, private))
    process.start()
    try:
        while not status.read(folder).owner:
            time.sleep(0.1)
        with Terminal([*FLEET_TUI, "resume", "long"], _env_with_home(home), home) as terminal:
            return {"from the command to the workers' logs, s": terminal.wait("Good.") - terminal.started}
    finally:
        process.kill()


def listing(scratch):
    home = Path(tempfile.mkdtemp(dir=scratch))
    for number in range(1000):
        folder = healthy().save(home / f"session-state/{number}")
        (folder / "workspace.yaml").write_text(f"id: {number}\ncwd: /work/shop\nname: Ship the orders API\n")
        with contextlib.closing(sqlite3.connect(folder / "session.db")) as db:
            db.executescript(
                "PRAGMA synchronous = 0; CREATE TABLE todos (id, status); INSERT INTO todos VALUES (1, 'done')"
            )
    start = now()
    subprocess.run([*FLEET_TUI, "list"], env=_env_with_home(home), stdout=subprocess.DEVNULL, check=True)
    return {"1,000 sessions, s": now() - start}


def _task(number):
    """Return a task of a checklist. Four of every five are marked as parallel."""
    tag = "" if number % 5 == 0 else "[P] "
    return f"- [ ] T{number:04} {tag}Add part {number} in m{number}.py\n  - With tests\n"


def task_file(scratch):
    with fleet(scratch, alike(5, 0)) as (env, repo):
        (repo / "tasks.md").write_text("".join(_task(number) for number in range(2000)))
        with Terminal([*FLEET_TUI, "--tasks", "tasks.md"], env, repo) as terminal:
            return {"from the command to the dialog, s": terminal.wait("2,000 todos") - terminal.started}


def detached(scratch):
    seconds = 30
    with fleet(scratch, alike(5, 0)) as (env, repo):
        printed = subprocess.check_output([*FLEET_TUI, "--detach", "Go"], env=env, cwd=repo, text=True)
        session = printed.split()[0]
        time.sleep(10)
        owner = status.read(Path(env["COPILOT_HOME"], "session-state", session)).owner
        processes = [owner, *owner.children(recursive=True)]
        cpu_before = cpu_seconds(processes)
        time.sleep(seconds)
        percent = 100 * (cpu_seconds(processes) - cpu_before) / seconds
        memory = sum(process.memory_info().rss for process in processes) / MB
        subprocess.run([*FLEET_TUI, "stop", session], env=env, stdout=subprocess.DEVNULL, check=True)
    return {"waiting at the plan, all processes, % of a core": percent, "memory, MB": memory}
