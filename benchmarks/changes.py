"""What recording costs in a large repository, and how soon a large diff opens."""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.fleets import PROSE, fleet, program, story
from benchmarks.terminal import FLEET_TUI, Terminal, now
from fleet_tui.core import events, notes
from fleet_tui.demo.play import Job, create, mark, shell
from fleet_tui.demo.server import Call, Reply
from tests.support.plans import BILLING
from tests.support.repository import IDENTITY, git, repository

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


def _run_plain_fleet(command, env, repo):
    words = [*command, "--plain", "--fleet", "--allow-all", "Go"]
    subprocess.run(words, env=env, cwd=repo, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)


def recording(scratch):
    jobs = [job(name, needs) for name, needs in BILLING.items()]
    programs = {"without recording, s": [sys.executable, "-c", UNRECORDED], "with recording, s": FLEET_TUI}
    figures = {}
    with fleet(scratch, story(*jobs)) as (env, repo):
        repository(repo, {f"src/{n // 100}/{n}.py": f"N = {n}\n" for n in range(FILES)})
        for name, command in programs.items():
            git(repo, "clean", "-fdq")
            start = now()
            _run_plain_fleet(command, env, repo)
            figures[name] = now() - start
    figures["ratio"] = figures["with recording, s"] / figures["without recording, s"]
    return figures


def busy_job(number):
    """Return a job of eight rounds, each of a view, an edit and a short command."""
    name = f"worker-{number}"
    steps = []
    for index in range(100 * number, 100 * number + 8):
        path = f"src/{number}/{index}.py"
        edit = Call("edit", {"path": path, "old_str": "N =", "new_str": "M ="})
        calls = (Call("view", {"path": path}), edit, shell(f"python3 -BS {path}"))
        steps += [Reply("", (call,)) for call in calls]
    return Job(name, name, name, steps=(*steps, Reply("", (mark("done", name),)), Reply("Done.")))


def tool_calls(scratch):
    """Time eight workers of 24 calls each in a repository of 5,000 files, from the start to the exit."""
    commands = {
        "Copilot CLI, s": [program().named, "--fleet", "--allow-all", "-p", "Go"],
        "fleet-tui, s": [*FLEET_TUI, "--plain", "--fleet", "--allow-all", "Go"],
    }
    figures = {}
    with fleet(scratch, story(*map(busy_job, range(8)))) as (env, repo):
        repository(repo, {f"src/{n // 100}/{n}.py": f"N = {n}\n" for n in range(5000)})
        for name, words in commands.items():
            git(repo, "checkout", "-q", ".")
            time.sleep(2)  # Git reads every file again that is as new as its index.
            git(repo, "status")
            start = now()
            subprocess.run(words, env=env, cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, check=True)
            figures[name] = now() - start
            assert len(git(repo, "diff", "--name-only").splitlines()) == 64, name
    figures["ratio"] = figures["fleet-tui, s"] / figures["Copilot CLI, s"]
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


def branch(scratch):
    """Time the making of a branch with 5,000 new files, in a blobless clone."""
    make_files = "python3 -c \"[open(f'in/{n}.py', 'w').write(f'N = {n}\\n' * 20) for n in range(5000)]\""
    steps = (Reply("", (shell(make_files),)), Reply("", (mark("done", "many"),)), Reply("Done."))
    with fleet(scratch, story(Job("many", "Many", "Many.", steps=steps))) as (env, repo):
        origin = repository(repo / "origin", {"in/a.py": "", **{f"other/{n}.py": f"M = {n}\n" for n in range(100)}})
        git(origin, "config", "uploadpack.allowFilter", "true")
        git(origin, "config", "uploadpack.allowAnySHA1InWant", "true")
        settings = [f"--config={key}={value}" for key, value in IDENTITY.items()]
        git(repo, "clone", "-q", "--filter=blob:none", "--sparse", *settings, origin.as_uri(), "clone")
        clone = repo / "clone"
        git(clone, "sparse-checkout", "set", "in")
        missing_before = _missing_objects(clone)
        words = [*FLEET_TUI, "--plain", "--fleet", "--allow-all", "--commit", "many", "Go"]
        done = subprocess.run(words, env=env, cwd=clone, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        (log,) = Path(env["COPILOT_HOME"]).glob("session-state/*/events.jsonl")
        recorded = [events.from_line(line) for line in log.read_text().splitlines()]
        last_reply = [event for event in recorded if isinstance(event, events.Said)][-1]
        (made,) = [event for event in recorded if getattr(event, "topic", "") == notes.BranchMade.TOPIC]
        assert len(git(clone, "diff", "--name-only", "HEAD", "many").splitlines()) == 5000
        return {
            "from the last reply to the branch, s": made.seconds() - last_reply.seconds(),
            "lines printed": len(done.stdout.splitlines()),
            "objects fetched": missing_before - _missing_objects(clone),
        }


def worktree(scratch):
    """Time a start, up to the goal's arrival in the session, with and without a worktree of 50,000 files."""
    with fleet(scratch, story()) as (env, repo):
        shop = repository(repo / "shop", {f"src/{n // 100}/{n}.py": f"N = {n}\n" for n in range(FILES)})
        figures = {}
        start = now()
        git(shop, "worktree", "add", "-q", "-b", "plain", "../plain")
        figures["git worktree add, s"] = now() - start
        for name, flags in {"in the checkout, s": (), "in a worktree, s": ("--worktree", "night")}.items():
            words = [*FLEET_TUI, "--plain", "--fleet", *flags, "Go"]
            start = now()
            with subprocess.Popen(words, env=env, cwd=shop, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
                next(line for line in run.stdout if line.startswith(b"stage: "))
                figures[name] = now() - start
                run.communicate()
    figures["beyond git's time, s"] = figures["in a worktree, s"] - figures["git worktree add, s"]
    return figures


def _missing_objects(clone):
    return git(clone, "rev-list", "--objects", "--missing=print", "HEAD").count(b"?")
