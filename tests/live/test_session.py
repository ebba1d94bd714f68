"""Sessions on the real runtime, with no screen."""

import json

import anyio
import dateutil.parser
import pytest

from fleet_tui.core import commands, fold
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.output.report import as_json
from tests.support.driver import until
from tests.support.model import job, story
from tests.support.sessions import carry_out, serving
from tests.support.wire import through_json

pytestmark = pytest.mark.anyio


@pytest.fixture
def slowly_parsed(monkeypatch):
    """These are the timestamps that the SDK has read with its slow parser."""
    timestamps = []
    parse = dateutil.parser.parse

    def note_and_parse(text):
        timestamps.append(text)
        return parse(text)

    monkeypatch.setattr(dateutil.parser, "parse", note_and_parse)
    return timestamps


async def test_its_events_need_no_slow_parser_and_sent_as_json_build_the_same_state_elsewhere(world, slowly_parsed):
    world.model.story = story(job("schema"), job("api", "schema", run="echo checked > api.log"))
    source = world.source("--allow-all", "--check", "true")
    mirror = Run()
    emit = source.emit

    def emit_to_both(*events):
        emit(*events)
        for event in events:
            fold.apply(mirror, through_json(event))

    source.emit = emit_to_both
    async with serving(source) as session:
        await until(lambda: session.run.alive)
        slowly_parsed.clear()  # A few replies at the start have parsers of their own.
        await carry_out(session)
        assert facts(mirror).headline == "Complete: 2/2 done, the check passed"
        assert json.loads(as_json(mirror)) == json.loads(as_json(session.run))
    assert slowly_parsed == []


async def test_two_fleets_run_in_one_process(world, tmp_path):
    (tmp_path / "other").mkdir()
    async with (
        serving(world.source("--allow-all")) as first,
        serving(world.source("--deny-tool", "write", "--allow-all", "-C", tmp_path / "other")) as second,
    ):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(carry_out, first)
            tasks.start_soon(carry_out, second)
        assert [facts(one.run).headline for one in (first, second)] == [
            "Complete: 1/1 done, none checked",
            "Complete, with problems: 1/1 done, 1 problem, none checked",
        ]


async def test_a_held_message_is_delivered_although_its_text_is_part_of_another(world):
    world.model.story = story(job("one", run="touch started; until test -f go; do sleep 0.1; done"))
    world.model.hold("one", turn=0)
    async with serving(world.source("--allow-all", "--fleet")) as session:
        run = session.run
        await session.ask(commands.Send("Ship it"))
        await until(lambda: world.model.waiting("one"))
        await session.ask(commands.Send("Never say banana"))
        world.model.release()
        await until(lambda: any(call.tool == "bash" for agent in run.agents for call in agent.calls.values()))
        for _ in range(2):
            await session.ask(commands.Send("banana"))
        (world.project / "go").touch()
        await until(lambda: facts(run).ended)
        said = [entry.text for entry in run.parent.log if entry.kind == "user"]
        assert (said[1:], run.parent.unread) == (["Never say banana", "banana", "banana"], {})
