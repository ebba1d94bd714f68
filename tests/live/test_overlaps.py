"""Who changed a file, when calls overlap, follow each other closely, or are cut off by a crash."""

import threading
from dataclasses import replace

import anyio
import pytest

from fleet_tui.core import commands
from fleet_tui.core.edits import SWITCH
from fleet_tui.demo.play import create, mark, shell
from fleet_tui.demo.server import Call, Reply
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.live import recording
from tests.support.driver import until, wait
from tests.support.model import job, story
from tests.support.repository import git, repository
from tests.support.sessions import approve, ended, serving
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio
TEXT = "".join(f"line {number}\n" for number in range(40))
PRIVATE = "the user's own line"
UNTIL_GO = "until test -f ../go; do sleep 0.02; done"


class Stage:
    """Each worker makes its next call only when the test says so. Its last call marks its todo done."""

    def __init__(self, world):
        self._world = world
        self._cues = {}
        self._reached = set()
        world.model.override = self._wait_for_the_cue

    def _wait_for_the_cue(self, talk):
        turn = (talk.todo, len(talk.said("assistant")))
        self._reached.add(turn)
        if turn in self._cues:
            wait(self._cues[turn].is_set)

    def cast(self, **calls_by_todo):
        jobs = []
        for todo, calls in calls_by_todo.items():
            steps = [Reply("", (call,)) for call in (*calls, mark("done", todo))]
            self._cues |= {(todo, number): threading.Event() for number in range(len(steps))}
            jobs.append(replace(job(todo), steps=(*steps, Reply("Done."), Reply("Done."))))
        self._world.model.story = story(*jobs)

    def begin(self, todo, number):
        self._cues[todo, number].set()

    async def play(self, todo, number):
        self.begin(todo, number)
        await until(lambda: (todo, number + 1) in self._reached)

    async def finish(self, session):
        (self._world.project.parent / "go").touch()
        for cue in self._cues.values():
            cue.set()
        await ended(session)


@pytest.fixture
def stage(world, monkeypatch):
    """Nothing looks at a command's changes until something needs them."""
    monkeypatch.setattr(recording, "GATHERING_SECONDS", 3600)
    repository(world.project, {"shared.py": TEXT, "mine.py": TEXT})
    git(world.project, "checkout", "-qb", "side")
    (world.project / "shared.py").write_text(TEXT.replace("line 5", "on the side"))
    git(world.project, "commit", "-qam", "Side")
    git(world.project, "checkout", "-q", "-")
    (world.project / "mine.py").write_text(TEXT.replace("line 30", PRIVATE))
    return Stage(world)


def edit(path):
    return Call("edit", {"path": path, "old_str": "line 20", "new_str": "by the tool"})


def authors(run, path):
    edits = run.history.by_path[path]
    return [[run.agent(agent).name if agent in run.workers else agent for agent in one.agents] for one in edits]


def save(world, path):
    with (world.project / path).open("a") as file:
        file.write(f"{PRIVATE}, saved later\n")


def problems(world):
    return [problem["kind"] for problem in world.report()["problems"]]


async def test_a_save_after_a_file_tool_stays_the_users(world, stage):
    stage.cast(command=[shell("touch new.txt")], tool=[edit("shared.py")])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await stage.play("command", 0)
        await stage.play("tool", 0)
        await until(lambda: "shared.py" in session.run.history.by_path)
        save(world, "shared.py")
        await stage.finish(session)
    assert authors(session.run, "shared.py") == [["tool"], []]


async def test_a_file_tool_after_a_switch_of_branch_is_told_apart_from_it(world, stage):
    stage.cast(command=[shell("git checkout -q side")], tool=[edit("shared.py")])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await stage.play("command", 0)
        await stage.play("tool", 0)
        await stage.finish(session)
    assert authors(session.run, "shared.py") == [[SWITCH], ["tool"]]


async def test_a_new_file_in_the_place_of_a_moved_one_is_no_loss(world, stage):
    stage.cast(command=[shell("mv mine.py moved.py")], tool=[create("mine.py", "import moved\n")])
    async with serving(world.source("--allow-all", "--commit", "fleet")) as session:
        await approve(session)
        await stage.play("command", 0)
        await stage.play("tool", 0)
        await stage.finish(session)
    assert "work_lost" not in problems(world)
    assert PRIVATE not in git(world.project, "diff", "HEAD", "fleet").decode()


async def test_done_beside_a_running_move_is_no_loss(world, stage):
    move = shell(f"mv mine.py moved.py; {UNTIL_GO}")
    stage.cast(command=[move], reader=[Call("view", {"path": "mine.py"})])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await stage.play("reader", 0)
        stage.begin("command", 0)
        await until((world.project / "moved.py").exists)
        await stage.play("reader", 1)
        await stage.finish(session)
    assert "work_lost" not in problems(world)


async def test_done_after_the_users_switch_of_branch_records_a_switch(world, stage):
    stage.cast(reader=[Call("view", {"path": "shared.py"})])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await stage.play("reader", 0)
        git(world.project, "checkout", "-q", "side")
        await stage.finish(session)
    assert authors(session.run, "shared.py") == [[SWITCH]]


async def test_a_file_tool_beside_a_running_switch_is_told_apart_from_it(world, stage):
    stage.cast(command=[shell(f"git checkout -q side; touch ../switched; {UNTIL_GO}")], tool=[edit("shared.py")])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        stage.begin("command", 0)
        await until((world.project.parent / "switched").exists)
        await stage.play("tool", 0)
        await stage.finish(session)
    assert authors(session.run, "shared.py") == [[SWITCH], ["tool"]]


async def test_a_copy_by_a_file_tool_leaves_out_what_the_user_has_just_saved(world, stage):
    stage.cast(one=[Call("view", {"path": "shared.py"}), create("copy.py", f"{TEXT}{PRIVATE}, saved later\n")])
    async with serving(world.source("--allow-all", "--commit", "fleet")) as session:
        await approve(session)
        await until(lambda: session.run.history.scope)
        save(world, "shared.py")
        await stage.finish(session)
    assert git(world.project, "show", "fleet:copy.py").decode() == TEXT


@pytest.mark.parametrize(
    ("path", "rule"), [(".gitignore", ".env*"), (".gitconfig.local", "[core]\nexcludesFile = ../ignored")]
)
async def test_a_file_that_a_file_tool_makes_git_stop_ignoring_is_the_agents(world, stage, path, rule):
    git(world.project, "config", "include.path", "../.gitconfig.local")
    (world.project.parent / "ignored").write_text(".env*\n")
    (world.project / path).write_text(f"{rule}\n")
    allowing = Call("edit", {"path": path, "old_str": rule, "new_str": "# Nothing is ignored."})
    stage.cast(one=[create(".env.example", "KEY=\n"), allowing])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await stage.finish(session)
    assert authors(session.run, ".env.example") == [["one"]]


async def test_a_command_in_the_background_claims_nothing_once_it_has_ended(world, stage, monkeypatch):
    monkeypatch.setattr(recording, "GATHERING_SECONDS", 0)
    building = Call("bash", {"command": f"{UNTIL_GO}; touch built.txt", "description": "Build", "mode": "async"})
    stage.cast(one=[building])
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await stage.play("one", 0)
        (world.project.parent / "go").touch()
        await until(lambda: "built.txt" in session.run.history.by_path)
        save(world, "shared.py")
        await stage.finish(session)
    assert (authors(session.run, "built.txt"), authors(session.run, "shared.py")) == ([["one"]], [[]])


async def test_a_pass_does_not_outlive_what_the_user_undoes_after_quitting(world, stage):
    world.model.story = story(job("a", check="grep -q own mine.py"))
    assert world.plain("--allow-all").returncode == 0
    git(world.project, "checkout", "mine.py")
    resumed = command("resume", world.session.name, "--plain", "--allow-all", "--commit", "fleet")
    assert resumed.returncode == 1
    assert "exactly those that passed" not in resumed.stdout


async def crash_in(world, text, *before):
    """Kill the process while its one worker runs this command. A later worker does nothing special."""
    calls = (*before, shell(f"{text}; touch ../began; sleep 600"))
    world.model.story = story(replace(job("a"), steps=tuple(Reply("", (call,)) for call in calls)))
    process = world.spawn([*COMMAND, "--plain", "--fleet", "--allow-all", "Ship it"])
    await until((world.project.parent / "began").exists)
    await until(lambda: "sleep 600" in (world.session / "events.jsonl").read_text())
    process.kill()
    process.wait()
    await until(lambda: not Folder.at(world.session).is_live())
    world.model.recast(job("a"))


async def test_a_save_after_a_crash_stays_the_users_in_a_file_that_an_agent_has_edited_too(world, stage):
    await crash_in(world, "touch new.txt", edit("mine.py"))
    save(world, "mine.py")
    async with serving(world.source("--allow-all", resume=world.session.name)) as session:
        await session.ask(commands.Open())
        session.send(commands.Continue())
        await until(lambda: "new.txt" in session.run.history.by_path)
        assert (authors(session.run, "mine.py"), authors(session.run, "new.txt")) == ([["a"], []], [["a"]])


async def test_what_a_crash_cut_off_keeps_its_author_though_the_next_start_is_quit_at_once(world, monkeypatch):
    repository(world.project, {"shared.py": TEXT})
    await crash_in(world, "echo more >> shared.py")
    is_opening = anyio.Event()

    async def never_come_back(open_the_workshop):
        open_the_workshop()
        is_opening.set()
        await anyio.sleep_forever()

    with monkeypatch.context() as patch:
        patch.setattr(recording, "off_the_loop", never_come_back)
        async with serving(world.source("--allow-all", resume=world.session.name)) as session:
            await session.ask(commands.Open())
            session.send(commands.Continue())
            await until(is_opening.is_set)
    async with serving(world.source("--allow-all", resume=world.session.name)) as session:
        await session.ask(commands.Open())
        session.send(commands.Continue())
        await until(lambda: "shared.py" in session.run.history.by_path)
        assert authors(session.run, "shared.py") == [["a"]]
