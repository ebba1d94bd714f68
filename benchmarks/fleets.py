"""Sixteen workers on the real runtime, against a scripted model."""

import contextlib
import itertools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio

from benchmarks.terminal import FLEET_TUI, Terminal, clean_env, now
from fleet_tui.demo import server
from fleet_tui.demo.play import Job, Play, Story, create, mark, notes_job
from fleet_tui.demo.server import Reply
from fleet_tui.session import runtime

WORKERS = 16
PROSE = "reading the module and checking each caller before changing the signature then running tests\n"


def job(name, words, rate, *needs):
    prose = " ".join(itertools.islice(itertools.cycle(PROSE.split(" ")), words))
    steps = Reply(prose, (create(f"{name}.txt", name),), rate), Reply("", (mark("done", name),)), Reply("Done.")
    return Job(name, f"Update {name}", "Update it.", needs, steps)


def story(*jobs, **more):
    return Story("Update the packages", "# Update the packages\n", jobs, notes_job("x"), **more)


def alike(words, rate):
    return story(*(job(f"pkg-{number:02}", words, rate) for number in range(WORKERS)))


def serve(play, pipe):
    with server.serving(Play(play)) as url:
        pipe.send(url)
        pipe.recv()


def program():
    return anyio.run(runtime.obtain, os.environ.get("COPILOT_CLI_PATH", ""), os.environ, print)


@contextlib.contextmanager
def fleet(scratch, play):
    """Yield an environment and a repository. The model has a process of its own, outside what is measured."""
    root, (here, there) = Path(tempfile.mkdtemp(dir=scratch)), multiprocessing.Pipe()
    model = multiprocessing.Process(target=serve, args=(play, there))
    model.start()
    try:
        subprocess.run(["git", "init", "-q", root / "repo"], check=True)
        (root / "config.json").write_text(json.dumps({"trustedFolders": [str(root / "repo")]}))
        env = clean_env(root) | server.environment(here.recv(), str(root))
        yield env | {"COPILOT_CLI_PATH": str(program().named)}, root / "repo"
    finally:
        model.kill()
        model.join()


def products():
    """The command; what its first screen and its dialog show; the keys that approve and open a prompt; its end."""
    return {
        "Copilot CLI": (
            [program().named, "--plan", "--allow-all"],
            "/ commands",
            "+ /fleet",
            ["Enter"],
            [],
            "Task complete",
        ),
        "fleet-tui": ([*FLEET_TUI, "--allow-all"], "goal", "autopilot_fleet", ["4", "Enter"], ["m"], "Complete: "),
    }


def through(scratch, product, play):
    command, first, dialog, approve, prompt, end = products()[product]
    with fleet(scratch, play) as (env, repo), Terminal(command, env, repo) as terminal:
        figures = {"first screen, s": terminal.wait(first) - terminal.started}
        time.sleep(1)
        terminal.send("Carry out the plan", "Enter")
        terminal.wait(dialog)
        terminal.send(*approve)
        approved, cpu = now(), terminal.cpu()
        time.sleep(2)
        terminal.send(*prompt)
        figures["key to screen p95, ms"] = terminal.key_delay(7.5)
        figures["time to finish, s"] = terminal.wait(end, pause=0.2) - approved
        return figures | {"CPU, s": terminal.cpu() - cpu, "peak memory, MB": terminal.peak}


def side_by_side(scratch):
    theirs, ours = (through(scratch, product, alike(120, 10)) for product in products())
    figures = {}
    for name in ours:
        figures |= {f"{name}: Copilot CLI": theirs[name], f"{name}: fleet-tui": ours[name]}
        figures[f"{name}: ratio"] = ours[name] / theirs[name]
    return figures


def waves(scratch):
    """A chain of five workers of 4 s each, beside others of 8 and 16 s, under a parent that ends its turn."""
    chain = [job(f"step-{n}", 40, 10, *[f"step-{n - 1}"] * bool(n)) for n in range(5)]
    play = story(*chain, job("slow", 160, 10), job("middling", 80, 10, "step-1"), sleeps=True)
    times = {product: through(scratch, product, play)["time to finish, s"] for product in products()}
    return {f"{name}, s": took for name, took in times.items()} | {"over the longest chain": times["fleet-tui"] / 20}


async def bare_client(host):
    """Runs in a process of its own, and prints the seconds from the fleet's start to its end."""
    from copilot import CopilotClient, RuntimeConnection, rpc
    from copilot.session import PermissionHandler

    async with CopilotClient(connection=RuntimeConnection.for_stdio(path=host)) as client:
        idle = anyio.Event()
        session = await client.create_session(
            model="scripted",
            provider={"type": "openai", "base_url": os.environ["COPILOT_PROVIDER_BASE_URL"]},
            streaming=True,
            on_permission_request=PermissionHandler.approve_all,
            on_event=lambda event: event.type.value == "session.idle" and idle.set(),
        )
        start = now()
        await session.rpc.fleet.start(rpc.FleetStartRequest(prompt="Go", wait=False))
        await idle.wait()
        print(now() - start)


def wide(scratch):
    with fleet(scratch, alike(2000, 100)) as (env, repo):
        words = [sys.executable, "-m", "benchmarks.fleets", program().host]
        bare = float(subprocess.check_output(words, env=env, cwd=repo))
    ours = through(scratch, "fleet-tui", alike(2000, 100))
    return {**ours, "bare SDK client's time, s": bare, "ratio of the times": ours["time to finish, s"] / bare}


def idle(scratch):
    figures = {}
    for state, words, rate, shown in [("ended", 5, 0, "Complete: 16/16"), ("16 silent workers", 2, 0.01, "16 running")]:
        with (
            fleet(scratch, alike(words, rate)) as (env, repo),
            Terminal([*FLEET_TUI, "--allow-all", "--fleet", "Go"], env, repo) as t,
        ):
            t.wait(shown)
            time.sleep(5)
            own, tree = t.own_cpu(), t.cpu()
            time.sleep(20)
            figures[f"{state}: fleet-tui, % of a core"] = (t.own_cpu() - own) * 5
            figures[f"{state}: with the runtime, %"] = (t.cpu() - tree) * 5
    return figures


if __name__ == "__main__":
    anyio.run(bare_client, sys.argv[1])
