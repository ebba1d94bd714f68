"""Reviewing, taking back and committing a real fleet's work."""

import shutil
import subprocess
import threading
from dataclasses import replace

import pytest

from fleet_tui.core import updates
from fleet_tui.core.commands import Allow, Approve, HaveRemoved, PlanAgain, Send, TakeBack, TryTakeBack, UndoEdit
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.demo.play import mark, shell
from fleet_tui.demo.server import Reply
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.source import FolderSource
from fleet_tui.session.live.recording import Recording
from tests.support.driver import driving, until, wait
from tests.support.model import job, story
from tests.support.repository import contents, git, repository, users_state
from tests.support.sessions import approve, carry_out, ended, next_request, reach, serving
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio
TEXT = "".join(f"line {number}\n" for number in range(40))


@pytest.fixture
def project(world):
    repository(world.project, {"shared.py": TEXT, "old.txt": "old\n"})
    (world.project / "shared.py").write_text(TEXT.replace("line 39", "the user's"))
    world.model.story = story(
        job("api", run="sed -i 's/^line 2$/by api/' shared.py; rm old.txt", check="test -f api.txt"),
        job(
            "docs",
            "api",
            run="python3 -c \"p='sha'+'red.py'; t=open(p).read(); open(p,'w').write(t.replace('line 20','by docs'))\"",
        ),
    )
    return world.project


def changes(world):
    return {t["id"]: [(c["path"], c["added"], c["removed"]) for c in t["changes"]] for t in world.report()["todos"]}


async def test_the_work_is_committed_todo_by_todo_and_can_be_read_when_the_repository_is_gone(world, project, tmp_path):
    start = shutil.copytree(project, tmp_path / "start")
    state = users_state(project)
    result = world.plain("--allow-all", "--commit", "fleet")
    assert (result.returncode, "git push -u origin fleet" in result.stdout, users_state(project)) == (0, True, state)
    assert git(project, "log", "--format=%s", "fleet").decode().split("\n")[:3] == ["Do docs", "Do api", "Start"]
    assert git(project, "diff", "fleet", "--", "shared.py").decode().count("\n+") == 2
    calls = len(world.model.requests)
    again = world.plain("--allow-all", "--commit", "fleet")
    assert (again.returncode, "exists already" in again.stderr, len(world.model.requests)) == (2, True, calls)
    end = contents(project)
    shutil.rmtree(project / ".git")
    assert changes(world) == {
        "api": [("api.txt", 1, 0), ("old.txt", 0, 1), ("shared.py", 1, 1)],
        "docs": [("docs.txt", 1, 0), ("shared.py", 1, 1)],
    }
    for todo in "docs", "api":
        git(
            start,
            "apply",
            given=subprocess.check_output([*COMMAND, "report", world.session, "--format", "patch", "--todo", todo]),
        )
    assert contents(start) == end
    async with driving(FolderSource(Folder(world.session, world.session / "events.jsonl"), Secrets({}))) as ui:
        await ui.see("2/2 done")
        await ui.press("D", "G")
        await ui.see("+ by docs")
        assert "by api" not in ui.text


async def test_a_todo_is_reviewed_commented_on_taken_back_and_restored(world, project):
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("▸ Summary")
        whole = contents(project)
        await ui.press("D", "g", "space", "]")
        await ui.see("Changes by todo", "✓ api.txt", "1 of 5 seen", "+ by api")
        await ui.press("U")
        await ui.see("api.txt    +1 −0      will be deleted", "old.txt    +0 −1      inferred", "Built on it: docs.")
        await ui.press("y")
        await ui.see("Took back the changes of api")
        assert (project / "shared.py").read_text() == TEXT.replace("line 39", "the user's").replace(
            "line 20", "by docs"
        )
        assert (sorted(contents(project)), ui.run.plan.status("api")) == (
            ["docs.txt", "old.txt", "shared.py"],
            "blocked",
        )
        await ui.press("u")
        await ui.until(lambda: facts(ui.run).headline == "Complete: 2/2 done, 1 of 2 checked")
        assert contents(project) == whole
        await ui.press("g", "]", "]")
        await ui.see("+ by api")
        runs = ui.run.checks["api"].runs
        await ui.press("c", *"Why here?", "enter", "r")
        await ui.until(lambda: len(ui.run.workers) == 3 and facts(ui.run).ended)
        assert (ui.run.checks["api"].runs > runs, facts(ui.run).headline) == (
            True,
            "Complete: 2/2 done, 1 of 2 checked",
        )
        await ui.press("B")
        await ui.see("Branch fleet/ship-it · from")
        await ui.press("enter")
        await ui.see("The branch fleet/ship-it has 2 commits", "gh pr create")
    assert world.model.told("Todo api, shared.py, line 3:\n> -line 2\nWhy here?")
    assert world.model.told("I took the changes of the todo `api` out of")


async def test_a_todo_is_never_a_problem_while_it_is_taken_back_and_restored(world, project):
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
        seen = set()
        session.listen(lambda: seen.update(problem.kind for problem in facts(session.run).problems))
        await session.ask(TakeBack("docs"))
        await session.ask(UndoEdit())
        await reach(session, "Complete: 2/2 done")
    assert seen == set()


async def test_what_passed_before_a_take_back_is_checked_again_and_so_is_the_branch(world, project):
    world.model.story = story(job("api"), job("docs", "api", check="test -f api.txt"))
    async with serving(world.source("--allow-all", "--fleet", "--check", "ls api.txt", "--commit", "fleet")) as session:
        await session.ask(Send("Ship it"))
        passing = "Complete: 2/2 done, the check passed, 1 of 2 checked"
        await until(lambda: facts(session.run).headline == passing)
        await session.ask(TakeBack("api"))
        await ended(session)
        assert (
            facts(session.run).headline
            == "Complete, but failing its check: 1/1 done, 1 dropped, 2 problems, the check failed"
        )
        assert "After changes by a revert" in next(p.message for p in facts(session.run).problems if p.todo == "docs")
        assert git(project, "diff", "--name-only", "HEAD", "fleet") == b"docs.txt\n"
        await session.ask(UndoEdit())
        await ended(session)
        assert (facts(session.run).headline, session.run.branch.commits) == (passing, 2)


async def test_a_dropped_todo_stays_dropped_through_a_further_goal_that_adds_to_the_branch(world, project):
    world.model.story = story(job("api"), job("docs"))
    async with serving(world.source("--allow-all", "--commit", "fleet")) as session:
        await carry_out(session)
        await session.ask(TakeBack("docs"))
        await reach(session, "Complete: 1/1 done, 1 dropped")
        world.model.reply_once(Reply("", (mark("pending", "docs"),)))
        await session.ask(Send("Anything else?"))
        await until(lambda: world.model.told("only they can bring that back"))
        await ended(session)
        world.model.plan_further("Page it", job("paging", "api"), job("sorting", "paging"))
        await session.ask(PlanAgain("Page it"))
        await until(lambda: session.run.approval)
        await session.ask(Approve("autopilot_fleet"))
        await reach(session, "Complete: 2/2 done, 2 earlier")
    assert git(project, "log", "--format=%s", "fleet") == b"Do sorting\nDo paging\nDo api\nStart\n"
    assert not world.model.told("Ready now: docs")
    assert world.report()["session"]["headline"] == "Complete: 2/2 done, 2 earlier, none checked"
    assert "## Goal\n\nShip it\n\nPage it\n" in command("report", world.session, "--format", "pr").stdout


async def test_an_agent_removes_what_cannot_be_taken_back(world, project):
    api = job("api", run="echo by api > old.txt")
    world.model.story = story(api, job("docs", "api", run="echo by api and docs > old.txt"))
    async with serving(world.source("--allow-all", "--commit", "fleet")) as session:
        await carry_out(session)
        assert "old.txt" in (await session.ask(TryTakeBack("api"))).obstacle
        removal = job("remove-api", run="rm api.txt; echo by docs > old.txt")
        world.model.story = replace(world.model.story, afterthought=replace(removal, steps=removal.steps[1:]))
        await session.ask(HaveRemoved("api"))
        await reach(session, "Complete: 2/2 done, 1 dropped")
    assert world.model.told("+by api")
    assert git(project, "diff", "--name-only", "HEAD", "fleet") == b"docs.txt\nold.txt\n"
    assert git(project, "show", "fleet:old.txt") == b"by docs\n"


async def test_a_wiping_command_says_whose_edits_are_at_stake_and_one_key_puts_them_back(world, project):
    first = world.model.story.jobs[0]
    world.model.story = story(first, job("tidy", "api", run="git reset --hard"))
    async with world.screen("--allow-tool", "write,shell(sed),shell(rm)") as ui:
        await ui.approve()
        await ui.see("asks: git reset")
        (project / "mine.txt").write_text("while it waited")
        before = contents(project)
        await ui.press("a")
        await ui.see("It can wipe the edits of: api and your own uncommitted work")
        await ui.press("y")
        await ui.see("▸ Summary", "took back the changes of api in old.txt and shared.py", "took back your own edits")
        await ui.press("Z")
        await ui.see("The wiped edits are back", "Complete: 2/2 done")
    assert contents(project) == before
    assert [(one["by"], one["path"]) for one in world.report()["other_changes"]] == [("(outside any tool)", "mine.txt")]


async def test_a_command_is_the_author_even_if_events_arrive_while_it_is_being_allowed(world, project, monkeypatch):
    allowing = Recording.before_allowing

    async def then_events_arrive(recording, request):
        await allowing(recording, request)
        await recording.pause_for_requests()

    monkeypatch.setattr(Recording, "before_allowing", then_events_arrive)
    world.model.story = story(job("api", run="rm old.txt"))
    async with serving(world.source("--allow-tool", "write")) as session:
        await approve(session)
        request = await next_request(session)
        await session.ask(Allow(request.id))
        await ended(session)
    assert changes(world) == {"api": [("api.txt", 1, 0), ("old.txt", 0, 1)]}


async def test_a_file_tool_works_while_git_goes_through_the_repository(world, project, monkeypatch):
    is_surveying = threading.Event()
    survey = Checkout.survey
    before_call = Recording.before_call

    def survey_until_the_file_is_written(checkout):
        found = survey(checkout)
        is_surveying.set()
        wait((project / "docs.txt").exists)
        return found

    async def write_during_the_survey(recording, agent, tool, arguments, call_id):
        if tool == "create" and arguments["path"].endswith("docs.txt"):
            await until(is_surveying.is_set)
        await before_call(recording, agent, tool, arguments, call_id)

    monkeypatch.setattr(Checkout, "survey", survey_until_the_file_is_written)
    monkeypatch.setattr(Recording, "before_call", write_during_the_survey)
    world.model.story = story(job("api", run="rm old.txt"), job("docs"))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
    assert changes(world) == {"api": [("api.txt", 1, 0), ("old.txt", 0, 1)], "docs": [("docs.txt", 1, 0)]}


def test_shell_edits_of_workers_that_ran_together_collide(world, project):
    def editing(name, first, then):
        steps = Reply("", (shell(first),)), Reply("", (shell(then),)), Reply("", (mark("done", name),)), Reply("Done.")
        return replace(job(name), steps=steps)

    one = editing("one", "echo 1 >> old.txt", "touch ../one; until test -f ../two; do sleep 0.05; done")
    two = editing("two", "until test -f ../one; do sleep 0.05; done", "echo 2 >> old.txt; touch ../two")
    world.model.story = story(one, two)
    world.plain("--allow-all")
    assert [problem["kind"] for problem in world.report()["problems"]] == ["file_collision"]
    assert changes(world) == {"one": [("old.txt", 1, 0)], "two": [("old.txt", 1, 0)]}


def test_outside_a_repository_the_file_tools_are_recorded_and_a_branch_is_refused(world):
    assert "not in a git repository" in world.plain("--commit", "x").stderr
    world.plain("--allow-all")
    assert "+one\n" in command("report", world.session, "--format", "patch").stdout


async def test_neither_a_running_todo_nor_a_shared_change_is_taken_back(world, project):
    world.model.hold("api")
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until(lambda: "api" in facts(session.run).work)
        assert "still being worked on" in (await session.send(TakeBack("api"))).error
        world.model.release()
        await ended(session)
        session.run.history.by_path["api.txt"][0].agents[:] = session.run.workers
        session.source.emit(updates.Noted("Either worker may have written it."))
        assert "api.txt (with docs)" in (await session.send(TakeBack("api"))).error
    assert (project / "api.txt").exists()
