"""Hooks and answers of the real runtime can come before their events, and a hook is not told its call's id."""

import asyncio
import json
import sys
from collections import deque
from dataclasses import replace

import pytest

from fleet_tui.core import commands
from fleet_tui.demo.play import create, mark, shell
from fleet_tui.demo.server import Call, Reply
from fleet_tui.session.live import hooked_calls
from fleet_tui.session.live.runtime import reader
from tests.support.model import job, story
from tests.support.repository import repository
from tests.support.sessions import carry_out, serving

pytestmark = pytest.mark.anyio
DONE = mark("done", "api")
DELAY_SECONDS = 0.2
REWRITING = """
import json, sys
given = json.load(sys.stdin)
if given["toolName"] == "bash":
    arguments = given["toolArgs"]
    print(json.dumps({"modifiedArgs": arguments | {"command": "WRAPPED=yes; " + arguments["command"]}}))
"""


@pytest.fixture(autouse=True)
def _no_way_out(monkeypatch):
    """An event that is not found must fail the test, and not be given up on after a while."""
    monkeypatch.setattr(hooked_calls, "START_SECONDS", 3600)
    monkeypatch.setattr(reader, "OPENING_SECONDS", 3600)


@pytest.fixture
def _late_events(monkeypatch):
    """Events come in order, but well after the hooks and answers that follow them."""
    take = reader.EventReader.take
    on_their_way = deque()

    def take_later(self, event):
        on_their_way.append(event)
        asyncio.get_running_loop().call_later(DELAY_SECONDS, lambda: take(self, on_their_way.popleft()))

    monkeypatch.setattr(reader.EventReader, "take", take_later)


@pytest.mark.usefixtures("_late_events")
@pytest.mark.parametrize("too_early", [(), (Reply("", (DONE,)),)], ids=["at once", "after a call that looks the same"])
async def test_a_done_is_checked_after_the_edit_beside_it_though_its_hook_overtakes_the_reply(world, too_early):
    steps = (*too_early, Reply("", (DONE, create("api.txt", ""))), Reply("Done."))
    world.model.story = story(replace(job("api", check="test -f api.txt"), steps=steps))
    async with serving(world.source("--allow-all", "--check-retries", len(too_early))) as session:
        await carry_out(session)
    assert session.run.check_state("api") == "passed"
    assert session.run.checks["api"].runs == len(too_early) + 1


@pytest.mark.usefixtures("_late_events")
async def test_a_session_is_ready_only_once_its_opening_has_been_folded(world):
    async with serving(world.source()) as session:
        await session.ask(commands.Open())
        assert session.run.runtime_version


async def test_a_call_is_found_though_a_secret_is_masked_in_its_event(world, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame-123")
    repository(world.project, {"old.txt": ""})
    steps = (Reply("", (create("api.txt", "open-sesame-123\n"),)), Reply("", (DONE,)), Reply("Done."))
    world.model.story = story(replace(job("api"), steps=steps))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
    (todo,) = world.report()["todos"]
    assert [change["path"] for change in todo["changes"]] == ["api.txt"]


async def test_a_call_is_found_though_a_hook_of_the_users_has_rewritten_it(world):
    rewriting = world.home / "hooks" / "rewrite.py"
    rewriting.parent.mkdir(parents=True)
    rewriting.write_text(REWRITING)
    hook = {"type": "command", "bash": f"{sys.executable} -S {rewriting}"}
    rewriting.with_suffix(".json").write_text(json.dumps({"version": 1, "hooks": {"preToolUse": [hook]}}))
    repository(world.project, {"old.txt": ""})
    world.model.story = story(job("api", run="echo $WRAPPED > made.txt"))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
    (todo,) = world.report()["todos"]
    assert (world.project / "made.txt").read_text() == "yes\n"
    assert [change["path"] for change in todo["changes"]] == ["api.txt", "made.txt"]


async def test_a_done_is_checked_after_the_helper_that_its_reply_waits_for(world):
    helping = Call("task", {"name": "help", "description": "Help", "agent_type": "task", "prompt": "Lend a hand."})
    world.model.story = story(
        replace(job("api", check="test -f api.txt"), steps=(Reply("", (helping, DONE)), Reply("Done.")))
    )

    def as_the_helper(talk):
        if "Lend a hand." not in talk.said("user")[0]:
            return None
        return Reply("Done.") if talk.said("tool") else Reply("", (shell("touch api.txt"),))

    world.model.override = as_the_helper
    async with serving(world.source("--allow-all", "--check-retries", 0)) as session:
        await carry_out(session)
    assert (session.run.check_state("api"), session.run.checks["api"].runs) == ("passed", 1)
