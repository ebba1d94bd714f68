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


def sloppy(seed):
    dice, record, running = random.Random(seed), Record(), []
    for number in range(14):
        name, needs = f"t{number}", f"t{dice.randrange(number)}" if number else ""
        record.plan(**{name: "gone" if dice.random() < 0.06 else needs}).emit("assistant.turn_start").start(name)
        record.emit("assistant.turn_end")
        running.append(name)
        while running and dice.random() < 0.55:
            one, how = running.pop(dice.randrange(len(running))), dice.randrange(12)
            record.say(f"Working on {one}.", one).write("shared.py" if how == 0 else f"{one}.py", one)
            record.shell("pytest", int(how == 1), one)
            if how not in (2, 3):
                record.mark(one, "blocked" if how == 4 else "done", one)
            record.end(one, error="overloaded" if how == 3 else None)
            record.events += record.events[-3:] * (how == 5)
    return record


def opened(folder):
    return closing(Reader(Folder.at(folder), Run(FileLogStore(), alive=True, settled=False), Secrets({})))


def read(reading, line=float("inf")):
    while reading.advance(line):
        pass
    return reading.run


def told(run):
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
        states, onsets, known = [], [], set()
        for number, (line, _) in enumerate(found.found):
            states.append(told(run := read(plain, line)))
            before, known = known, {problem.key for problem in facts(run).problems if problem.kind != "stranded"}
            onsets += [number] * bool(known - before)
        assert list(found.troubled) == onsets != []
        past = None
        for number in random.Random(seed).choices(range(len(states)), k=25):
            past = found.before(line := found.found[number][0], past)
            assert line - past.line < 25
            assert told(read(past, line)) == states[number]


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
