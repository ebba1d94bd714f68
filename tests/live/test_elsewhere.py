"""Runtimes that fleet-tui did not start: a headless one, and Copilot CLI's own."""

import subprocess

import pytest

from fleet_tui.core.secrets import Secrets
from fleet_tui.sources.folder.files import Folder
from fleet_tui.sources.folder.source import FolderSource
from tests.support.driver import driving, wait
from tests.support.model import DIAMOND

pytestmark = pytest.mark.anyio


async def test_a_second_dashboard_joins_and_sees_what_already_waits(world, monkeypatch, tmp_path):
    address = world.headless("open-sesame")
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "laptop"))
    monkeypatch.chdir(tmp_path)
    async with world.screen("--connect", address) as first:
        await first.see("How to go on")
        async with world.screen("--connect", address, resume=first.run.id) as second:
            await second.approve()
            await first.see("1 request")
        async with world.screen("--connect", address, resume=first.run.id) as third:
            await third.see("1 request", "1 running", "Working.")
            await third.press("a")
            await third.see("write one.txt", "+one")
            await third.press("y", "escape")
            await third.see("Complete: 1/1 done")
            await first.see("Complete: 1/1 done")
            assert [agent.tokens for agent in third.run.agents] == [agent.tokens for agent in first.run.agents]
    assert (world.project / "one.txt").exists()
    assert not (tmp_path / "laptop").exists()


def test_a_remote_run_is_checked_there_and_a_wrong_token_is_a_runtime_failure(world, monkeypatch, tmp_path):
    address = world.headless("open-sesame")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "wrong-token")
    refused = world.plain("--connect", address)
    assert (refused.returncode, "Traceback" in refused.stderr) == (3, False)
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "open-sesame")
    result = world.plain("--connect", address, "--allow-all", "--check", "test -f one.txt")
    assert (result.returncode, "the check passed" in result.stdout) == (0, True)


async def test_a_fleet_that_copilot_cli_runs_is_followed_live(world):
    world.model.story = DIAMOND
    world.model.hold("api")
    words = [world.program.named, "--allow-all", "--fleet", "-p", "Ship it"]
    cli = world.spawn(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait(lambda: world.model.waiting("api") and any(world.home.glob("session-state/*/events.jsonl")))
    assert world.report()["session"]["outcome"] == "running"
    async with driving(FolderSource(Folder.at(world.session), Secrets({}))) as ui:
        await ui.see("watching", "3/5 done", "1 running")
        await ui.press("X")
        await ui.see("This session is only watched")
        world.model.release()
        await ui.see("Complete: 5/5 done")
    assert cli.wait(40) == 0
