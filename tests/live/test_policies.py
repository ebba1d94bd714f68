"""The budgets of workers, and the waking of the parent."""

from dataclasses import replace

import pytest

from fleet_tui.commands.settings import config_path
from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.demo.play import create, shell
from fleet_tui.demo.server import Reply
from fleet_tui.session.live.policies import budgets
from tests.support.driver import until
from tests.support.model import job, story
from tests.support.sessions import approve, ended, next_request, serving

pytestmark = pytest.mark.anyio
UNTIL_GO = "touch began; until test -f go; do sleep 0.05; done"


@pytest.mark.parametrize(
    "flag", [("--max-worker-tokens", 3000), ("--max-worker-minutes", 0.05)], ids=["tokens", "time"]
)
def test_with_nobody_there_a_worker_is_stopped_at_its_budget_and_the_others_continue(world, flag):
    long = Reply("word " * 4000, (shell("tail -f /dev/null"),))
    world.model.story = story(replace(job("big"), steps=(long, long)), job("small"))
    result = world.plain("--allow-all", *flag)
    assert result.returncode == 1
    assert "todo small: done" in result.stdout
    assert "problem over_budget, big" in result.stdout


async def test_with_a_user_there_a_worker_at_its_budget_pauses_and_asks(world):
    steps = tuple(Reply("", (create(f"{number}.txt", ""),)) for number in range(30))
    world.model.story = story(replace(job("a"), steps=steps))
    async with serving(world.source("--allow-all", "--max-worker-tokens", 2000)) as session:
        await approve(session)
        request = await next_request(session)
        assert "of 2.0k tokens, and is paused" in request.subject
        at_first_pause = len(list(world.project.iterdir()))
        await session.ask(commands.Answer(request.id, budgets.MORE))
        request = await next_request(session)
        assert "of 4.0k tokens" in request.subject
        await session.ask(commands.Answer(request.id, budgets.STOP))
        await ended(session)
    assert at_first_pause < len(list(world.project.iterdir())) < len(steps)
    assert session.run.plan.status("a") == "blocked"
    assert [problem.kind for problem in facts(session.run).causes] == ["over_budget"]


@pytest.mark.parametrize(("wake", "length", "done_meanwhile"), [("true", 6, 6), ("false", 2, 1)])
async def test_a_ready_todo_does_not_wait_for_the_slowest_worker(world, wake, length, done_meanwhile):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(f"wake_parent = {wake}")
    chain = [job("c0"), *(job(f"c{number}", f"c{number - 1}") for number in range(1, length))]
    world.model.story = story(job("slow", run=UNTIL_GO), *chain, sleeps=True)
    world.model.hold("c0", turn=0)
    async with serving(world.source("--allow-all")) as session:
        run = session.run
        await approve(session)
        await until(lambda: (world.project / "began").exists() and run.parent.reply == "The workers are running.")
        world.model.release()
        await until(lambda: run.plan.done == done_meanwhile and len(facts(run).active) == 1)
        (world.project / "go").touch()
        await ended(session)
    assert facts(run).succeeded
    (slow,) = facts(run).attempts["slow"]
    assert [entry.outcome for entry in slow.log if entry.tool == "bash"] == ["exit 0"]
    assert ("Ready now: " in world.model.heard[None][-1]) == (wake == "true")
