"""Faults, and taking the work up again."""

import os
import signal
import socket
import subprocess

import pytest

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.demo import server
from fleet_tui.demo.server import Reply
from fleet_tui.session import leftovers
from tests.support.driver import until, wait
from tests.support.model import job, story
from tests.support.sessions import approve, reach, serving
from tests.support.terminal import Terminal
from tests.support.world import COMMAND, command

pytestmark = pytest.mark.anyio
BUSY = story(job("one", run="touch started; sleep 600"))
HALFWAY = story(job("first"), job("second", "first", run="touch started; sleep 600"), job("third", "second"))


def fix(world):
    world.model.recast(job("second", "first", file="again.txt"))


def workers_for(world, todo):
    return sum(worker["todos"] == [todo] for worker in world.report()["workers"])


async def test_where_no_mark_can_be_read_a_dead_runtimes_commands_are_ended_too(world, monkeypatch):
    looks = []
    look = leftovers.Family.look
    monkeypatch.setattr(leftovers, "MARK_IS_READABLE", False)
    monkeypatch.setattr(leftovers.Family, "look", lambda family: looks.append(look(family)))
    world.model.story = BUSY
    async with serving(world.source("--allow-all")) as session:
        await approve(session)
        await until((world.project / "started").exists)
        await until(lambda: ["sleep", "600"] in world.processes())
        looks.clear()
        await until(lambda: looks)
        world.runtime_process().kill()
        await until(lambda: "The runtime died" in str(session.run.fault))
        await until(lambda: not world.processes())


async def test_when_the_runtime_dies_it_says_so_ends_its_commands_and_resumes(world):
    world.model.story = HALFWAY
    async with world.screen("--allow-all") as ui:
        await ui.approve()
        await ui.until((world.project / "started").exists)
        await ui.until(lambda: "sleep 600" in (world.session / "events.jsonl").read_text())
        world.runtime_process().kill()
        await ui.see("The runtime died", "interrupted", "C resumes")
        await ui.press("g")
        await ui.see("Finished first.")
        assert world.processes() == []
        fix(world)
        await ui.press("C")
        await ui.see("Complete: 3/3 done")
    assert (workers_for(world, "first"), workers_for(world, "second")) == (1, 2)
    report = world.report()
    assert report["session"]["outcome"] == "complete"
    assert {"first.txt", "third.txt"} < {change["path"] for change in report["changes"]}


@pytest.mark.parametrize("victim", ["runtime", signal.SIGINT, signal.SIGTERM])
async def test_a_run_that_was_cut_off_is_resumed_without_redoing_what_is_done(world, victim):
    world.model.story = HALFWAY
    words = [*COMMAND, "--plain", "--approve", "autopilot_fleet", "--allow-all", "Ship it"]
    process = world.spawn(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True)
    wait(lambda: (world.project / "started").exists() and "sleep 600" in (world.session / "events.jsonl").read_text())
    held = command("resume", world.session.name, "--plain")
    assert (held.returncode, "fleet-tui watch" in held.stderr) == (2, True)
    if victim == "runtime":
        world.runtime_process().kill()
    else:
        os.killpg(process.pid, victim)
    output = process.communicate()[0]
    assert process.returncode == (3 if victim == "runtime" else 128 + victim)
    assert f"fleet-tui resume {world.session.name}" in output
    assert ("session.shutdown" in (world.session / "events.jsonl").read_text()) == (victim != "runtime")
    assert world.processes() == []
    fix(world)
    async with serving(world.source("--allow-all", resume=world.session.name)) as session:
        await session.ask(commands.Open())
        await reach(session, "1/3 done")
        assert list(facts(session.run).interrupted) == ["second"]
        (first,) = facts(session.run).attempts["first"]
        assert "Finished first." in [entry.text for entry in first.log]
        await session.ask(commands.Continue())
        await reach(session, "Complete: 3/3 done")
    assert workers_for(world, "first") == 1


async def test_a_plan_that_was_waiting_is_started_by_a_plain_resume(world):
    async with serving(world.source()) as session:
        await session.ask(commands.Send("Ship it"))
        await until(lambda: session.run.approval)
    assert command("resume", world.session.name, "--plain").returncode == 2
    result = command("resume", world.session.name, "--plain", "--approve", "autopilot_fleet", "--allow-all")
    assert (result.returncode, workers_for(world, "one")) == (0, 1)


@pytest.mark.parametrize("ending", ["quit", "ctrl+c", "closed", "sigterm"])
def test_on_a_terminal_every_ending_is_clean(world, ending):
    world.model.story = BUSY
    with Terminal(world, [*COMMAND, "--allow-all", "--fleet", "Ship it"]) as terminal:
        wait((world.project / "started").exists, terminal.shown)
        if ending in ("quit", "ctrl+c"):
            terminal.send("q" if ending == "quit" else "\x03")
            terminal.see("This stops the workers")
            terminal.send("y" if ending == "quit" else "\x03")
        elif ending == "sigterm":
            terminal.process.terminate()
        else:
            terminal.close()
        assert terminal.process.wait(40) == {"closed": 129, "sigterm": 143}.get(ending, 0)
        if ending != "closed":
            terminal.see(f"fleet-tui resume {world.session.name}")
            assert terminal.is_as_it_was()
    assert "session.shutdown" in (world.session / "events.jsonl").read_text()
    assert world.processes() == []


def test_a_fault_of_our_own_restores_the_terminal_and_logs_no_secret(world, home, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_API_KEY", "hunter2-hunter2")
    sabotage = (
        "import os, fleet_tui.cli as cli, fleet_tui.ui.widgets.plan as plan\n"
        "def broken(self): raise ValueError(os.environ['COPILOT_PROVIDER_API_KEY'])\n"
        "plan.PlanReview.heading = broken\n"
        "raise SystemExit(cli.main(['Ship it']))"
    )
    with Terminal(world, [COMMAND[0], "-c", sabotage]) as terminal:
        terminal.see("A fault in fleet-tui itself")
        assert terminal.process.wait(40) == 1
        assert terminal.is_as_it_was()
        (log,) = home.rglob("crash-*.log")
        assert "ValueError: [secret]" in log.read_text()
        assert "hunter2" not in log.read_text() + terminal.shown()
    assert command("stop", world.session.name).returncode == 0  # the fleet ran on
    wait(lambda: not world.processes())


@pytest.mark.parametrize("status", [401, 429, 500])
async def test_a_providers_error_shows_from_the_first_call_and_the_run_goes_on_once_mended(world, status, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_API_KEY", "hunter2-hunter2")
    world.model.override = lambda talk: Reply("not for hunter2-hunter2", status=status)
    async with world.screen() as ui:
        await ui.see(f"model call 1 failed: {status} not for [secret]")
        if status == 401:
            await ui.see("The model call failed")
            world.model.override = lambda talk: None
            await ui.press("escape", "C")
        world.model.override = lambda talk: None
        await ui.see("How to continue")
    assert "hunter2" not in command("report", world.session.name).stdout


async def test_a_provider_that_is_gone_and_comes_back(world, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        monkeypatch.setenv("COPILOT_PROVIDER_BASE_URL", f"http://127.0.0.1:{port}/v1")
        async with world.screen() as ui:
            await ui.see("model call 1 failed")
            assert "onnect" in ui.run.parent.retry_cause
            reserved.close()
            with server.serving(world.model, port):
                await ui.see("How to continue")
