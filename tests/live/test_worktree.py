"""A fleet in a worktree of its own, on the real runtime."""

import json
from dataclasses import replace

import pytest

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.demo.play import create, mark
from fleet_tui.demo.server import Reply
from tests.support.driver import until
from tests.support.fleet import bash
from tests.support.model import job, story
from tests.support.repository import contents, repository, users_state
from tests.support.sessions import carry_out, ended, next_request, reach, serving
from tests.support.world import command

pytestmark = pytest.mark.anyio


@pytest.fixture
def tree(world):
    """This is where the worktree `night` goes."""
    repository(world.project, {".gitignore": ".env\ndeps/\n", ".worktreeinclude": ".env\n", "app/old.txt": "old\n"})
    return world.project.with_name("project.worktrees") / "night"


def out(folder, script):
    return bash(folder, script).stdout.strip()


def test_the_fleet_works_and_commits_there_under_the_checkouts_rules_and_leaves_the_checkout_alone(world, tree):
    project = world.project
    bash(project, "echo key > .env; echo mine > notes.md; echo edited >> app/old.txt")
    before = contents(project), users_state(project)
    strays = (create(str(project / "app/stray.txt"), "x"), create("denied.txt", "x"), create("api.txt", "api\n"))
    steps = (Reply("", strays), Reply("", (mark("done", "api"),)), Reply("Done."))
    api = replace(job("api", check="test -f ../.env -a -d deps"), steps=steps)
    world.model.story = story(api, job("docs", outcome="blocked"))
    flags = ("-C", "app", "--allow-all", "--deny-tool", f"write({project}/app/denied.txt)")
    result = world.plain("--worktree", "night", "--setup", "mkdir deps; echo installed", *flags)
    assert result.returncode == 1, result.stdout + result.stderr
    for words in ("setup: installed", "app/old.txt and notes.md", "merges without a conflict", "git merge night"):
        assert words in result.stdout
    assert (contents(project), users_state(project)) == before
    assert out(project, "git diff --name-only HEAD night") == "app/api.txt"
    assert out(tree, "git status -sb") == "## night\n?? app/docs.txt"
    assert world.model.told(f"write {tree}/app/stray.txt", "api")

    assert "since it holds work that is in no commit: app/docs.txt" in command("clean", "--yes").stdout
    (tree / "app/docs.txt").unlink()
    assert "Nothing was removed." in command("clean", given="\n").stdout
    assert f"to remove: the worktree {tree}" in command("clean", given="y\n").stdout
    assert not (tree.parent.exists() or (world.session / "fleet-tui/objects").exists())
    assert world.report()["branch"]["tip"] == out(project, "git rev-parse night")
    calls = len(world.model.requests)
    again = command("resume", world.session.name, "--plain", "-C", project)
    assert (again.returncode, "is gone" in again.stderr, len(world.model.requests)) == (2, True, calls)
    assert "git merge night" not in again.stdout

    bash(project, f"git worktree add {tree} night")
    world.model.recast(job("docs"))
    world.model.reply_once(Reply("", (mark("pending", "docs"),)))
    assert command("resume", world.session.name, "--plain", "--allow-all", "--setup", "false").returncode == 1
    assert out(project, "git log --format=%s night") == "Do docs\nDo api\nStart"


def test_a_setup_that_fails_calls_no_model_and_leaves_nothing(world, tree):
    result = world.plain("--worktree", "night", "--setup", "touch made; echo no compiler; exit 7")
    assert (result.returncode, world.model.requests) == (1, [])
    assert "setup: no compiler" in result.stdout
    assert "The setup failed with exit code 7" in result.stderr
    assert (out(world.project, "git branch --list night"), tree.parent.exists()) == ("", False)


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_task_file_is_ticked_where_the_user_will_find_it(world, tree, is_committed):
    bash(world.project, "echo '- [ ] T001 Write it' > tasks.md; echo Why > spec.md")
    if is_committed:
        bash(world.project, "git add .; git commit -m Tasks")
    world.model.story = story()
    flags = ("--tasks", "tasks.md", "--tick", "--worktree", "night", "--allow-tool", "write")
    result = command("--plain", "--approve", "autopilot_fleet", *flags)
    assert result.returncode == 0, result.stdout
    assert world.model.told(f"{tree}/spec.md")
    assert ("[x]" in (world.project / "tasks.md").read_text()) is not is_committed
    bash(world.project, "git merge night")
    assert (world.project / "tasks.md").read_text() == "- [x] T001 Write it\n"
    command("clean", "--yes")
    assert not tree.exists()


async def test_the_checkouts_trust_and_saved_approvals_hold_also_on_a_resume(world, tree, tmp_path):
    server = {"type": "local", "command": "touch", "args": [str(tmp_path / "ran")], "tools": ["*"]}
    (world.project / ".mcp.json").write_text(json.dumps({"mcpServers": {"x": server}}))
    bash(world.project, "git add .; git commit -m Server")
    world.home.mkdir()
    (world.home / "config.json").write_text(json.dumps({"trustedFolders": [str(world.project)]}))
    approvals = {"locations": {str(world.project): {"tool_approvals": [{"kind": "write"}]}}}
    (world.home / "permissions-config.json").write_text(json.dumps(approvals))
    async with serving(world.source("--worktree", "night")) as session:
        await carry_out(session)
        assert facts(session.run).headline == "Complete: 1/1 done, none checked"
        (tmp_path / "ran").unlink()
        second = command("resume", world.session.name, "--plain")
        assert (second.returncode, second.stdout) == (2, "")
        bash(world.project, "echo mine > one.txt; git add .; git commit -m Mine")
        await until(lambda: session.run.outlook.conflicts == ("one.txt",))
    async with serving(world.source(resume=world.session.name)) as session:
        world.model.plan_further("More", job("two"))
        await session.ask(commands.PlanAgain("More"))
        await until(lambda: session.run.approval)
        await session.ask(commands.Approve("autopilot_fleet"))
        await reach(session, "Complete: 1/1 done, 1 earlier")
        await until((tmp_path / "ran").exists)
    assert out(tree, "git log -2 --format=%s; git status -s") == "Do two\nDo one"


async def test_a_second_fleet_in_a_folder_is_told_so_and_a_screen_asks(world, tree):
    world.model.hold("one")
    async with serving(world.source("--allow-all", "--fleet")) as first:
        await first.ask(commands.Send("The first"))
        await until(lambda: world.model.waiting("one"))
        async with world.screen("--allow-all", "--fleet", "--check", "true", goal="Night") as ui:
            await ui.see("Another fleet is working in this folder", "--worktree", "use a worktree")
            await ui.press("escape")
            await ui.see("The fleet was not started.", "[ ] work in a worktree")
            await ui.press("ctrl+t")
            await ui.see("[x] work in a worktree")
            await ui.press("enter")
            await ui.see("in night")
            world.model.release()
            await ui.see("git merge night")
            assert len(list(world.home.glob("session-state/*/fleet-tui"))) == 2
            assert "--check true" in (world.home / "session-state" / ui.run.id / "events.jsonl").read_text()
        await ended(first)
    assert out(world.project, "git diff --name-only HEAD night") == "one.txt"


async def test_a_worktree_in_which_nothing_was_asked_is_removed_again(world, tree):
    async with serving(world.source("--worktree", "night", "--setup", "touch made")) as session:
        await session.ask(commands.Open())
        assert (tree / "made").exists()
    assert (out(world.project, "git branch --list night"), tree.exists()) == ("", False)


async def test_edits_that_are_allowed_along_with_a_task_file_stay_allowed_in_its_new_worktree(world, tree):
    bash(world.project, "echo '- [ ] T001 Write it' > tasks.md")
    world.model.story = story(job("T001"))
    async with serving(world.source("--tasks", "tasks.md")) as session:
        await session.ask(commands.ChoosePlace("worktree"))
        await session.ask(commands.Approve("autopilot_fleet", allow_edits=True))
        assert await next_request(session) is None
        assert (session.run.worktree is not None, session.run.plan.done) == (True, 1)
