"""A fleet that outlives its terminal."""

import json
import os
import signal
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from fleet_tui.commands.settings import config_path
from fleet_tui.core.commands import Allow
from fleet_tui.demo.play import create, mark
from fleet_tui.demo.server import Reply
from fleet_tui.session.background import wire
from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.folder import status
from fleet_tui.session.options import Options
from tests.support.driver import driving, until, wait
from tests.support.model import job, story
from tests.support.sessions import reach, serving
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio
UNTIL_GO = "touch began; until test -f go; do sleep 0.05; done"


def detach(*flags):
    result = command("--detach", *flags, "Ship it")
    assert result.returncode == 0, result.stderr
    return result.stdout.split()[0]


def told(world, name):
    return status.read(world.home / "session-state" / name)


def source_of(world, name):
    return BackgroundSource(Options("", os.environ, resume=name), told(world, name).socket)


def joining(world, name):
    return driving(source_of(world, name))


def listed():
    return json.loads(command("list", "--format", "json").stdout)


def gone(world):
    wait(lambda: not world.processes(), world.processes)


async def test_leaving_and_joining_in_the_middle_of_a_stream_loses_and_doubles_nothing(world):
    words = " ".join(f"w{number}" for number in range(200))
    first, *rest = job("one").steps
    world.model.story = story(replace(job("one"), steps=(replace(first, text=words, rate=40), *rest)))
    name = detach("--fleet")
    async with joining(world, name) as ui:
        await ui.see("w0 w1 ", "writing")
        await ui.press("q")
        await ui.see("leave it running")
        await ui.press("d")
    async with joining(world, name) as ui:
        await ui.see("w0 w1 ")
        streamed = ui.run.agents[1].log[0].text
        await ui.until(lambda: ui.run.agents[1].log[0].text != streamed)
        assert words.startswith(ui.run.agents[1].log[0].text)
        await ui.see("1 request")
        await ui.press("a", "y")
        await ui.see("Complete: 1/1 done")
        assert [entry.text for entry in ui.run.agents[1].log if entry.kind == "say"] == [words, "Finished one."]
    gone(world)


def test_with_no_screen_a_check_sends_a_worker_back_the_user_is_called_and_plain_follows_to_the_end(world, tmp_path):
    config_path().parent.mkdir(parents=True)
    config_path().write_text(f"notify_command = 'echo $FLEET_EVENT $FLEET_DONE/$FLEET_TOTAL >> {tmp_path}/calls'")
    one = job("one", check="test -f fixed")
    one = replace(
        one, steps=(*one.steps, Reply("", (create("fixed", ""),)), Reply("", (mark("done", "one"),)), Reply("Fixed."))
    )
    world.model.story = story(one, job("two", "one", run=UNTIL_GO, outcome="blocked"))
    name = detach("--allow-all", "--approve", "autopilot_fleet")
    wait((world.project / "began").exists)
    with world.spawn([*COMMAND, "resume", name, "--plain"], stdout=-1, text=True) as follower:
        assert "check of one: passed\n" in follower.stdout
        (world.project / "go").touch()
        assert ("Incomplete: 1/2 done" in follower.stdout.read(), follower.wait()) == (True, 1)
    gone(world)
    assert world.report()["todos"][0]["check"]["runs"] >= 2
    assert (tmp_path / "calls").read_text().split("\n")[-2] == "ended 1/2"
    assert [(one["outcome"], one["done"], one["total"]) for one in listed()] == [("incomplete", 1, 2)]


def notifications(tmp_path):
    """Have each notification written to a file, and return a function that reads them."""
    calls = tmp_path / "calls"
    calls.touch()
    config_path().parent.mkdir(parents=True)
    config_path().write_text(f"notify_command = 'echo $FLEET_MESSAGE >> {calls}'")
    return lambda: calls.read_text().splitlines()


@pytest.mark.parametrize("start", [["Ship it"], ["--tasks", "tasks.md"]])
def test_a_plan_that_the_flag_approves_calls_nobody(world, tmp_path, start):
    messages = notifications(tmp_path)
    (world.project / "tasks.md").write_text("- [ ] Do one\n")
    assert command("--detach", "--allow-all", "--approve", "autopilot_fleet", *start).returncode == 0
    gone(world)
    (only,) = messages()
    assert "done" in only


@pytest.mark.parametrize("start", [["Ship it"], ["--tasks", "tasks.md"]])
def test_a_plan_that_no_flag_approves_calls_the_user(world, tmp_path, start):
    messages = notifications(tmp_path)
    (world.project / "tasks.md").write_text("- [ ] Do one\n")
    assert command("--detach", *start).returncode == 0
    wait(lambda: "the plan waits for your decision" in messages())


def test_a_plain_run_whose_runtime_dies_calls_the_user(world, tmp_path):
    messages = notifications(tmp_path)
    world.model.story = story(job("one", run=UNTIL_GO))
    with world.spawn([*COMMAND, "--plain", "--fleet", "--allow-all", "Ship it"]) as run:
        wait((world.project / "began").exists)
        world.runtime_process().kill()
        assert run.wait() == 3
    (only,) = messages()
    assert "The runtime died" in only


def test_a_screen_on_a_remote_runtime_calls_the_user(world, tmp_path, monkeypatch):
    messages = notifications(tmp_path)
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    with Terminal(world, [*COMMAND, "--connect", world.headless("open-sesame"), "Ship it"]) as terminal:
        terminal.see("How to continue")
        wait(lambda: "the plan waits for your decision" in messages())


async def test_a_plain_follower_answers_no_request(world):
    world.model.story = story(job("one", run="touch second"))
    name = detach("--fleet")
    with world.spawn([*COMMAND, "resume", name, "--plain"], stdout=-1, text=True) as follower:
        async with serving(source_of(world, name)) as session:
            for subject in "one.txt", "touch second":  # by the second, the follower has surely joined
                assert subject in next(line for line in follower.stdout if " asks: " in line or "denied" in line)
                await until(lambda subject=subject: [one.subject for one in session.run.requests.values()] == [subject])
                await session.ask(Allow(*session.run.requests))
        assert ("denied" in follower.stdout.read(), follower.wait()) == (False, 0)


def go_through_the_overview_and_close_the_terminal(world, planning, asking):
    with Terminal(world, [*COMMAND, "resume", planning]) as terminal:
        terminal.see("How to continue")
        terminal.send("O")
        terminal.see("1 request")
        terminal.send(f"{asking[:8]}\r")
        terminal.see("write one.txt")
        terminal.process.send_signal(signal.SIGHUP)
        assert terminal.process.wait(40) == 129


async def be_refused_as_another_version(world, name):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(wire, "greeting", lambda: b"fleet-tui 9.9 (0)\n")
        async with joining(world, name) as ui:
            await ui.see("This fleet runs under fleet-tui 0.", "this is fleet-tui 9.9")


async def allow_the_request_from_two_clients_beside_a_frozen_one(world, name):
    with socket.socket(socket.AF_UNIX) as frozen:
        frozen.connect(told(world, name).socket)
        async with serving(source_of(world, name)) as one, serving(source_of(world, name)) as other:
            await until(lambda: one.run.requests and other.run.requests)
            (request,) = one.run.requests
            answers = [session.send(Allow(request)) for session in (one, other)]
            assert sorted([(await answer).exit_code for answer in answers]) == [0, 1]
            await reach(one, "Complete: 1/1 done")
            await reach(other, "Complete: 1/1 done")


async def test_two_fleets_wait_for_their_user_while_screens_come_and_go_and_stop_leaves_nothing(world):
    planning = detach()
    asking = detach("--fleet")
    both_waiting = {(planning, 0, True), (asking, 1, True)}
    wait(lambda: {(one["id"], one["requests"], one["needs_you"]) for one in listed()} == both_waiting)
    sockets = [Path(told(world, name).socket) for name in (planning, asking)]
    assert sockets[0].parent.stat().st_mode & 0o077 == 0

    go_through_the_overview_and_close_the_terminal(world, planning, asking)
    assert [one["outcome"] for one in listed()] == ["running", "running"]

    await be_refused_as_another_version(world, planning)
    assert told(world, planning).owner

    await allow_the_request_from_two_clients_beside_a_frozen_one(world, asking)
    assert command("stop", planning[:8]).returncode == 0
    gone(world)
    assert not any(path.parent.exists() for path in sockets)


def test_a_killed_screen_leaves_the_fleet_running_and_a_killed_owner_leaves_nothing_in_the_way(world):
    world.model.story = story(job("one", run=UNTIL_GO))
    with Terminal(world, [*COMMAND, "--fleet", "--allow-all", "Ship it"]) as terminal:
        wait((world.project / "began").exists)
        terminal.process.kill()
    name = world.session.name
    wait(lambda: told(world, name).owner)
    with Terminal(world, [*COMMAND, "resume", name, "--allow-all"]) as terminal:
        terminal.see("1 running")
        private = Path(told(world, name).socket).parent
        told(world, name).owner.kill()
        terminal.see("background process died")
        wait(lambda: len(world.processes()) == 1 and not private.exists(), world.processes)
        (world.project / "go").touch()
        terminal.send("C")
        terminal.see("What to do next")
        terminal.send("q")
        assert terminal.process.wait(40) == 0
    assert (world.processes(), world.report()["todos"][0]["status"]) == ([], "done")


def test_a_killed_runtime_that_nobody_has_reaped_does_not_hold_its_session(world):
    world.model.story = story(job("one"))
    world.plain("--allow-all")
    with subprocess.Popen(["true"]) as dead:
        wait(lambda: psutil.Process(dead.pid).status() == psutil.STATUS_ZOMBIE)
        (world.session / f"inuse.{dead.pid}.lock").write_text(str(dead.pid))
        result = command("resume", world.session.name, "--plain", "--allow-all")
    assert result.returncode == 0, result.stderr


def test_a_start_that_fails_gives_its_message_and_code_and_leaves_nothing(world):
    result = command("--detach", "--agent", "nobody", "Ship it")
    assert (result.returncode, "There is no agent nobody" in result.stderr, world.processes()) == (2, True, [])
