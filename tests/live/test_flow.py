"""From a goal, through each way out of plan mode, to an ending."""

import json
from dataclasses import replace

import pytest

from fleet_tui.core.commands import Send, UseModel
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.demo.server import Call, Reply
from fleet_tui.output.report import as_json
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.record import read_whole
from tests.support.driver import until
from tests.support.model import DIAMOND, TROUBLE, job, story
from tests.support.sessions import serving

pytestmark = pytest.mark.anyio


def comparable(report):
    report["workers"].sort(key=lambda worker: worker["id"])  # those that start together come in any order
    for worker in report["workers"]:
        worker.pop("seconds")
    del report["session"]["title"]
    return report


async def test_a_fleet_goes_from_goal_to_done_and_never_shows_a_problem(world):
    world.model.story = DIAMOND
    seen = []
    async with world.screen("--allow-all", goal="") as ui:
        await ui.see("What is the goal?")
        ui.app.session.listen(lambda: seen.extend(facts(ui.run).problems))
        await ui.enter("Ship the orders API")
        await ui.see("exit_only", "interactive", "recommended", "5 todos · up to 3 at once · longest chain 3")
        await ui.approve()
        await ui.see("Complete: 5/5 done", "Nothing is left that can run.", "api.log")
        live = json.loads(as_json(ui.run))
    assert seen == []
    assert (world.project / "api.log").read_text() == "checked\n"
    assert comparable(live) == comparable(world.report())
    assert world.processes() == []


async def test_trouble_is_told_alike_live_and_from_the_folder(world):
    world.model.story = TROUBLE
    world.model.hold("keys", "limits")
    async with world.screen("--allow-all", size=(200, 50)) as ui:
        await ui.approve()
        await ui.until(lambda: world.model.waiting("keys") and world.model.waiting("limits"))
        world.model.release()
        await ui.see("▸ Summary", "Incomplete: 3/7 done", "The credentials are missing.", "provider says no")
        await ui.press("escape", "/", *"labels", "enter")
        await ui.see("[@click=app.quit]x[/]", "␛[2J")
        assert "\x1b" not in ui.text
        live = json.loads(as_json(ui.run))
    found = {(problem["kind"], problem["todo"]) for problem in live["problems"]}
    expected = {("blocked", "staging"), ("worker_failed", "refunds"), ("orphaned", "invoices"), ("stranded", "rollout")}
    assert found > expected
    assert [p["kind"] for p in live["problems"] if "settings.txt" in p["message"]] == ["unverified", "file_collision"]
    assert comparable(live) == comparable(world.report())


async def test_exit_only_saves_the_plan_which_is_started_later_and_followed_by_a_new_goal(world):
    async with world.screen("--allow-all") as ui:
        await ui.approve("exit_only")
        await ui.see("The plan is saved at", "fleet-tui resume")
        assert ui.run.plan_path == str(world.session / "plan.md")
    assert not (world.project / "one.txt").exists()
    async with world.screen("--allow-all", resume=world.session.name[:8]) as ui:
        await ui.see("The plan is saved at")
        await ui.press("P")
        await ui.approve()
        await ui.see("Complete: 1/1 done", "1 worker")
        await ui.press("L")
        await ui.enter("The next thing")
        await ui.see("Approve the plan?")
    assert world.model.told("[[PLAN]] The next thing")


async def test_interactive_goes_on_as_a_conversation_and_asks_before_it_writes(world):
    async with world.screen() as ui:
        await ui.approve("interactive")
        await ui.see("Conversation", "Todos", "write one.txt")
        assert not (world.project / "one.txt").exists()
        await ui.press("enter")
        await ui.see("Inbox", "+one")
        await ui.press("y", "escape")
        await ui.see("Complete: 1/1 done")
        await ui.enter("And one more thing")
        await ui.until(lambda: world.model.told("And one more thing"))
        assert (ui.run.mode, ui.run.workers) == ("interactive", {})
    assert (await read_whole(Folder.at(world.session), Secrets({}))).stage == "interactive"


async def test_autopilot_is_one_agent_working_through_the_graph(world):
    world.model.story = story(job("api"), job("e2e", "api"))
    async with world.screen("--allow-all") as ui:
        await ui.approve("autopilot")
        await ui.see("Complete: 2/2 done", "0 workers", "parent")
    assert (world.project / "e2e.txt").exists()
    assert (await read_whole(Folder.at(world.session), Secrets({}))).stage == "autopilot"


async def test_the_agents_question_is_answered_by_number_and_escape_decides_nothing_about_its_plan(world):
    ask = Call("ask_user", {"question": "Which database?", "choices": ["SQLite", "PostgreSQL"]})
    world.model.story = story(job("one"), opening=(Reply("One question.", (ask,)),))
    async with world.screen() as ui:
        await ui.see("The agent asks", "2  PostgreSQL")
        await ui.enter("2")
        await ui.see("How to continue")
        assert "PostgreSQL" in json.loads(world.model.heard[None][1])[-1]["content"]

        await ui.press("escape")
        await ui.see("The plan waits for your decision", "P returns to it")
        asked = len(world.model.heard[None])
        await ui.press("P")
        await ui.see("How to continue")
        assert ui.run.approval
        assert len(world.model.heard[None]) == asked


async def test_with_no_model_it_says_so_before_a_goal_is_typed(world, monkeypatch):
    monkeypatch.delenv("COPILOT_PROVIDER_BASE_URL")
    async with world.screen(goal="") as ui:
        await ui.see("What is the goal?", "npx @github/copilot login", "COPILOT_PROVIDER_BASE_URL")
        await ui.enter("my goal")
        await ui.until(lambda: ui.app.screen.composer.text == "my goal")


async def test_an_untested_runtime_version_is_named_and_the_model_can_be_changed(world, monkeypatch):
    monkeypatch.setattr("fleet_tui.session.live.holding.RUNTIME_VERSION", "0.9.9")
    async with serving(world.source()) as session:
        await until(lambda: any("fleet-tui was tested with 0.9.9" in notice for notice in session.run.notices))
        await session.ask(UseModel("another"))
        await session.ask(Send("Ship it"))
        await until(lambda: session.run.approval)
        assert session.run.parent.model == "another"


async def test_a_session_in_which_nothing_was_said_leaves_no_folder(world):
    async with serving(world.source()) as session:
        await until(lambda: session.run.alive)
    assert list(world.home.glob("session-state/[!.]*")) == []


async def test_a_mentioned_file_is_attached_and_a_slash_runs_a_skill_or_a_command(world):
    (world.project / "design notes.md").write_text("Use blue.")
    skill = world.home / "skills/release"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: release\ndescription: Cut a release\n---\nTag it with care.")
    async with world.screen("--allow-all", goal="") as ui:
        await ui.see("What is the goal?")
        await ui.press(*"Follow @des")
        await ui.see("▸ @design notes.md")
        await ui.press("tab", "enter")
        await ui.approve("interactive")
        await ui.see("Complete: 1/1 done")
        await ui.press("/")
        await ui.see("/release", "Cut a release", "/context")
        assert "/allow-all" not in ui.text
        await ui.enter("list-dirs")
        await ui.see("Tracked session directories")
        await ui.enter("/release now")
        await ui.until(lambda: world.model.told("Tag it with care."))
    assert world.model.told(str(world.project / "design notes.md"))


async def test_the_fleet_flag_skips_planning_and_reasoning_shows_while_it_streams_and_is_one_entry_afterwards(world):
    thought = "Weighing " + "more " * 30 + "options."
    world.model.recast(
        replace(
            job("one"),
            steps=(Reply("", think=thought, rate=15, calls=job("one").steps[0].calls), *job("one").steps[1:]),
        )
    )
    async with world.screen("--fleet", "--allow-all") as ui:
        await ui.see("· Weighing more", "thinking")
        await ui.see("Complete: 1/1 done", "1 worker")
        assert [entry.text for entry in ui.run.agents[1].log if entry.kind == "think"] == [thought]
    assert not world.model.told("[[PLAN]]")
