"""What passes between a fleet's process and its screens."""

import asyncio
import os
import pickle

import pytest

from fleet_tui.core import commands, events, updates
from fleet_tui.core.state import Run
from fleet_tui.output.report import as_json
from fleet_tui.session.background import owner, wire
from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session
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
