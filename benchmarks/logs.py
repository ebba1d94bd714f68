"""Long records."""

import os
import re
import subprocess
import sys
import time

import anyio
import psutil

from benchmarks.fleets import PROSE
from benchmarks.terminal import FLEET_TUI, Terminal, clean_env, now
from fleet_tui.core import events, fold
from tests.support.driver import driving
from tests.support.record import Record, Recording

BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def turn(record, worker):
    """Six events of about 600 bytes on average."""
    record.emit("assistant.turn_start", worker).say(PROSE * 4, worker)
    record.emit("session.usage_record", worker, usage={"model": "scripted", "inputTokens": 900, "outputTokens": 50})
    return record.shell("pytest -q tests/unit", 0, worker, PROSE * 20).emit("assistant.turn_end", worker)


def write_log(folder, todos, turns):
    if not folder.exists():
        record = Record().plan(**{f"t{n}": f"t{n - 20}" * (n >= 20) for n in range(todos)})
        with (record.save(folder) / "events.jsonl").open("a", encoding="utf-8") as file:
            for name in (f"t{n}" for n in range(todos)):
                record.events.clear()
                record.start(name)
                for _ in range(turns):
                    turn(record, name)
                file.writelines(record.write(f"{name}.py", name).mark(name, "done", name).end(name).lines())
    return folder


def big_log(scratch):
    return write_log(scratch / "big", 100, 850)


def reading_log(scratch):
    """Nearly all of it is one worker's short messages, and its `view` calls with results of 2 KB."""
    if not (folder := scratch / "reading").exists():
        record = Record().plan(read="", write="read").start("read")
        with (record.save(folder) / "events.jsonl").open("a", encoding="utf-8") as file:
            while file.tell() < 300e6:
                record.events.clear()
                record.say("Reading the next file.", "read")
                path = f"{record.cwd}/src/m{record.now}.py"
                file.writelines(record.tool("view", "read", content=PROSE * 22, path=path).lines())
            record.events.clear()
            file.writelines(record.mark("read", "blocked", "read").end("read").turn().lines())
    return folder


def cost(*words):
    """Seconds, and the peak memory in MB."""
    start, peak = now(), 0
    process = psutil.Popen(words, stdout=subprocess.DEVNULL, env=clean_env(os.devnull))
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss / 2**20)
        time.sleep(0.02)
    assert process.returncode == 0
    return now() - start, peak


def report(scratch):
    figures = {}
    for shape, write in {"a fleet": big_log, "one reader": reading_log}.items():
        log = write(scratch) / "events.jsonl"
        (bare, _), (ours, memory) = cost(sys.executable, "-c", BARE_LOOP, log), cost(*FLEET_TUI, "report", log)
        found = {"json.loads loop, s": bare, "report, s": ours, "ratio": ours / bare, "peak memory, MB": memory}
        figures |= {f"{shape}: {name}": value for name, value in found.items()}
    return figures


def watch(scratch):
    with Terminal([*FLEET_TUI, "watch", big_log(scratch)], clean_env(scratch), scratch) as terminal:
        figures = {"first screen with progress, s": terminal.wait("Reading the session") - terminal.started}
        terminal.send("/")
        figures["key to screen p95 while it reads, ms"] = terminal.key_delay(3)
        figures["whole log read, s"] = terminal.wait("Complete: 100/100", pause=0.2) - terminal.started
        return figures | {"peak memory, MB": terminal.peak}


def scrubbing(scratch):
    """From the key to the screen, tmux's own time included."""
    figures = {}
    for shape, write in {"a fleet": big_log, "one reader": reading_log}.items():
        with Terminal([*FLEET_TUI, "watch", write(scratch)], clean_env(scratch), scratch) as terminal:
            terminal.wait("omplete: ", pause=0.2)
            terminal.send("<")
            terminal.wait("Moment 1 of")
            total = int(re.search(r"Moment 1 of (\d+)", terminal.screen)[1])

            def timed(key, shown):
                terminal.send(key)
                start = now()
                return 1000 * (terminal.wait(shown, pause=0.002) - start)

            figures[f"{shape}: the next problem, ms"] = timed(">", "omplete: " if total > 10 else "blocked")
            terminal.send("." * 3)
            steps = [timed(",", f"Moment {number} of") for number in range(total - 1, max(0, total - 13), -1)]
            figures[f"{shape}: the slowest step back, ms"] = max(steps)
    return figures


def million(scratch):
    words = [sys.executable, "-m", "benchmarks.logs"]
    tenth, whole = map(float, subprocess.check_output(words, env=clean_env(scratch)).split())
    return {"memory after 100,000 events, MB": tenth, "memory after 1,000,000 events, MB": whole}


async def _million():
    record, names = Record(), [f"t{n}" for n in range(16)]
    record.plan(**dict.fromkeys(names, ""))
    for name in names:
        record.start(name)
    async with driving(Recording(record.run(alive=True)), size=(200, 50)) as ui:
        for number in range(1, 1_000_000 // 6 + 2):
            record.events.clear()
            for event in turn(record, names[number % 16]).events:
                fold.apply(ui.run, events.from_dict(event))
            if number % 500 == 0:
                ui.app.wake()
                await anyio.sleep(0.001)
            if number in (100_000 // 6, 1_000_000 // 6 + 1):
                print(psutil.Process(os.getpid()).memory_info().rss / 2**20, file=sys.__stdout__)


if __name__ == "__main__":
    anyio.run(_million)
