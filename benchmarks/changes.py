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
Recording.before_call = Recording._open_checkout = nothing
sys.exit(cli.main())
"""


def job(name, needs):
    """Return a job of a thought, a search, a write, a failing test, a fix by command, the test again, and a report."""
    module = name.replace("-", "_")
    test = shell(f"python3 -B -c 'import {module} as m; assert m.N == 3'")
    steps = (
        Reply("", (Call("glob", {"pattern": "*.md"}),), rate=30, think=PROSE * 2),
        Reply("", (create(f"{module}.py", "N = 0\n"),), rate=30),
        Reply("", (test,), rate=30),
        Reply("", (shell(f"sed -i s/0/3/ {module}.py"),), rate=30, think=PROSE * 2),
        Reply("", (test,), rate=30),
        Reply("", (mark("done", name),)),
        Reply(PROSE * 2, rate=30),
    )
    return Job(name, name, name, tuple(needs), steps)


def _run_plain_fleet(program, env, repo):
    words = [*program, "--plain", "--fleet", "--allow-all", "Go"]
    subprocess.run(words, env=env, cwd=repo, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)


def recording(scratch):
    jobs = [job(name, needs) for name, needs in BILLING.items()]
    programs = {"without recording, s": [sys.executable, "-c", UNRECORDED], "with recording, s": FLEET_TUI}
    figures = {}
    with fleet(scratch, story(*jobs)) as (env, repo):
        repository(repo, {f"src/{n // 100}/{n}.py": f"N = {n}\n" for n in range(FILES)})
        for name, program in programs.items():
            git(repo, "clean", "-fdq")
            start = now()
            _run_plain_fleet(program, env, repo)
            figures[name] = now() - start
    figures["ratio"] = figures["with recording, s"] / figures["without recording, s"]
    return figures


def review(scratch):
    steps = (
        Reply("", (shell("seq 20000 | sed 's/.*/value_& = compute(&)/' > big.py"),)),
        Reply("", (mark("done", "big"),)),
        Reply("Done."),
    )
    play = story(Job("big", "Big", "Big.", steps=steps))
    words = [*FLEET_TUI, "--allow-all", "--fleet", "Go"]
    with fleet(scratch, play) as (env, repo), Terminal(words, env, repo) as terminal:
        terminal.wait("What to do next")
        time.sleep(1)
        start = now()
        terminal.send("D", pause=0)
        shown_at = terminal.wait("value_1 ", pause=0.002)
    return {"D to the diff's first line, ms": 1000 * (shown_at - start)}


def batched_edits(scratch):
    """Time eight edits of one file in one reply, from that reply to the model's next one."""
    edits = tuple(Call("edit", {"path": "many.py", "old_str": f"a{n} ", "new_str": f"b{n} "}) for n in range(8))
    steps = (Reply("", edits), Reply("", (mark("done", "many"),)), Reply("Done."))
    play = story(Job("many", "Many", "Many.", steps=steps))
    with fleet(scratch, play) as (env, repo):
        repository(repo, {"many.py": "".join(f"a{n} = {n}\n" for n in range(8))})
        _run_plain_fleet(FLEET_TUI, env, repo)
        assert (repo / "many.py").read_text().count("b") == len(edits)
        (log,) = Path(env["COPILOT_HOME"]).glob("session-state/*/events.jsonl")
        recorded = [events.from_line(line) for line in log.read_text().splitlines()]
        replied_at = [event.seconds() for event in recorded if isinstance(event, events.Said) and event.agent_id]
    return {"eight edits of one file, s": replied_at[1] - replied_at[0]}
