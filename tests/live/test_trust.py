"""A folder's hooks and MCP servers run only if the user trusts it."""

import json

import pytest

from fleet_tui.core import commands
from tests.support.driver import until
from tests.support.sessions import reach, serving

pytestmark = pytest.mark.anyio
DECLINE = "no"
THIS_ONCE = "session"
FROM_NOW_ON = "user"
HOOK = "hook-ran"
SERVER = "server-ran"


@pytest.fixture(autouse=True)
def _hook_and_server(world):
    """Give the project a hook and an MCP server. Each leaves a file behind when it runs."""
    hook = {"type": "command", "bash": f"touch {world.project / HOOK}"}
    hooks = {"version": 1, "hooks": {"sessionStart": [hook], "preToolUse": [hook]}}
    folder = world.project / ".github" / "hooks"
    folder.mkdir(parents=True)
    (folder / "a.json").write_text(json.dumps(hooks))
    server = {"type": "local", "command": "touch", "args": [str(world.project / SERVER)], "tools": ["*"]}
    (world.project / ".mcp.json").write_text(json.dumps({"mcpServers": {"x": server}}))


def what_ran(world):
    return [name for name in (HOOK, SERVER) if (world.project / name).exists()]


def test_unattended_an_untrusted_folder_runs_nothing_even_with_allow_all(world, monkeypatch, tmp_path):
    wrapper = tmp_path / "copilot"  # It hides npm's package, so the whole program runs in place of the bare host.
    wrapper.write_text(f'#!/bin/sh\nexec "{world.program.named}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    result = world.plain("--allow-all", "--runtime", wrapper)
    assert result.returncode == 0
    assert what_ran(world) == []
    assert "not trusted" in result.stdout


async def decide(session, answer):
    await until(lambda: session.run.untrusted)
    await session.ask(commands.DecideTrust(answer))


async def test_the_dialog_names_the_files_and_declining_runs_nothing_then_or_on_a_resume(world):
    async with world.screen("--allow-all") as ui:
        await ui.see("Trust this folder?", ".github/hooks/a.json", ".mcp.json")
        await ui.press("1", "enter")
        await ui.approve()
        await ui.see("Complete")
    async with world.screen("--allow-all", resume=world.session.name) as ui:
        await ui.see("Trust this folder?")
        await ui.press("escape")
        await ui.dismiss("This folder is not trusted")
        await ui.see("Complete")
        await ui.press("m", *"Once more", "enter")
        await ui.until(lambda: world.model.told("Once more") and ui.run.settled)
    assert what_ran(world) == []


@pytest.mark.parametrize(("answer", "runs_on_resume"), [(THIS_ONCE, []), (FROM_NOW_ON, [HOOK, SERVER])])
async def test_trust_holds_on_a_resume_only_if_it_was_given_for_good(world, answer, runs_on_resume):
    async with serving(world.source("--allow-all")) as session:
        session.send(commands.Send("Ship it"))
        await until(lambda: session.run.untrusted)
        assert what_ran(world) == []
        await decide(session, answer)
        await until(lambda: session.run.approval)
        await session.ask(commands.Approve("autopilot_fleet"))
        await reach(session, "Complete")
    assert what_ran(world) == [HOOK, SERVER]

    for name in HOOK, SERVER:
        (world.project / name).unlink()
    async with serving(world.source("--allow-all", resume=world.session.name)) as session:
        if answer == THIS_ONCE:
            await decide(session, DECLINE)
        await session.ask(commands.Send("Once more"))
        await until(lambda: world.model.told("Once more") and session.run.settled)
    assert what_ran(world) == runs_on_resume


@pytest.mark.parametrize(("answer", "runs"), [(THIS_ONCE, [HOOK]), (FROM_NOW_ON, [HOOK, SERVER])])
async def test_trust_can_first_be_given_on_a_resume(world, answer, runs):
    assert world.plain("--allow-all", action="exit_only").returncode == 0
    async with serving(world.source("--allow-all", resume=world.session.name)) as session:
        await decide(session, answer)
        await until(lambda: session.run.alive and session.run.reviewable)
        await session.ask(commands.Approve("autopilot_fleet"))
        await reach(session, "Complete")
    assert what_ran(world) == runs
