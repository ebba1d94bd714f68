"""A fleet through outages, limits, loops and stalls, on the real runtime."""

import json
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from fleet_tui.core import commands, waiting
from fleet_tui.core.facts import facts
from fleet_tui.core.pause import Pause
from fleet_tui.demo.play import create, mark, shell
from fleet_tui.demo.server import Reply
from fleet_tui.session.live.policies import stalls
from fleet_tui.session.live.runtime import reader, talk
from tests.support.driver import until
from tests.support.github import GPT, RESET
from tests.support.model import job, story
from tests.support.repository import git, repository
from tests.support.sessions import approve, next_request, reach, serving
from tests.support.world import command

pytestmark = pytest.mark.anyio
DROP = Reply(status=0)
LONG_LIMIT = Reply("Wait.", status=429, retry_after=3600)


async def run_into(fault, world, session, *held):
    """Have the fault begin while these todos' workers wait for a reply."""
    world.model.hold(*held)
    await approve(session)
    await until(lambda: all(map(world.model.waiting, held)) and not session.run.parent.in_turn)
    world.model.fault = fault
    world.model.release()
    await until(lambda: session.run.pause)


async def test_workers_keep_their_context_through_an_outage_that_outlasts_the_runtimes_tries(world, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_SECONDS", 0.05)
    world.model.story = story(job("api"), job("docs"), sleeps=True)
    async with serving(world.source("--allow-all", "--max-worker-minutes", "0.1")) as session:
        await run_into(DROP, world, session, "api", "docs")
        await until(lambda: world.model.told("Are you there?"))
        assert (facts(session.run).phase, facts(session.run).problems) == ("paused", [])
        (listed,) = json.loads(command("list", "--format", "json").stdout)
        world.model.fault = None
        await reach(session, "Complete: 2/2 done")
        assert len(session.run.workers) == 2
    assert sorted(filter(None, world.model.refused)) == ["api"] * 5 + ["docs"] * 5
    assert listed["outcome"] == "running"
    assert world.report()["session"]["paused"] is None


async def test_a_long_limit_is_waited_out_and_each_new_worker_learns_what_its_todo_has_changed(signed_in):
    repository(signed_in.project, {"old.txt": "old\n"})
    model = signed_in.model
    model.story = story(job("base"), job("api", "base"), sleeps=True)
    async with serving(signed_in.source("--allow-all", "--commit", "night")) as session:
        await run_into(LONG_LIMIT, signed_in, session, "api")
        await until(lambda: session.run.pause.is_long)
        assert abs(session.run.pause.until - time.time() - 3600) < 60
        assert (session.run.pause.is_long, facts(session.run).problems) == (True, [])
        report = await until(lambda: (found := signed_in.report())["session"]["paused"] and found)
        assert (report["session"]["outcome"], report["session"]["paused"]["reason"]) == ("running", "rate limit")
        assert "paused: rate limit · goes on at" in command("list").stdout
        model.fault = replace(LONG_LIMIT, retry_after=7200)
        await session.ask(commands.Continue())
        await until(lambda: session.run.pause.until > time.time() + 7000)
        model.fault = None
        model.recast(job("api", file="more.txt"))
        await session.ask(commands.Continue())
        await reach(session, "Complete: 2/2 done")
        assert [worker.name for worker in session.run.workers.values()] == ["base", "api", "api"]
    assert model.told("go on from there: api.txt (+1 −0)", "api")
    assert signed_in.github.premium_requests == 1
    assert git(signed_in.project, "diff", "--name-only", "HEAD", "night") == b"api.txt\nbase.txt\nmore.txt\n"


def states_of_open_calls(run):
    return [entry.state for worker in run.workers.values() for entry in worker.log.open.values() if entry.tool]


async def test_a_held_command_shows_as_finished_and_a_stop_ends_the_pause_at_once(world, monkeypatch):
    monkeypatch.setattr(reader, "LINGER_SECONDS", 3600)
    gate = world.project.parent / "gate"
    slow = job("slow", run="touch ../began; until test -e ../gate; do sleep 0.05; done")
    world.model.story = story(job("api"), slow, sleeps=True)
    async with serving(world.source("--allow-all")) as session:
        world.model.hold("api")
        await approve(session)
        await until(lambda: (gate.parent / "began").exists())
        await until(lambda: world.model.waiting("api") and not session.run.parent.in_turn)
        world.model.fault = Reply("Wait.", status=429, retry_after=170)
        world.model.release()
        await until(lambda: session.run.pause)
        assert states_of_open_calls(session.run) == ["running"]
        gate.touch()
        await until(lambda: states_of_open_calls(session.run) == ["ok"])
        await session.ask(commands.StopAll())
        await until(lambda: facts(session.run).can_continue)


async def test_a_limit_of_unknown_length_costs_only_the_workers_that_ran_into_it(world, monkeypatch):
    """With a provider of one's own, its end is not known. One worker is ended at once, and one after the pause."""
    monkeypatch.setattr(waiting, "MOST_SECONDS", 0.05)
    model = world.model
    gate = world.project.parent / "gate"
    slow = job("slow", run="touch ../began; until test -e ../gate; do sleep 0.05; done")
    model.story = story(job("api"), job("docs"), slow, sleeps=True)
    async with serving(world.source("--allow-all")) as session:
        model.hold("api", "docs")
        await approve(session)
        await until(lambda: (gate.parent / "began").exists())
        await until(lambda: model.waiting("api") and model.waiting("docs") and not session.run.parent.in_turn)
        model.fault = LONG_LIMIT
        model.release()
        await until(lambda: session.run.pause and {"api", "docs"} <= set(model.refused))
        gate.touch()
        await until(lambda: len(model.refused) > 8)
        model.recast(job("api", file="api2.txt"), job("docs", file="docs2.txt"))
        model.fault = None
        await reach(session, "Complete: 3/3 done")
        assert sorted(worker.name for worker in session.run.workers.values()) == ["api", "api", "docs", "docs", "slow"]
    assert model.heard[None][-1].count("Model calls failed for a while") <= 2


async def test_the_run_goes_on_if_a_limit_ends_the_last_worker_after_its_todo_is_done(world, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_SECONDS", 0.05)
    world.model.story = story(job("api"), job("docs", "api"), sleeps=True)
    world.model.hold("api", turn=2)
    async with serving(world.source("--allow-all", "--max-workers", "1")) as session:
        await approve(session)
        await until(lambda: world.model.waiting("api") and not session.run.parent.in_turn)
        world.model.fault = LONG_LIMIT
        world.model.release()
        await until(lambda: session.run.pause and not facts(session.run).active)
        world.model.fault = None
        await reach(session, "Complete: 2/2 done")
        assert len(session.run.workers) == 2


async def test_a_notice_that_was_queued_when_a_limit_ended_the_parent_does_not_hold_it_up(world, monkeypatch):
    connections = []
    send = talk.send

    async def noting_the_connection(connection, *message):
        connections.append(connection)
        await send(connection, *message)

    monkeypatch.setattr(talk, "send", noting_the_connection)
    monkeypatch.setattr(waiting, "MOST_SECONDS", 0.05)
    world.model.hold(None, turn=1)
    async with serving(world.source("--allow-all")) as session:
        await session.ask(commands.Send("Ship it"))
        await until(lambda: world.model.waiting(None))
        await talk.enqueue_unbilled(connections[0], "A notice.")
        world.model.fault = LONG_LIMIT
        world.model.release()
        await until(lambda: session.run.parent.error)
        world.model.fault = None
        await until(lambda: world.model.told("Go on where you left off"))


async def test_a_quota_with_a_reset_goes_on_by_itself(signed_in):
    signed_in.model.story = story(job("api"), sleeps=True)
    async with serving(signed_in.source("--allow-all")) as session:
        signed_in.model.hold("api")
        await approve(session)
        await until(lambda: signed_in.model.waiting("api") and not session.run.parent.in_turn)
        assert session.run.quota.reset == datetime.fromisoformat(RESET).timestamp()
        reset = datetime.fromtimestamp(time.time() + 2, UTC).isoformat()
        session.run.quota = type(session.run.quota)(reset_date=reset)
        signed_in.model.fault = Reply("No quota.", status=402)
        signed_in.model.release()
        await until(lambda: session.run.pause and not facts(session.run).active)
        signed_in.model.fault = None
        signed_in.model.recast(job("api", file="more.txt"))
        await reach(session, "Complete: 1/1 done")


async def test_another_model_takes_over_from_held_agents(signed_in):
    signed_in.model.story = story(job("api"), sleeps=True)
    async with serving(signed_in.source("--allow-all")) as session:
        await run_into(Reply("Wait.", status=429, retry_after=170), signed_in, session, "api")
        signed_in.model.fault = None
        signed_in.model.recast(job("api", file="more.txt"))
        calls = len(signed_in.github.calls)
        await session.ask(commands.UseModel(GPT))
        await reach(session, "Complete: 1/1 done")
    assert {call.model for call in signed_in.github.calls[calls:]} == {GPT}


async def test_an_expired_sign_in_waits_for_the_user_and_stopping_works_at_once(signed_in):
    signed_in.model.story = story(job("api"), job("docs", "api"), sleeps=True)
    signed_in.model.hold("docs")
    async with serving(signed_in.source("--allow-all")) as session:
        signed_in.model.hold("api")
        await approve(session)
        await until(lambda: signed_in.model.waiting("api") and not session.run.parent.in_turn)
        signed_in.model.fault = Reply("Expired.", status=401)
        signed_in.model.release("api")
        await until(lambda: session.run.pause == Pause("sign-in refused"))
        signed_in.model.fault = None
        await session.ask(commands.Continue())
        await until(lambda: signed_in.model.waiting("docs") and not session.run.parent.in_turn)
        signed_in.model.fault = Reply("Wait.", status=429, retry_after=170)
        signed_in.model.release()
        await until(lambda: session.run.pause)
        await session.ask(commands.StopAll())
        await reach(session, "Incomplete: 1/2 done")
        assert len(session.run.workers) == 2


@pytest.mark.parametrize("held_by", ["an outage", "the user"])
async def test_a_parent_that_is_held_while_it_plans_can_be_stopped(world, held_by):
    world.model.hold(None, turn=1)
    async with serving(world.source("--allow-all")) as session:
        await session.ask(commands.Send("Ship it"))
        await until(lambda: world.model.waiting(None))
        if held_by == "the user":
            await session.ask(commands.PauseAll())
        else:
            world.model.fault = Reply("Expired.", status=401)
        world.model.release()
        await until(lambda: session.run.pause and (session.run.parent.calls or session.run.parent.retries))
        await session.ask(commands.StopAll())
        await until(lambda: not facts(session.run).running)
        assert (session.run.approval, len(world.model.requests)) == (None, 2)


def test_past_its_bound_the_run_ends_with_what_is_done_on_its_branch(world):
    repository(world.project, {"old.txt": "old\n"})
    world.model.story = story(job("api"), job("docs", "api"))
    world.model.override = lambda chat: Reply("Wait.", status=429, retry_after=100) if chat.todo == "docs" else None
    result = world.plain("--allow-all", "--wait-minutes", "0.02", "--commit", "night")
    assert (result.returncode, "paused: rate limit" in result.stdout) == (3, True)
    assert "could not be used for 0:01 (rate limit)" in result.stderr
    assert git(world.project, "show", "night:api.txt") == b"api\n"


async def test_the_user_pauses_the_fleet_before_its_next_call_and_restarts_a_stalled_one(world, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 1)
    world.model.story = story(job("api"), sleeps=True)
    world.model.hold("api", turn=0)
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until(lambda: [problem.kind for problem in facts(session.run).problems] == ["stalled"])
        (stalled,) = session.run.workers
        await session.ask(commands.RestartStalled(stalled))
        await until(lambda: len(world.model.heard["api"]) == 2)
        await session.ask(commands.PauseAll())
        world.model.release()
        await until(lambda: states_of_open_calls(session.run) == ["waiting"])
        assert (facts(session.run).headline, (world.project / "api.txt").exists()) == ("Paused: 0/1 done", False)
        await session.ask(commands.Continue())
        await reach(session, "Complete: 1/1 done")


def looping(name, call):
    return replace(job(name), steps=(*[Reply("", (call,))] * 12, Reply("", (mark("done", name),)), Reply("Done.")))


def test_unattended_an_agent_in_a_loop_is_told_after_five_and_stopped_after_ten(world):
    world.model.story = story(looping("api", shell("echo try >> ../tries; false")), looping("docs", create("no", "")))
    result = world.plain("--allow-all", "--deny-tool", "write(no)")
    assert (result.returncode, result.stdout.count("problem looping")) == (1, 2)
    assert len((world.project.parent / "tries").read_text().split()) == 10
    first_told = next(turn for turn, heard in enumerate(world.model.heard["api"]) if "5 times in a row" in heard)
    assert (first_told, world.model.told("5 times in a row", "docs")) == (5, True)


async def test_the_user_is_asked_about_a_loop_and_about_the_runs_budget(world):
    world.model.story = story(looping("api", shell("false")))
    async with serving(world.source("--allow-all", "--max-tokens", "9000")) as session:
        await approve(session)
        asked = []
        while request := await next_request(session):
            asked.append(request.subject[:16])
            await session.ask(commands.Answer(request.id, request.choices[0]))
        assert {"It has made the ", "The run has used"} == set(asked)
        assert session.run.plan.status("api") == "done"


def test_a_resume_keeps_what_restricts_and_verifies_and_nothing_that_allows(world):
    repository(world.project, {"old.txt": "old\n"})
    world.model.story = story(job("api", run="touch denied"), job("docs", "api"))
    flags = ("--deny-tool", "shell(touch)", "--check", "test -f docs.txt", "--commit", "night", "--max-tokens", "2000")
    result = world.plain("--allow-all", *flags)
    assert (result.returncode, "problem over_budget" in result.stdout) == (1, True)
    calls = len(world.model.requests)
    again = command("resume", world.session.name, "--plain")
    assert ("Give a higher figure" in again.stderr, len(world.model.requests)) == (True, calls)
    assert "do not apply unless you give them again: --allow-all" in again.stdout
    last = command("resume", world.session.name, "--plain", "--allow-all", "--max-tokens", "900000")
    assert "the check passed" in last.stdout
    assert git(world.project, "diff", "--name-only", "HEAD", "night") == b"api.txt\ndocs.txt\n"


async def test_a_worker_runs_an_approved_check_and_the_allowed_programs_without_asking(world):
    check = "python3 -c pass"
    runs = (check, f"cd {world.project} && {check}", "node -e 1", "python3 -c 1", "node -e 1; rm -f x", "node -v > v")
    steps = (*(Reply("", (shell(one),)) for one in runs), Reply("", (mark("done", "api"),)), Reply("Done."))
    world.model.story = story(replace(job("api", check=check), steps=steps))
    async with serving(world.source()) as session:
        await approve(session, checks=(check,), programs=("node",))
        asked = []
        while request := await next_request(session):
            asked.append(request.subject)
            await session.ask(commands.Allow(request.id))
    assert asked == list(runs[3:])


async def test_a_parent_that_meets_a_long_limit_as_it_wakes_goes_on_afterwards(signed_in):
    """The runtime wakes it with tool calls of its own making, which no model has answered."""
    model = signed_in.model
    model.story = story(job("api"), job("docs"), job("last", "api", "docs"), sleeps=True)
    model.hold("api", "docs")
    model.override = lambda talk: talk.todo is None and is_limited and LONG_LIMIT
    is_limited = False
    async with serving(signed_in.source("--allow-all")) as session:
        await approve(session)
        await until(lambda: model.waiting("api") and model.waiting("docs") and not session.run.parent.in_turn)
        is_limited = True
        answered_at = session.run.parent.answered_at
        model.release()
        await until(lambda: session.run.pause and session.run.parent.error and not facts(session.run).active)
        assert session.run.parent.answered_at == answered_at
        is_limited = False
        await session.ask(commands.Continue())
        await reach(session, "Complete: 3/3 done")
