"""The path that most users take: signed in to GitHub, here a stand-in for it, on Claude or GPT."""

import subprocess
import sys

import anyio
import pytest

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.demo.play import Job, create, mark
from fleet_tui.demo.server import Call, Reply
from fleet_tui.session.live import recording
from fleet_tui.ui.screens.inbox import Inbox
from tests.support.driver import until
from tests.support.github import CLAUDE, COSTLY, GPT, TOKEN
from tests.support.model import job, story
from tests.support.repository import contents, git, repository
from tests.support.sessions import approve, carry_out, ended, next_request, serving
from tests.support.world import command

pytestmark = pytest.mark.anyio
TESTS = f"{sys.executable} -B test_shop.py"
SHOP = {
    "shop.py": "TAX = 0\nSHIPPING = 0\n",
    "legacy.py": "RATE = 1\nNAME = 'rates'\n",
    "unused.py": "pass\npass\n",
    "test_shop.py": "import money, shop\nassert (shop.TAX, shop.SHIPPING, money.CENTS) == (19, 5, 100)\n",
}
PATCH = """\
*** Begin Patch
*** Add File: money.py
+CENTS = 100
*** Update File: legacy.py
*** Move to: rates.py
@@
-RATE = 1
+RATE = 2
*** Delete File: unused.py
*** Update File: shop.py
@@
-TAX = 0
-SHIPPING = 0
+TAX = 19
+SHIPPING = 5
*** End Patch
"""


def edit(path, old, new):
    return Call("edit", {"path": path, "old_str": old, "new_str": new})


def in_one_reply(*calls, check=""):
    """Return a story of one todo, whose worker makes all these calls at once."""
    description = f"Check: `{check}`" if check else ""
    steps = (Reply("Working.", calls), Reply("", (mark("done", "prices"),)), Reply("Finished."))
    return story(Job("prices", "Set the prices", description, steps=steps))


def patch(text):
    return Call("apply_patch", {"input": text})


TWO_EDITS = (edit("shop.py", "TAX = 0", "TAX = 19"), edit("shop.py", "SHIPPING = 0", "SHIPPING = 5"))
WORK = {CLAUDE: (create("money.py", "CENTS = 100\n"), *TWO_EDITS), GPT: (patch(PATCH),)}


@pytest.mark.parametrize("model", [CLAUDE, GPT])
async def test_a_goal_becomes_a_branch_whose_clone_passes_its_tests(signed_in, model, tmp_path):
    repository(signed_in.project, SHOP)
    signed_in.model.story = in_one_reply(*WORK[model], check=TESTS)
    async with signed_in.screen("--model", model, "--commit", "prices", goal="", send=False) as ui:
        await ui.see(f"Model    {model}", "Account  stand-in at github.com, billed in premium requests")
        await ui.enter("Ship it")
        await ui.approve()
        while request := await next_request(ui.app.session):
            await ui.settle()
            if not isinstance(ui.app.screen, Inbox):
                await ui.press("a")
            await ui.see("Inbox", request.subject)
            await ui.press("y")
            await ui.until(lambda answered=request.id: answered not in ui.run.requests)
        await ui.see("Complete: 1/1 done", "1 premium request")
    git(tmp_path, "clone", "-qb", "prices", signed_in.project, "clone")
    assert contents(tmp_path / "clone") == contents(signed_in.project)
    assert subprocess.run(TESTS.split(), cwd=tmp_path / "clone").returncode == 0
    assert {call.model for call in signed_in.github.calls} == {model}
    assert TOKEN not in (signed_in.session / "events.jsonl").read_text()


async def test_a_patch_names_what_it_removes_and_keeps_each_file_that_was_allowed(signed_in):
    repository(signed_in.project, SHOP)
    signed_in.model.story = in_one_reply(patch(PATCH))
    asked = []
    async with serving(signed_in.source("--model", GPT)) as session:
        await approve(session)
        while request := await next_request(session):
            asked.append(request.subject)
            if request.subject == "shop.py":
                await session.ask(commands.Deny(request.id))
            else:
                await session.ask(commands.Allow(request.id))
        work = facts(session.run).work
        planned = next(entry for entry in session.run.parent.log if entry.tool == "apply_patch")
    assert asked == ["money.py", "rates.py, and remove legacy.py", "unused.py", "shop.py"]
    assert list(work) == ["prices"]
    assert [file.path for file in work["prices"]] == ["legacy.py", "money.py", "rates.py", "unused.py"]
    assert planned.text == "plan.md"
    assert planned.outcome == "+3 −0"


async def test_a_move_onto_a_file_names_both_losses_and_records_them(signed_in):
    repository(signed_in.project, SHOP)
    move = "*** Update File: legacy.py\n*** Move to: shop.py\n@@\n-RATE = 1\n+RATE = 2\n"
    signed_in.model.story = in_one_reply(patch(f"*** Begin Patch\n{move}*** End Patch\n"))
    async with serving(signed_in.source("--model", GPT)) as session:
        await approve(session)
        request = await next_request(session)
        assert request.subject == "shop.py, overwriting it, and remove legacy.py"
        await session.ask(commands.Allow(request.id))
        await ended(session)
        work = facts(session.run).work
    assert [file.path for file in work["prices"]] == ["legacy.py", "shop.py"]


async def test_allowing_edits_does_not_cover_a_move_out_of_dot_git(signed_in):
    repository(signed_in.project, SHOP)
    (signed_in.project / ".git" / "description").write_text("mine\n")
    move = "*** Begin Patch\n*** Update File: .git/description\n*** Move to: d.txt\n@@\n-mine\n+its\n*** End Patch\n"
    signed_in.model.story = in_one_reply(patch(move))
    async with serving(signed_in.source("--model", GPT)) as session:
        await approve(session, allow_edits=True)
        request = await next_request(session)
        assert request.subject == "d.txt, and remove .git/description"


async def test_edits_of_one_file_in_one_reply_do_not_wait_for_each_other(signed_in, monkeypatch):
    monkeypatch.setattr(recording, "CALL_SECONDS", 3600)
    repository(signed_in.project, {"many.py": "".join(f"a{n} = {n}\n" for n in range(8))})
    signed_in.model.story = in_one_reply(*(edit("many.py", f"a{n} ", f"b{n} ") for n in range(8)))
    async with serving(signed_in.source("--allow-all")) as session:
        await carry_out(session)
        (changed,) = facts(session.run).work["prices"]
    assert changed.added == 8
    assert changed.removed == 8


async def test_what_the_user_edits_between_two_batched_edits_stays_the_users(signed_in):
    repository(signed_in.project, SHOP)
    signed_in.model.story = in_one_reply(*TWO_EDITS)
    async with serving(signed_in.source()) as session:
        await approve(session)
        request = await next_request(session)
        (signed_in.project / "shop.py").write_text(SHOP["shop.py"] + "MINE = 1\n")
        while request:
            await session.ask(commands.Allow(request.id))
            request = await next_request(session)
        work = facts(session.run).work
    (users_change,) = work["(outside any tool)"]
    assert users_change.added == 1
    assert users_change.removed == 0


# What is billed


async def test_only_the_users_own_messages_are_billed(signed_in):
    sent_back = job("quick", check="test -f again || ! touch again")
    signed_in.model.story = story(job("slow"), sent_back, job("next", "quick"), sleeps=True)
    signed_in.model.hold("slow")
    async with serving(signed_in.source("--allow-all", "--model", COSTLY)) as session:
        await approve(session)
        await until(lambda: session.run.plan.status("next") == "done")
        assert signed_in.model.told("Ready now: next")
        signed_in.model.release()
        await ended(session)
        assert session.run.checks["quick"].sent_back == 1
        assert signed_in.github.premium_requests == 3
        await session.ask(commands.Send("Is that all?"))
        await ended(session)
        assert signed_in.github.premium_requests == 6
        assert session.run.premium_requests == 6
    assert signed_in.report()["session"]["premium_requests"] == 6


def test_a_credit_limit_that_counts_nothing_is_said_at_the_start(signed_in):
    result = signed_in.plain("--allow-all", "--max-ai-credits", "50")
    start = result.stdout.partition("stage: planning")[0]
    assert "--max-ai-credits limits nothing here" in start
    assert f"model {signed_in.github.calls[0].model}, paid by stand-in at github.com" in start
    assert "tokens · 1 premium request\n" in result.stdout


def test_an_account_that_pays_in_credits_shows_no_premium_requests(signed_in):
    signed_in.github.bills_credits = True
    result = signed_in.plain("--allow-all", "--max-ai-credits", "50")
    assert "limits nothing" not in result.stdout
    assert "premium" not in result.stdout
    assert signed_in.report()["session"]["premium_requests"] is None
    assert signed_in.report()["session"]["credits"] == len(signed_in.github.calls)


async def test_low_quota_is_told_before_the_approval_and_as_it_falls(signed_in):
    signed_in.github.percent_left = 8
    signed_in.model.hold("one")
    async with signed_in.screen("--allow-all", size=(80, 24)) as ui:
        await ui.see("How to continue", "Only 8% of your Copilot quota")
        signed_in.github.percent_left = 2
        await ui.approve()
        await ui.see("quota 2% left", "Only 2% of your Copilot quota is left.")


def test_the_quota_at_the_start_is_not_the_one_that_the_runtime_has_cached(signed_in):
    assert command("doctor").returncode == 0
    signed_in.github.percent_left = 4
    result = signed_in.plain(action="exit_only")
    before_any_call = result.stdout.partition("stage: planning")[0]
    assert "Only 4% of your Copilot quota is left." in before_any_call


# What is refused


@pytest.mark.parametrize("order", ["parent first", "worker first", "the worker finishes"])
async def test_a_run_whose_quota_runs_out_ends_with_its_summary_and_its_branch(signed_in, order):
    repository(signed_in.project, SHOP)
    model = signed_in.model
    model.story = story(job("slow"), job("quick"), job("next", "quick"), sleeps=order != "worker first")
    model.hold("slow")
    refused = Reply("You have no quota", status=402)

    def run_out(talk):
        if talk.todo is None:
            was_woken = any("Ready now" in text for text in talk.said("user"))
            has_read_a_worker = talk.answered and talk.answered.tool == "read_agent"
            return refused if was_woken or has_read_a_worker else None
        is_the_held_call = talk.todo == "slow" and len(talk.said("assistant")) == 1
        return refused if is_the_held_call and order != "the worker finishes" else None

    def ready_to_release():
        awaited_event = "subagent.completed" if order == "worker first" else '"session.error"'
        return any(awaited_event in log.read_text() for log in signed_in.home.glob("session-state/*/events.jsonl"))

    async def release():
        await until(ready_to_release)
        model.release()

    model.override = run_out
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(release)
        result = await anyio.to_thread.run_sync(signed_in.plain, "--allow-all", "--commit", "partial")
    assert result.returncode == 3
    assert "Incomplete: " in result.stdout
    assert "quota" in result.stderr
    assert git(signed_in.project, "show", "partial:quick.txt") == b"quick\n"
