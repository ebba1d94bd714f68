"""How quickly a long log is read, and how much memory it takes."""

import os
import re
import subprocess
import sys
import time

import anyio
import psutil

from benchmarks.fleets import PROSE, staggered_needs
from benchmarks.terminal import FLEET_TUI, MB, Terminal, clean_env, now
from fleet_tui.core import events, fold
from tests.support.driver import driving
from tests.support.record import Record, Recording

BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def turn(record, worker):
    """Record six events of about 600 bytes on average."""
    record.emit("assistant.turn_start", worker)
    record.say(PROSE * 4, worker)
    record.emit("session.usage_record", worker, usage={"model": "scripted", "inputTokens": 900, "outputTokens": 50})
    record.shell("pytest -q tests/unit", 0, worker, PROSE * 20)
    record.emit("assistant.turn_end", worker)


def _saved_for_appending(record, folder):
    return (record.save(folder) / "events.jsonl").open("a", encoding="utf-8")


def fleet_log(scratch):
    """Return a session in which each of 100 workers takes 850 turns. It is written only once."""
    folder = scratch / "big"
    if folder.exists():
        return folder
    needs = staggered_needs(100)
    record = Record().plan(**needs)
    with _saved_for_appending(record, folder) as file:
        for name in needs:
            record.events.clear()
            record.start(name)
            for _ in range(850):
                turn(record, name)
            record.write(f"{name}.py", name).mark(name, "done", name).end(name)
            file.writelines(record.lines())
    return folder


def reading_log(scratch):
    """Return a session that is nearly all one worker's short messages, and its `view` calls with results of 2 KB."""
    folder = scratch / "reading"
    if folder.exists():
        return folder
    record = Record().plan(read="", write="read").start("read")
    with _saved_for_appending(record, folder) as file:
        while file.tell() < 300e6:
            record.events.clear()
            record.say("Reading the next file.", "read")
            record.tool("view", "read", content=PROSE * 22, path=f"{record.cwd}/src/m{record.now}.py")
            file.writelines(record.lines())
        record.events.clear()
        record.mark("read", "blocked", "read").end("read").turn()
        file.writelines(record.lines())
    return folder


LOGS = {"a fleet": fleet_log, "one reader": reading_log}


def cost(*words):
    """Run a command, and return its seconds and its peak memory in MB."""
    start = now()
    peak = 0
    process = psutil.Popen(words, stdout=subprocess.DEVNULL, env=clean_env(os.devnull))
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss / MB)
        time.sleep(0.02)
    assert process.returncode == 0
    return now() - start, peak


def report(scratch):
    figures = {}
    for shape, write in LOGS.items():
        log = write(scratch) / "events.jsonl"
        bare_seconds, _ = cost(sys.executable, "-c", BARE_LOOP, log)
        seconds, memory = cost(*FLEET_TUI, "report", log)
        figures[f"{shape}: json.loads loop, s"] = bare_seconds
        figures[f"{shape}: report, s"] = seconds
        figures[f"{shape}: ratio"] = seconds / bare_seconds
        figures[f"{shape}: peak memory, MB"] = memory
    return figures


def watch(scratch):
    report_seconds, _ = cost(*FLEET_TUI, "report", fleet_log(scratch))
    figures = {"report on the same log, s": report_seconds}
    with Terminal([*FLEET_TUI, "watch", fleet_log(scratch)], clean_env(scratch), scratch) as terminal:
        figures["first screen with progress, s"] = terminal.wait("Reading the session") - terminal.started
        terminal.send("/")
        figures["key to screen p95 while it reads, ms"] = terminal.key_delay(3)
        figures["whole log read, s"] = terminal.wait("Complete: 100/100", pause=0.2) - terminal.started
        figures["CPU time, s"] = terminal.cpu()
        figures["peak memory, MB"] = terminal.peak
    return figures


def _ms_until_shown(terminal, key, text):
    terminal.send(key)
    start = now()
    shown_at = terminal.wait(text, pause=0.002)
    return 1000 * (shown_at - start)


def scrubbing(scratch):
    """Time the steps through a finished session, from the key to the screen, tmux's own time included."""
    either_outcome = "omplete: "  # This is in both "Complete: " and "Incomplete: ".
    figures = {}
    for shape, write in LOGS.items():
        with Terminal([*FLEET_TUI, "watch", write(scratch)], clean_env(scratch), scratch) as terminal:
            terminal.wait(either_outcome, pause=0.2)
            terminal.send("<")
            terminal.wait("Moment 1 of")
            moments = int(re.search(r"Moment 1 of (\d+)", terminal.screen)[1])
            at_next_problem = either_outcome if moments > 10 else "blocked"
            figures[f"{shape}: the next problem, ms"] = _ms_until_shown(terminal, ">", at_next_problem)
            terminal.send("...")
            last_twelve = range(1, moments)[-12:]
            steps = [_ms_until_shown(terminal, ",", f"Moment {number} of") for number in reversed(last_twelve)]
            figures[f"{shape}: the slowest step back, ms"] = max(steps)
    return figures


def million(scratch):
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.logs"], env=clean_env(scratch))
    after_a_tenth, after_all = map(float, printed.split())
    return {"memory after 100,000 events, MB": after_a_tenth, "memory after 1,000,000 events, MB": after_all}


async def _million():
    """Fold a million events under a screen, and print the memory in use after a tenth of them and after all."""
    events_in_a_turn = 6
    a_tenth = 100_000 // events_in_a_turn
    turns = 1_000_000 // events_in_a_turn + 1
    names = [f"t{n}" for n in range(16)]
    record = Record().plan(**dict.fromkeys(names, ""))
    for name in names:
        record.start(name)
    async with driving(Recording(record.run(alive=True)), size=(200, 50)) as ui:
        for number in range(1, turns + 1):
            record.events.clear()
            turn(record, names[number % len(names)])
            for event in record.events:
                fold.apply(ui.run, events.from_dict(event))
            if number % 500 == 0:
                ui.app.wake()
                await anyio.sleep(0.001)
            if number in (a_tenth, turns):
                print(psutil.Process().memory_info().rss / MB, file=sys.__stdout__)


if __name__ == "__main__":
    anyio.run(_million)
