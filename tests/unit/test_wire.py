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
    theirs, record = fleet._source, troubled()
    for number in range(3000):
        record.say(f"{number} " * 100)
    async with await asyncio.start_unix_server(fleet._attend, private / "s"):
        screen = Session(BackgroundSource(Options("", {}), str(private / "s")))
        first = screen.run
        serving = asyncio.create_task(screen.serve())
        await until(lambda: screen.run is not first)
        joined = screen.run
        for event in record.events:  # the screen, on this same loop, reads nothing meanwhile
            theirs.emit(events.from_dict(event))
        theirs.emit(updates.Noted("last"))
        (behind,) = fleet._screens
        assert behind.writer.transport.get_write_buffer_size() < 5000
        await until(lambda: "last" in screen.run.notices)
        assert isinstance(screen.run, Run) and screen.run is not joined
        assert (as_json(screen.run), list(screen.run.parent.log)) == (as_json(theirs.run), list(theirs.run.parent.log))
        screen.source.leaving = "detach"
        behind.writer.close()
        serving.cancel()
