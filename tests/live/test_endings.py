"""A run's last minutes: commands in the background, the check, exit codes, and taking it up again."""

import subprocess
from dataclasses import replace

import pytest

from fleet_tui.demo.play import mark
from fleet_tui.demo.server import Call, Reply
from fleet_tui.session.live import ending
from tests.support.model import job, story
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio


def leaving(*commands):
    calls = (Call("bash", {"command": one, "description": "Run it", "mode": "async"}) for one in commands)
    steps = (*(Reply("", (call,)) for call in calls), Reply("", (mark("done", "one"),)), Reply("All pass."))
    return story(replace(job("one"), steps=steps))


def problems(world):
    return [(problem["kind"], problem["todo"]) for problem in world.report()["problems"]]


async def test_the_end_waits_for_a_command_in_the_background_and_counts_its_failure(world):
    (world.project / "check.sh").write_text("until test -f go; do sleep 0.1; done; echo 1 failed; exit 1")
    world.model.story = leaving("sh check.sh")
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.see("Still running in the background: `sh check.sh` of one. Waiting up to 1:5")
        assert "Complete" not in ui.text
        (world.project / "go").touch()
        await ui.see("Complete, with problems", "sh check.sh: 1 failed (exit 1)", "All pass.")
    assert problems(world) == [("unverified", "one")]


async def test_servers_that_the_parent_and_a_worker_left_running_do_not_hang_the_end(world, monkeypatch):
    monkeypatch.setattr(ending, "OTHER_SECONDS", 0.5)
    serve = Call("bash", {"command": "sleep 600", "description": "Serve", "mode": "async"})

    def start_the_parents_server(talk):
        if talk.todo is None and not talk.planning and not talk.made("bash"):
            return Reply("", (serve,))
        return None

    world.model.override = start_the_parents_server
    world.model.story = leaving("tail -f /dev/null")
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.until(lambda: ["sleep", "600"] in world.processes())
        await ui.see("Complete: 1/1 done", "was left running")
    assert problems(world) == []
    assert world.processes() == []


async def test_a_hanging_check_is_stopped_and_has_not_failed(world):
    async with world.screen("--allow-all", "--check", "touch began; tail -f /dev/null") as ui:
        await ui.approve()
        await ui.until((world.project / "began").exists)
        await ui.see("Running the check")
        await ui.press("X", "y")
        await ui.see("Complete, but unchecked: 1/1 done, the check was cut off")


async def test_a_link_is_corrected_by_a_key_and_kept_in_the_record(world):
    world.model.story = story(job("one"), job("two", "one"))
    world.model.hold("one")
    async with world.screen("--fleet", "--allow-all") as ui:
        await ui.see("1 ● one")
        await ui.press("=")
        await ui.see("Which todo does one work on?", "no todo")
        await ui.enter("two")
        await ui.see("1 ● two")
    assert world.report()["workers"][0]["todos"] == ["two"]
    assert world.model.told("set its `name` to that todo's id")


def test_a_resume_checks_a_complete_session_once_calls_no_model_and_names_the_flags_it_lacks(world):
    world.plain("--allow-tool", "write", "--deny-tool", "shell(git push)")
    calls = len(world.model.requests)
    result = command("resume", world.session.name, "--plain", "--allow-tool", "write", "--check", "echo x >> runs")
    assert (result.returncode, (world.project / "runs").read_text(), len(world.model.requests)) == (0, "x\n", calls)
    assert "These flags still hold: --deny-tool 'shell(git push)'\n" in result.stdout
    failing = command("resume", world.session.name, "--plain", "--check", "exit 7")
    assert failing.returncode == 1
    assert "failed with exit code 7" in failing.stdout
    assert "unless you give them again: --allow-tool write --check" in failing.stdout
    failed = command("resume", world.session.name, "--plain", "--agent", "nobody")
    assert f"fleet-tui resume {world.session.name}" in failed.stderr


def test_a_fleet_that_did_nothing_exits_1_with_what_the_model_said(world):
    world.model.override = lambda talk: Reply("I would rather not.")
    result = command("--plain", "--fleet", "Ship it")
    assert (result.returncode, "Nothing was done" in result.stdout, "rather not" in result.stdout) == (1, True, True)


@pytest.mark.parametrize(
    ("script", "outcome", "code", "said"),
    [
        ('set -o pipefail; "$@" 2>&1 | head -1', "blocked", 1, ""),
        ('set -o pipefail; "$@" | head -1', "done", 0, ""),
        ('"$@" > /dev/full', "done", 1, "Standard output could not be written: No space left"),
        ('"$@" >&-', "done", 2, "Standard output is closed"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@"', "done", 2, "The current folder no longer exists"),
    ],
)
def test_the_exit_code_and_the_message_are_true_whatever_becomes_of_the_output(world, script, outcome, code, said):
    world.model.story = story(job("one", outcome=outcome))
    words = ["bash", "-c", script, "bash", *COMMAND, "--plain", "--fleet", "--allow-all", "Ship it"]
    result = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=100)
    assert (result.returncode, said in result.stderr, "fault in" in result.stderr) == (code, True, False), result.stderr
