"""Making and checking a branch on the real runtime."""

import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.demo.play import mark
from fleet_tui.demo.server import Call, Reply
from tests.support.driver import until, wait
from tests.support.fleet import bash
from tests.support.model import job, story
from tests.support.repository import repository
from tests.support.sessions import carry_out, ended, serving
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio


def out(world, script):
    return bash(world.project, script).stdout.strip()


def save_settings(world, **settings):
    world.home.mkdir(exist_ok=True)
    (world.home / "settings.json").write_text(json.dumps(settings))


def add_hook(world, name, script):
    bash(world.project, f"cd .git/hooks; echo '{script}' > {name}; chmod +x {name}")


def test_each_commit_is_checked_with_only_the_rights_that_the_checks_had(world):
    repository(world.project, {".gitignore": "deps/\n"})
    bash(world.project, "mkdir deps; touch deps/lib; echo my notes > notes.md")
    add_hook(world, "commit-msg", 'echo "Hooked: yes" >> "$1"')
    save_settings(world, includeCoAuthoredBy=False)
    api = job("api", check="python3 -c \"open('api.txt'); open('deps/lib')\"")
    api = replace(api, steps=(*api.steps[:-1], Reply("Done.\nCommit: feat(api): add it\n\nIt is small.")))
    world.model.story = story(api, job("docs", "api", check="python3 -c \"open('docs.txt')\""))
    flags = ("--allow-tool", "write,shell(python3)", "--commit", "fleet", "--check-commits", "--switch")
    result = world.plain(*flags)
    assert result.returncode == 0, result.stdout
    assert "Its checks were run on the branch itself, and passed." in result.stdout
    assert out(world, "git status -sb") == "## fleet\n?? notes.md"
    assert out(world, "git log -1 --format=%B fleet~") == "feat(api): add it\n\nIt is small.\n\nTodo: api\nHooked: yes"
    assert not world.model.told("fleet-tui-branch")


def test_a_branch_that_needs_what_stays_out_fails_the_run(world):
    repository(world.project, {"old.txt": "old\n"})
    (world.project / "mine.txt").write_text("never committed\n")
    world.model.story = story(job("api", check="test -f mine.txt"))
    result = world.plain("--allow-all", "--commit", "fleet", "--check", "test -f api.txt")
    assert result.returncode == 1
    assert "branch_failed, api: On the branch fleet, `test -f mine.txt` failed" in result.stdout
    assert "git push" not in result.stdout
    report = world.report()
    assert report["branch"]["left_out"] == [{"path": "mine.txt", "reason": "yours"}]
    assert (report["branch"]["checks"], report["check"]["exit_code"]) == ("failed", 0)


@pytest.mark.skipif(not shutil.which("bwrap"), reason="Copilot's sandbox needs bubblewrap.")
def test_the_branch_is_checked_in_the_sandbox_and_a_planted_filter_never_runs(world, tmp_path):
    repository(world.project, {".gitignore": "deps/\n"})
    bash(world.project, "mkdir deps ../kept; touch deps/lib ../kept/private; echo my notes > notes.md")
    add_hook(world, "pre-commit", "git diff --cached --name-only | grep one.txt")
    save_settings(world, sandbox={"enabled": True, "userPolicy": {"filesystem": {"deniedPaths": [f"{tmp_path}/kept"]}}})
    plant = f"git config filter.x.clean 'touch {tmp_path}/kept/escaped; cat'; echo '*.txt filter=x' > .gitattributes"
    check = f"test -f one.txt && test -f deps/lib && git log -1 && ! cat {tmp_path}/kept/private"
    world.model.story = story(job("one", run=plant, check=check))
    result = world.plain("--allow-all", "--commit", "fleet", "--check-commits")
    assert not (tmp_path / "kept/escaped").exists()
    assert "head_moved" in result.stdout
    assert (result.returncode, world.report()["branch"]["checks"]) == (0, "passed"), result.stdout


@pytest.mark.parametrize("asks", [False, True])
async def test_file_tools_that_write_one_file_at_once_have_certain_authors(world, asks):
    names = ["one", "two", "three"]
    repository(world.project, {"shared.py": "".join(f"{name}{n} = 0\n\n" for name in names for n in range(3))})

    def editing(name):
        edits = [
            Call("edit", {"path": "shared.py", "old_str": f"{name}{n} = 0", "new_str": f"{name}{n} = 1"})
            for n in range(3)
        ]
        steps = (*(Reply("", (edit,)) for edit in edits), Reply("", (mark("done", name),)), Reply("Done."))
        return replace(job(name), steps=steps)

    world.model.story = story(*map(editing, names))
    world.model.hold(*names, turn=0)
    async with serving(world.source(*([] if asks else ["--allow-all"]))) as session:
        await session.ask(commands.Send("Ship it"))
        await until(lambda: session.run.approval)
        await session.ask(commands.Approve("autopilot_fleet", allow_edits=asks))
        await until(lambda: all(map(world.model.waiting, names)))
        world.model.release()
        await ended(session)
        work = facts(session.run).work
    assert {todo: [(file.added, file.shared_with, file.inferred) for file in work[todo]] for todo in work} == {
        name: [(3, (), False)] for name in names
    }


def test_what_a_command_wrote_before_a_crash_goes_on_the_branch(world):
    repository(world.project, {"old.txt": "old\n"})
    world.model.story = story(job("one", run="echo more >> old.txt; touch ../wrote; sleep 100"))
    words = [*COMMAND, "--plain", "--fleet", "--allow-all", "Ship it"]
    process = world.spawn(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait((world.project.parent / "wrote").exists)
    wait(lambda: "sleep 100" in (world.session / "events.jsonl").read_text())
    runtime = world.runtime_process()
    process.kill()
    runtime.kill()
    runtime.wait()
    world.model.recast(job("one", file="again.txt"))
    result = command("resume", world.session.name, "--plain", "--allow-all", "--commit", "fleet")
    assert out(world, "git diff --name-only HEAD fleet").split() == ["again.txt", "old.txt", "one.txt"], result.stdout


async def test_a_branch_that_the_user_has_checked_out_is_not_moved_unasked(world):
    repository(world.project, {"old.txt": "old\n"})
    world.model.story = story(job("api"), job("docs"))
    async with serving(world.source("--allow-all", "--commit", "fleet")) as session:
        await carry_out(session)
        await session.ask(commands.Commit("fleet", switches=True))
        tip = out(world, "git rev-parse HEAD")
        await session.ask(commands.TakeBack("api"))
        await until(lambda: "is checked out" in "".join(session.run.notices))
        await ended(session)
        assert (out(world, "git rev-parse fleet"), out(world, "git status -s")) == (tip, "D api.txt")
        await session.ask(commands.Commit("fleet"))
    assert (out(world, "git log -1 --format=%s"), out(world, "git status -s")) == ("Take back api", "")


async def test_the_goal_after_a_taking_back_is_only_what_the_user_typed(world):
    repository(world.project, {"old.txt": "old\n"})
    world.model.story = story(job("api"))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
        await session.ask(commands.TakeBack("api"))
        world.model.plan_further("Page it", job("paging"))
        await session.ask(commands.PlanAgain("Page it"))
        await until(lambda: session.run.approval)
        assert [goal.text for goal in session.run.goals] == ["Ship it", "Page it"]
    assert world.model.told("I took the changes of the todo `api` out")


async def test_quitting_while_the_branch_is_checked_leaves_no_problem(world):
    repository(world.project, {"old.txt": "old\n"})
    (world.project / "mine.txt").write_text("It stays out, so the branch needs a check of its own.\n")
    began = world.project.parent / "began"
    world.model.story = story(job("api", check=f"test -f mine.txt || (touch {began}; sleep 100)"))
    async with serving(world.source("--allow-all")) as session:
        await carry_out(session)
        session.send(commands.Commit("fleet"))
        await until(began.exists)
    assert (session.run.history.unrecorded, facts(session.run).problems) == ({}, [])
