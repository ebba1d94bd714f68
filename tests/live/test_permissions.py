"""Nothing is approved but by the user's key or flag."""

import os
from dataclasses import replace

import pytest

from fleet_tui.core import commands
from fleet_tui.demo.play import mark, shell
from fleet_tui.demo.server import Call, Reply
from tests.support.driver import until
from tests.support.model import job, story
from tests.support.sessions import approve, next_request, reach, serving

pytestmark = pytest.mark.anyio


def made(world):
    return sorted(path.name for path in world.project.iterdir() if path.is_file())


async def test_requests_wait_and_each_answer_has_its_effect(world, monkeypatch):
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    world.model.story = story(job("yes"), job("no"), job("after", "yes"))
    async with world.screen() as ui:
        await ui.approve()
        await ui.see("2 requests")
        await ui.press("a", "escape", "a")
        await ui.see("write yes.txt", "write no.txt")
        assert made(world) == []
        await ui.press("g")
        for request in list(ui.run.requests.values()):
            await ui.press(*(["y"] if request.subject == "yes.txt" else ["N", *"Not that file", "enter"]))
        await ui.until(lambda: [request.subject for request in ui.run.requests.values()] == ["after.txt"])
        await ui.settle()
        if "Inbox" not in ui.text:  # It has closed, unless this request came before the last answer.
            await ui.press("a")
        await ui.see("after asks")
        await ui.press("n", "escape")
        await ui.see("Complete, with problems")
    assert made(world) == ["yes.txt"]
    assert world.model.told("Not that file", "no")
    assert {(p["kind"], p["todo"]) for p in world.report()["problems"]} == {
        ("unverified", "no"),
        ("unverified", "after"),
    }


async def test_allowing_for_the_session_covers_waiting_and_later_writes_but_no_other_kind(world, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(world.project))
    command = replace(job("e"), steps=(Reply("", (shell("touch ran"),)), Reply("Done.")))
    world.model.story = story(job("a"), job("b"), job("c", "a", "b"), job("d", file="../out.txt"), command)
    async with world.screen() as ui:
        await ui.approve()
        await ui.see("4 requests")
        await ui.press("a")
        await ui.see("Inbox")
        subjects = [request.subject for request in ui.run.requests.values()]
        await ui.press("g")
        for _ in range(subjects.index("a.txt")):
            await ui.press("j")
        await ui.press("Y")
        await ui.see("3/5 done", "2 requests", "touch ran", "out.txt")
        assert made(world) == ["a.txt", "b.txt", "c.txt"]


async def test_edits_that_the_dialog_allowed_never_ask_unless_they_reach_git_or_leave_the_folder(world, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(world.project))
    (world.project / ".git/hooks").mkdir(parents=True)
    (world.project / "link").symlink_to(".git/hooks")
    asking = {"hook": ".git/hooks/pre-commit", "linked": "link/post-commit", "outside": "../out.txt"}
    world.model.story = story(job("plain"), job("run", run="touch ran"), *(job(t, file=f) for t, f in asking.items()))
    async with serving(world.source()) as session:
        await approve(session, allow_edits=True)
        await until(lambda: session.run.plan.done == 1 and len(session.run.requests) == 4)
        askers = {session.run.agent(request.agent).label for request in session.run.requests.values()}
        assert askers == {"run", *asking}
    assert (made(world), list((world.project / ".git/hooks").iterdir())) == (["plain.txt", "run.txt"], [])


@pytest.mark.parametrize("kind", ["url", "path"])
async def test_a_url_or_a_path_can_be_allowed_for_the_session(world, monkeypatch, tmp_path, kind):
    monkeypatch.setenv("TMPDIR", str(world.project))
    (tmp_path / "notes.txt").write_text("outside")
    url = os.environ["COPILOT_PROVIDER_BASE_URL"]
    read = shell(f"curl -s {url}/x") if kind == "url" else Call("view", {"path": str(tmp_path / "notes.txt")})
    steps = Reply("", (read,)), Reply("", (read,)), Reply("", (mark("done", "one"),)), Reply("Done.")
    world.model.story = story(replace(job("one"), steps=steps))
    async with world.screen("--fleet", "--allow-tool", "shell") as ui:
        await ui.see("1 request")
        await ui.press("a")
        await ui.see("would allow every URL at" if kind == "url" else "would allow access to")
        await ui.press("Y")
        await ui.see("Complete")


def test_allowing_writes_does_not_reach_outside_the_folder(world, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(world.project))  # the runtime counts the temporary folder as inside
    world.model.story = story(job("one", file="../out.txt"))
    assert (world.plain("--allow-tool", "write").returncode, (tmp_path / "out.txt").exists()) == (1, False)


async def test_a_request_goes_when_its_worker_is_stopped(world):
    async with serving(world.source()) as session:
        await approve(session)
        await next_request(session)
        (worker,) = session.run.workers
        await session.ask(commands.StopWorker(worker))
        await reach(session, "Incomplete")
        assert not session.run.requests
    assert made(world) == []


@pytest.mark.parametrize(
    ("flags", "files", "code"),
    [
        ([], [], 1),
        (["--allow-tool", "write,shell(touch)"], ["one.txt", "ran"], 0),
        (["--allow-tool", "write", "--allow-tool", "shell(git:*)"], ["one.txt"], 1),
        (["--allow-all", "--deny-tool", "shell(touch)"], ["one.txt"], 1),
        (["--allow-all", "--deny-tool", "write"], ["ran"], 1),
    ],
)
def test_flags_answer_ahead_and_the_rest_is_denied_aloud(world, flags, files, code):
    world.model.story = story(job("one", run="touch ran"))
    result = world.plain(*flags)
    assert (made(world), result.returncode) == (files, code)
    assert ("denied, for want of --allow-tool" in result.stdout) == (bool(code) and "--allow-all" not in flags)


async def test_the_run_knows_what_flags_deny(world):
    async with serving(world.source("--allow-all", "--deny-tool", "write,shell(rm)")) as session:
        await session.ask(commands.Open())
        assert session.run.rights.denied == ("write", "shell(rm)")


async def test_an_interpreter_that_the_dialog_allowed_runs_a_script_and_a_module_without_asking(world):
    (world.project / "script.py").write_text("open('ran', 'w')")
    world.model.story = story(job("one", run="python3 script.py && python3 -m unittest --help"))
    async with serving(world.source()) as session:
        await approve(session, allow_edits=True, programs=("python3",))
        assert await next_request(session) is None
    assert (world.project / "ran").exists()
