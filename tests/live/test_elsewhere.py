"""Runtimes that fleet-tui did not start: a headless one, and Copilot CLI's own."""

import subprocess

import anyio
import pytest
from anyio.abc import SocketAttribute

from fleet_tui.core import commands
from fleet_tui.core.secrets import Secrets
from fleet_tui.output.summary import verdict
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.source import FolderSource
from tests.support.driver import driving, until, wait
from tests.support.model import job, story
from tests.support.sessions import approve, ended, next_request, reach, serving
from tests.support.world import COMMAND

pytestmark = pytest.mark.anyio


async def test_those_who_join_see_what_already_waits_and_a_plain_one_denies_nothing(world, monkeypatch, tmp_path):
    address = world.headless("open-sesame")
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "laptop"))
    monkeypatch.chdir(tmp_path)
    async with serving(world.source("--connect", address)) as first:
        await first.ask(commands.Send("Ship it"))
        await until(lambda: first.run.approval)
        async with world.screen("--connect", address, resume=first.run.id) as second:
            await second.approve()
            await next_request(first)
        plain = world.spawn([*COMMAND, "resume", first.run.id, "--connect", address, "--plain"], stdout=subprocess.PIPE)
        assert await anyio.to_thread.run_sync(any, (b"one asks: write one.txt" in line for line in plain.stdout))
        async with world.screen("--connect", address, resume=first.run.id) as third:
            await third.see("1 request", "1 needs you", "Working.")
            await third.press("a")
            await third.see("write one.txt", "+one")
            await third.press("y", "escape")
            await third.see("Complete: 1/1 done")
            await reach(first, "Complete: 1/1 done")
            assert [agent.tokens for agent in third.run.agents] == [agent.tokens for agent in first.run.agents]
        assert await anyio.to_thread.run_sync(plain.wait) == 0
    assert (world.project / "one.txt").exists()
    assert not (tmp_path / "laptop").exists()


async def test_the_first_dashboard_goes_on_checking_when_a_second_has_come_and_gone(world, monkeypatch):
    address = world.headless("open-sesame")
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    world.model.story = story(job("one", check="false"), job("two", "one"))
    world.model.hold("one")
    async with serving(world.source("--connect", address, "--allow-all", "--check-retries", 0)) as first:
        await approve(first)
        await until(lambda: world.model.waiting("one"))
        async with serving(world.source("--connect", address, resume=first.run.id)) as second:
            await second.ask(commands.Open())
        assert "It goes on" in verdict(second.run)
        world.model.release()
        await ended(first)
    assert [first.run.plan.status(todo) for todo in ("one", "two")] == ["blocked", "pending"]
    assert first.run.checks["one"].exit_code == 1


async def test_a_remote_history_with_an_event_that_the_sdk_cannot_read_is_still_shown(world, monkeypatch):
    address = world.headless("open-sesame")
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    world.model.hold("one")
    async with serving(world.source("--connect", address, "--fleet", "--allow-all")) as owner:
        await owner.ask(commands.Send("Ship it"))
        await until(lambda: world.model.waiting("one") and owner.run.workers)
        (worker,) = owner.run.workers
        await owner.ask(commands.MessageWorker(worker, "Use tabs"))
        await until(lambda: owner.run.workers[worker].unread)
        await owner.ask(commands.StopWorker(worker))
        await until(lambda: owner.run.workers[worker].state == "cancelled")
        async with world.screen("--connect", address, resume=owner.run.id) as guest:
            await guest.until(lambda: guest.run.alive)
            await guest.see("1 stopped", "create one.txt")


async def test_a_dashboard_that_lost_its_tunnel_catches_up_with_what_happened_meanwhile(world, monkeypatch):
    address = world.headless("open-sesame")
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    world.model.hold("one")
    async with (
        await anyio.create_tcp_listener(local_host="127.0.0.1") as tunnel,
        serving(world.source("--connect", address, "--allow-all", "--fleet")) as staying,
        anyio.create_task_group() as tasks,
    ):
        connections = []

        async def pour(source, sink):
            async for chunk in source:
                await sink.send(chunk)

        async def forward(near):
            far = await anyio.connect_tcp("127.0.0.1", int(address.split(":")[1]))
            async with near, far, anyio.create_task_group() as pouring:
                connections.append(pouring)
                pouring.start_soon(pour, near, far)
                pouring.start_soon(pour, far, near)

        tasks.start_soon(tunnel.serve, forward)
        await staying.ask(commands.Send("Ship it"))
        await until(lambda: staying.run.workers)
        port = tunnel.extra(SocketAttribute.local_port)
        async with world.screen("--connect", f"127.0.0.1:{port}", resume=staying.run.id) as laptop:
            await laptop.see("1 running")
            await laptop.until(lambda: laptop.run.alive)
            connections[0].cancel_scope.cancel()
            await laptop.see("was lost")
            world.model.release()
            await reach(staying, "Complete: 1/1 done")
            await laptop.press("C")
            await laptop.dismiss("Earlier flags do not apply")
            await laptop.see("Complete: 1/1 done", "Finished one.")
        tasks.cancel_scope.cancel()


def test_a_remote_run_is_checked_there_and_a_wrong_token_is_a_runtime_failure(world, monkeypatch, tmp_path):
    address = world.headless("open-sesame")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "wrong-token")
    refused = world.plain("--connect", address)
    assert (refused.returncode, "COPILOT_CONNECTION_TOKEN" in refused.stderr) == (3, True)
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    result = world.plain("--connect", address, "--allow-all", "--check", "test -f one.txt")
    assert (result.returncode, "the check passed" in result.stdout) == (0, True)


async def test_a_fleet_that_copilot_cli_runs_is_followed_live(world):
    world.model.story = story(job("schema"), job("api", "schema"))
    world.model.hold("api")
    words = [world.program.named, "--allow-all", "--fleet", "-p", "Ship it"]
    cli = world.spawn(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait(lambda: world.model.waiting("api") and any(world.home.glob("session-state/*/events.jsonl")))
    assert world.report()["session"]["outcome"] == "running"
    async with driving(FolderSource(Folder.at(world.session), Secrets({}))) as ui:
        await ui.see("watching", "1/2 done", "1 running")
        await ui.press("X")
        await ui.see("This session is only watched")
        world.model.release()
        await ui.see("Complete: 2/2 done")
    assert cli.wait(40) == 0
