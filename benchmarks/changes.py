"""What recording costs in a large repository, and how soon a large diff opens."""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.fleets import PROSE, fleet, story
from benchmarks.terminal import FLEET_TUI, Terminal, now
from fleet_tui.core import events
from fleet_tui.demo.play import Job, create, mark, shell
from fleet_tui.demo.server import Call, Reply
from tests.support.plans import BILLING
from tests.support.repository import git, repository

FILES = 50_000
UNRECORDED = """
import sys
from fleet_tui import cli
from fleet_tui.session.live.recording import Recording
async def nothing(*_): pass
Recording.before_call = Recording.begin = nothing
sys.exit(cli.main())
"""


def job(name, needs):
    """A thought, a search, a write, a failing test, a fix by command, the test again, and a report."""
    test = shell(f"python3 -B -c 'import {name.replace('-', '_')} as m; assert m.N == 3'")
    file = f"{name.replace('-', '_')}.py"
    calls = Call("glob", {"pattern": "*.md"}), create(file, "N = 0\n"), test, shell(f"sed -i s/0/3/ {file}"), test
    steps = [Reply("", (call,), 30, think=PROSE * 2 * (number in (0, 3))) for number, call in enumerate(calls)]
    return Job(name, name, name, tuple(needs), (*steps, Reply("", (mark("done", name),)), Reply(PROSE * 2, rate=30)))


def recording(scratch):
    play, times = story(*(job(name, needs) for name, needs in BILLING.items())), {}
    with fleet(scratch, play) as (env, repo):
        repository(repo, {f"src/{n // 100}/{n}.py": f"N = {n}\n" for n in range(FILES)})
        for name, command in ("without", [sys.executable, "-c", UNRECORDED]), ("with", FLEET_TUI):
            git(repo, "clean", "-fdq")
            start = now()
            words = [*command, "--plain", "--fleet", "--allow-all", "Go"]
            subprocess.run(words, env=env, cwd=repo, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
            times[f"{name} recording, s"] = now() - start
    return times | {"ratio": times["with recording, s"] / times["without recording, s"]}


def review(scratch):
    steps = (
        Reply("", (shell("seq 20000 | sed 's/.*/value_& = compute(&)/' > big.py"),)),
        Reply("", (mark("done", "big"),)),
    )
    play, words = (
        story(Job("big", "Big", "Big.", (), (*steps, Reply("Done.")))),
        [*FLEET_TUI, "--allow-all", "--fleet", "Go"],
    )
    with fleet(scratch, play) as (env, repo), Terminal(words, env, repo) as terminal:
        terminal.wait("What to do next")
        time.sleep(1)
        start = now()
        terminal.send("D", pause=0)
        return {"D to the diff's first line, ms": 1000 * (terminal.wait("value_1 ", pause=0.002) - start)}


def batched_edits(scratch):
    """Eight edits of one file in one reply, from the model's reply to its next one."""
    edits = tuple(Call("edit", {"path": "many.py", "old_str": f"a{n} ", "new_str": f"b{n} "}) for n in range(8))
    steps = Reply("", edits), Reply("", (mark("done", "many"),)), Reply("Done.")
    with fleet(scratch, story(Job("many", "Many", "Many.", (), steps))) as (env, repo):
        repository(repo, {"many.py": "".join(f"a{n} = {n}\n" for n in range(8))})
        words = [*FLEET_TUI, "--plain", "--fleet", "--allow-all", "Go"]
        subprocess.run(words, env=env, cwd=repo, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
        assert (repo / "many.py").read_text().count("b") == len(edits)
        (log,) = Path(env["COPILOT_HOME"]).glob("session-state/*/events.jsonl")
        recorded = map(events.from_line, log.read_text().splitlines())
        replied_at = [event.seconds() for event in recorded if isinstance(event, events.Said) and event.agent_id]
    return {"eight edits of one file, s": replied_at[1] - replied_at[0]}
