"""The quick ways through a finished record lead where reading it from the start does."""

import random
from contextlib import closing

import pytest

from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.output.report import as_json
from fleet_tui.session.folder import lines, moments
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.record import Record as Reader
from fleet_tui.session.log_store import FileLogStore
from tests.support.record import Record

ENDINGS = ["collides", "fails a test", "forgets to mark", "crashes", "is blocked", "is repeated"]
ENDINGS += ["is fine"] * len(ENDINGS)


def sloppy(seed):
    """Return a record of fourteen todos, whose workers overlap and go wrong in many ways."""
    dice = random.Random(seed)
    record = Record()
    running = []
    for number in range(14):
        name = f"t{number}"
        needs = f"t{dice.randrange(number)}" if number else ""
        if dice.random() < 0.06:
            needs = "gone"
        record.plan(**{name: needs}).emit("assistant.turn_start").start(name).emit("assistant.turn_end")
        running.append(name)
        while running and dice.random() < 0.55:
            worker = running.pop(dice.randrange(len(running)))
            finish(record, worker, dice.choice(ENDINGS))
    return record


def finish(record, worker, ending):
    record.say(f"Working on {worker}.", worker)
    record.write("shared.py" if ending == "collides" else f"{worker}.py", worker)
    record.shell("pytest", 1 if ending == "fails a test" else 0, worker)
    if ending not in ("forgets to mark", "crashes"):
        record.mark(worker, "blocked" if ending == "is blocked" else "done", worker)
    record.end(worker, error="overloaded" if ending == "crashes" else None)
    if ending == "is repeated":
        record.events += record.events[-3:]


def opened(folder):
    return closing(Reader(Folder.at(folder), Run(FileLogStore(), alive=True, settled=False), Secrets({})))


def read(reading, line=float("inf")):
    while reading.advance(line):
        pass
    return reading.run


def state_of(run):
    return as_json(run), [repr(list(agent.log)) for agent in run.agents]


@pytest.mark.parametrize("seed", range(12))
def test_each_moment_and_each_onset_is_what_a_plain_reading_finds(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(lines, "CHUNK", 2000)
    monkeypatch.setattr(moments, "LEAST_SECONDS", 0)
    monkeypatch.setattr(moments, "READING_PER_SAVING", 0)
    with (
        opened(sloppy(seed).save(tmp_path)) as whole,
        closing(moments.Moments(whole)) as found,
        opened(tmp_path) as plain,
    ):
        read(whole)
        states = []
        onsets = []
        earlier_problems = set()
        for number, (line, _) in enumerate(found.found):
            run = read(plain, line)
            states.append(state_of(run))
            problems = {problem.key for problem in facts(run).problems if problem.kind != "stranded"}
            if problems - earlier_problems:
                onsets.append(number)
            earlier_problems = problems
        assert onsets
        assert list(found.troubled) == onsets
        past = None
        for number in random.Random(seed).choices(range(len(states)), k=25):
            line, _ = found.found[number]
            past = found.before(line, past)
            assert line - past.line < 25
            assert state_of(read(past, line)) == states[number]


def test_a_collision_arises_once_in_whatever_order_python_holds_a_set(tmp_path):
    record = Record()
    for pair in range(80):
        names = f"a{pair}", f"b{pair}"
        record.plan(**dict.fromkeys(names, "")).start(names[0]).start(names[1])
        for name in names:
            record.write(f"{pair}.py", name)
        for name in names:
            record.mark(name, "done", name).end(name)
    with opened(record.save(tmp_path)) as whole, closing(moments.Moments(whole)) as found:
        read(whole)
        assert len(found.troubled) == 80
