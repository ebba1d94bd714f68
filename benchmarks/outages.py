"""A detached fleet, signed in to the stand-in for GitHub, through storms of faults."""

import contextlib
import json
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from benchmarks.fleets import program, story
from benchmarks.terminal import FLEET_TUI, clean_env, cpu_seconds, now
from fleet_tui.demo.play import Job, Play, create, mark
from fleet_tui.demo.server import Call, Reply
from fleet_tui.session.folder import status
from tests.support import github
from tests.support.network import refusing_proxy
from tests.support.plans import BILLING
from tests.support.repository import git, repository

SEEDS = 20
SECONDS_BETWEEN_STARTS = 6
CALLS_OF_A_CALM_RUN = 110
CALLS_OF_THE_SHORTEST_RUN = 95
DROP = Reply(status=0)
LONG_LIMIT = Reply("The long limit.", status=429, retry_after=181)
SHORT_FAULTS = (DROP, Reply("Down.", status=500), Reply("Slow down.", status=429, retry_after=3))


def job(name, needs):
    steps = (
        Reply("", (create(f"{name}.py", "N = 3\n"),)),
        Reply("", (create(f"test_{name}.py", "assert N == 3\n"),)),
        Reply("", (mark("done", name),)),
        Reply("Done."),
    )
    return Job(name, name, f"Check: `grep -q 3 {name}.py test_{name}.py`", tuple(needs), steps)


def unless_it_is_there(call):
    """A new worker reads a file that the one before it has made."""
    if call.tool == "create" and Path(call.arguments["path"]).exists():
        return Call("view", {"path": call.arguments["path"]})
    return call


class Storm:
    """Each of its faults begins at a certain call, and answers every call for so many seconds."""

    def __init__(self, faults):
        self._faults = faults
        self._play = Play(story(*(job(name, needs) for name, needs in BILLING.items()), sleeps=True))
        self._calls = 0
        self._fault = None
        self._until = 0
        self._turn = threading.Lock()

    def __call__(self, request):
        with self._turn:
            if now() >= self._until and self._calls in self._faults:
                self._fault, seconds = self._faults.pop(self._calls)
                self._until = now() + seconds
            if now() < self._until:
                return self._fault
            self._calls += 1
        reply = self._play(request)
        return replace(reply, calls=tuple(map(unless_it_is_there, reply.calls)))


def seeded_storm(seed):
    dice = random.Random(seed)
    first, *others = dice.sample(range(1, CALLS_OF_A_CALM_RUN), 6)
    kinds = [*SHORT_FAULTS, *dice.choices(SHORT_FAULTS, k=2)]
    faults = {call: (kind, dice.uniform(2, 20)) for call, kind in zip(others, kinds, strict=True)}
    return Storm({**faults, min(first, CALLS_OF_THE_SHORTEST_RUN): (LONG_LIMIT, LONG_LIMIT.retry_after)})


@contextlib.contextmanager
def detached(scratch, storm):
    """Yield the fleet's process, its session's folder, and its repository."""
    root = Path(tempfile.mkdtemp(dir=scratch))
    repo = repository(root / "repo", {"README.md": "Billing\n"})
    with github.serving(storm) as stand_in, refusing_proxy() as proxy:
        env = clean_env(root) | stand_in.environment | proxy.environment
        env |= {"HOME": str(root), "COPILOT_HOME": str(root), "COPILOT_CLI_PATH": str(program().host)}
        words = [*FLEET_TUI, "--detach", "--approve", "autopilot_fleet", "--allow-all", "--commit", "night", "Go"]
        session = subprocess.check_output(words, env=env, cwd=repo, text=True, stderr=subprocess.DEVNULL).split()[0]
        folder = root / "session-state" / session
        try:
            yield status.read(folder).owner, folder, repo
        finally:
            subprocess.run([*FLEET_TUI, "stop", session], env=env, stdout=subprocess.DEVNULL, check=True)


def _night(scratch, storm, delay=0):
    """Return the run's headline, its branch's tree and subjects, and the errors that ended its workers."""
    time.sleep(delay)
    with detached(scratch, storm) as (_, folder, repo):
        deadline = now() + 900
        while status.read(folder).owner and now() < deadline:
            time.sleep(1)
    report = json.loads(subprocess.check_output([*FLEET_TUI, "report", folder, "--format", "json"]))
    branch = None
    if report["branch"]:
        branch = git(repo, "rev-parse", "night^{tree}"), sorted(git(repo, "log", "--format=%s", "night").splitlines())
    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    errors = [event["data"]["error"] for event in events if event["type"] == "subagent.failed"]
    return report["session"]["headline"], branch, errors


def storms(scratch):
    calm_headline, calm_branch, _ = _night(scratch, Storm({}))
    assert calm_headline == "Complete: 18/18 done, 18 of 18 checked", calm_headline
    with ThreadPoolExecutor(SEEDS) as pool:
        started = [
            pool.submit(_night, scratch, seeded_storm(seed), seed * SECONDS_BETWEEN_STARTS) for seed in range(SEEDS)
        ]
    nights = [night.result() for night in started]
    for seed, (headline, branch, _) in enumerate(nights):
        if (headline, branch) != (calm_headline, calm_branch):
            print(f"  seed {seed}: {headline}")
    errors = [error for _, _, errors in nights for error in errors]
    return {
        f"complete, of {SEEDS}": sum(headline == calm_headline for headline, _, _ in nights),
        "with the branch of a calm run": sum(branch == calm_branch for _, branch, _ in nights),
        "workers lost to the long limit": sum(LONG_LIMIT.text in error for error in errors),
        "workers lost to a short outage": sum(LONG_LIMIT.text not in error for error in errors),
    }


def paused(scratch):
    """Measure two minutes of each kind of pause, once the tries are as far apart as they get."""

    def percent_of_a_core(fault):
        with detached(scratch, Storm({20: (fault, 3600)})) as (owner, _, _):
            time.sleep(90)
            processes = [owner, *owner.children(recursive=True)]
            before = cpu_seconds(processes)
            time.sleep(120)
            return 100 * (cpu_seconds(processes) - before) / 120

    faults = {"at a long limit": Reply("Wait.", status=429, retry_after=3600), "with no connection": DROP}
    with ThreadPoolExecutor() as pool:
        figures = list(pool.map(percent_of_a_core, faults.values()))
    return {f"{name}, all processes, % of a core": figure for name, figure in zip(faults, figures, strict=True)}
