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
from typing import NamedTuple

import anyio

from benchmarks.terminal import FLEET_TUI, Terminal, clean_env, now
from fleet_tui.demo import server
from fleet_tui.demo.play import Job, Play, Story, create, mark, notes_job
from fleet_tui.demo.server import Reply
from fleet_tui.session import runtime

WORKERS = 16
PROSE = "reading the module and checking each caller before changing the signature then running tests\n"


class Product(NamedTuple):
    """How to drive one of the programs that are compared."""

    command: list
    first_screen_text: str
    dialog_text: str
    keys_to_approve: list
    keys_to_open_prompt: list
    end_text: str


def job(name, words, rate, *needs):
    """Return a job whose worker says so many words, at `rate` words a second, and writes a file."""
    prose = " ".join(itertools.islice(itertools.cycle(PROSE.split(" ")), words))
    steps = (
        Reply(prose, (create(f"{name}.txt", name),), rate),
        Reply("", (mark("done", name),)),
        Reply("Done."),
    )
    return Job(name, f"Update {name}", "Update it.", needs, steps)


def story(*jobs, **more):
    return Story("Update the packages", "# Update the packages\n", jobs, notes_job("x"), **more)


def alike(words, rate):
    """Return a story of sixteen equal jobs that can all run at once."""
    return story(*(job(f"pkg-{number:02}", words, rate) for number in range(WORKERS)))


def staggered_needs(count):
    """Map each of so many todos to the one that it waits for, so that twenty can run at once."""
    return {f"t{number}": f"t{number - 20}" if number >= 20 else "" for number in range(count)}


def serve(play, pipe):
    with server.serving(Play(play)) as url:
        pipe.send(url)
        pipe.recv()


def program():
    return anyio.run(runtime.obtain, os.environ.get("COPILOT_CLI_PATH", ""), os.environ, print)


@contextlib.contextmanager
def fleet(scratch, play):
    """Yield an environment and a repository. The model has a process of its own, outside what is measured."""
    root = Path(tempfile.mkdtemp(dir=scratch))
    repo = root / "repo"
    here, there = multiprocessing.Pipe()
    model = multiprocessing.Process(target=serve, args=(play, there))
    model.start()
    try:
        subprocess.run(["git", "init", "-q", repo], check=True)
        (root / "config.json").write_text(json.dumps({"trustedFolders": [str(repo)]}))
        env = clean_env(root) | server.environment(here.recv(), str(root))
        yield env | {"COPILOT_CLI_PATH": str(program().named)}, repo
    finally:
        model.kill()
        model.join()


def products():
    return {
        "Copilot CLI": Product(
            command=[program().named, "--plan", "--allow-all"],
            first_screen_text="/ commands",
            dialog_text="+ /fleet",
            keys_to_approve=["Enter"],
            keys_to_open_prompt=[],
            end_text="Task complete",
        ),
        "fleet-tui": Product(
            command=[*FLEET_TUI, "--allow-all"],
            first_screen_text="goal",
            dialog_text="autopilot_fleet",
            keys_to_approve=["4", "Enter"],
            keys_to_open_prompt=["m"],
            end_text="Complete: ",
        ),
    }


def measure_run(scratch, product_name, play):
    """Take a story from the goal to its end in one product, and return the figures."""
    product = products()[product_name]
    figures = {}
    with fleet(scratch, play) as (env, repo), Terminal(product.command, env, repo) as terminal:
        figures["first screen, s"] = terminal.wait(product.first_screen_text) - terminal.started
        time.sleep(1)
        terminal.send("Carry out the plan", "Enter")
        terminal.wait(product.dialog_text)
        terminal.send(*product.keys_to_approve)
        approved_at = now()
        cpu_before = terminal.cpu()
        time.sleep(2)
        terminal.send(*product.keys_to_open_prompt)
        figures["key to screen p95, ms"] = terminal.key_delay(7.5)
        figures["time to finish, s"] = terminal.wait(product.end_text, pause=0.2) - approved_at
        figures["CPU, s"] = terminal.cpu() - cpu_before
        figures["peak memory, MB"] = terminal.peak
    return figures


def side_by_side(scratch):
    theirs = measure_run(scratch, "Copilot CLI", alike(120, 10))
    ours = measure_run(scratch, "fleet-tui", alike(120, 10))
    figures = {}
    for name in ours:
        figures[f"{name}: Copilot CLI"] = theirs[name]
        figures[f"{name}: fleet-tui"] = ours[name]
        figures[f"{name}: ratio"] = ours[name] / theirs[name]
    return figures


def waves(scratch):
    """Time a chain of five workers of 4 s each, beside others of 8 and 16 s, under a parent that ends its turn."""
    chain = [job("step-0", 40, 10)]
    for number in range(1, 5):
        chain.append(job(f"step-{number}", 40, 10, f"step-{number - 1}"))
    chain_seconds = 4 * len(chain)
    play = story(*chain, job("slow", 160, 10), job("middling", 80, 10, "step-1"), sleeps=True)
    figures = {}
    for product in products():
        figures[f"{product}, s"] = measure_run(scratch, product, play)["time to finish, s"]
    figures["over the longest chain"] = figures["fleet-tui, s"] / chain_seconds
    return figures


async def bare_client(host):
    """Print the seconds from a fleet's start to its end, with the SDK alone. This runs in a process of its own."""
    from copilot import CopilotClient, RuntimeConnection, rpc
    from copilot.session import PermissionHandler

    idle = anyio.Event()

    def on_event(event):
        if event.type.value == "session.idle":
            idle.set()

    async with CopilotClient(connection=RuntimeConnection.for_stdio(path=host)) as client:
        session = await client.create_session(
            model="scripted",
            provider={"type": "openai", "base_url": os.environ["COPILOT_PROVIDER_BASE_URL"]},
            streaming=True,
            on_permission_request=PermissionHandler.approve_all,
            on_event=on_event,
        )
        start = now()
        await session.rpc.fleet.start(rpc.FleetStartRequest(prompt="Go", wait=False))
        await idle.wait()
        print(now() - start)


def wide(scratch):
    with fleet(scratch, alike(2000, 100)) as (env, repo):
        words = [sys.executable, "-m", "benchmarks.fleets", program().host]
        bare = float(subprocess.check_output(words, env=env, cwd=repo))
    ours = measure_run(scratch, "fleet-tui", alike(2000, 100))
    return {**ours, "bare SDK client's time, s": bare, "ratio of the times": ours["time to finish, s"] / bare}


def idle(scratch):
    ended = _idle_cost(scratch, "ended", alike(5, 0), "Complete: 16/16")
    silent = _idle_cost(scratch, "16 silent workers", alike(2, 0.01), "16 running")
    return ended | silent


def _idle_cost(scratch, state, play, text_when_idle):
    seconds = 20
    command = [*FLEET_TUI, "--allow-all", "--fleet", "Go"]
    with fleet(scratch, play) as (env, repo), Terminal(command, env, repo) as terminal:
        terminal.wait(text_when_idle)
        time.sleep(5)
        own_before = terminal.own_cpu()
        all_before = terminal.cpu()
        time.sleep(seconds)
        return {
            f"{state}: fleet-tui, % of a core": 100 * (terminal.own_cpu() - own_before) / seconds,
            f"{state}: with the runtime, %": 100 * (terminal.cpu() - all_before) / seconds,
        }


if __name__ == "__main__":
    anyio.run(bare_client, sys.argv[1])
