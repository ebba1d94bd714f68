"""What passes between a fleet's process and its screens."""

import asyncio
import io
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fleet_tui.core import commands, events, updates
from fleet_tui.core.state import Run
from fleet_tui.output.report import as_json
from fleet_tui.session.background import owner, wire
from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.log_store import FileLogStore
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session
from fleet_tui.session.source import Traits
from fleet_tui.session.task_owner import TaskOwner
from tests.support.driver import until
from tests.support.record import troubled

pytestmark = pytest.mark.anyio


class Hostile:
    def __reduce__(self):
        return os.getcwd, ()


@pytest.mark.parametrize("thing", [Hostile(), commands.token_hex, Options("", {})])
async def test_only_plain_data_is_read(thing):
    reader = asyncio.StreamReader()
    reader.feed_data(wire.packed(thing))
    with pytest.raises(pickle.UnpicklingError):
        await wire.received(reader)


async def test_a_screen_that_falls_behind_is_skipped_and_then_gets_the_whole_state(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(owner, "MOST_BEHIND", 1000)
    private = tmp_path_factory.mktemp("o")
    fleet = owner.Owner(Options("", os.environ), private)
    owners_source = fleet._source
    record = troubled()
    for number in range(3000):
        record.say(f"{number} " * 100)
    server = await asyncio.start_unix_server(fleet._accept, private / "s")
    async with server, fleet._screen_tasks, TaskOwner() as tasks:
        screen = Session(BackgroundSource(Options("", {}), str(private / "s")))
        first = screen.run
        tasks.start(screen.serve())
        await until(lambda: screen.run is not first)
        joined = screen.run
        for event in record.events:  # the screen, on this same loop, reads nothing meanwhile
            owners_source.emit(events.from_dict(event))
        owners_source.emit(updates.Noted("last"))
        (behind,) = fleet._screens
        assert behind.unread_bytes < 5000
        await until(lambda: "last" in screen.run.notices)
        assert isinstance(screen.run, Run)
        assert screen.run is not joined
        assert as_json(screen.run) == as_json(owners_source.run)
        assert list(screen.run.parent.log) == list(owners_source.run.parent.log)
        screen.source.leaving = "detach"
        behind.writer.close()


@pytest.mark.parametrize(
    ("file", "old", "new", "can_talk"),
    [
        ("core/agents.py", "class Setback(", "# A comment.\ndef helper(): ...\nclass Setback(", True),
        ("__init__.py", '__version__ = "', '__version__ = "9', True),
        ("core/agents.py", "    turn_started: float = 0", "    turn_began: float = 0", False),
        ("core/log.py", "self.is_kept =", "self.keeps =", False),
    ],
)
def test_an_upgrade_is_refused_only_if_the_data_that_crosses_has_changed(tmp_path, file, old, new, can_talk):
    package = shutil.copytree(Path(wire.__file__).parents[2], tmp_path / "fleet_tui")
    text = (package / file).read_text(encoding="utf-8")
    assert old in text
    (package / file).write_text(text.replace(old, new), encoding="utf-8")
    code = "from fleet_tui.session.background import wire; print(wire.greeting().decode(), end='')"
    theirs = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert wire.can_talk_to(theirs) == can_talk


def test_the_greeting_covers_each_class_in_a_snapshot():
    pickled = set()

    class Noting(pickle.Pickler):
        def persistent_id(self, obj):
            pickled.add(f"{type(obj).__module__}.{type(obj).__qualname__}")
            return "a store" if isinstance(obj, FileLogStore) else None

    run = troubled().run()
    as_json(run)  # This fills the plan's cached properties.
    Noting(io.BytesIO()).dump(wire.Snapshot(run, Traits()))
    ours = {name for name in pickled if name.startswith("fleet_tui.core.")}
    assert "fleet_tui.core.agents.Evidence" in ours
    assert ours <= set(wire.what_crosses())
