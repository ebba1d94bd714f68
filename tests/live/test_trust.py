"""A folder's hooks and MCP servers run only if the user trusts it."""

import json

import pytest

pytestmark = pytest.mark.anyio
DECLINE = "1"
THIS_ONCE = "2"
FROM_NOW_ON = "3"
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


@pytest.mark.parametrize(
    ("answer", "runs_at_first", "runs_on_resume"),
    [
        (DECLINE, [], []),
        (THIS_ONCE, [HOOK, SERVER], []),
        (FROM_NOW_ON, [HOOK, SERVER], [HOOK, SERVER]),
    ],
)
async def test_the_user_decides_on_trust_and_a_resume_applies_it_again(world, answer, runs_at_first, runs_on_resume):
    async with world.screen("--allow-all") as ui:
        await ui.see("Trust this folder?", ".github/hooks/a.json", ".mcp.json")
        assert what_ran(world) == []
        await ui.press(answer, "enter")
        await ui.approve()
        await ui.see("Complete")
    assert what_ran(world) == runs_at_first

    for name in runs_at_first:
        (world.project / name).unlink()
    async with world.screen("--allow-all", resume=world.session.name) as ui:
        if answer != FROM_NOW_ON:
            await ui.see("Trust this folder?")
            await ui.press("escape")
            await ui.dismiss("This folder is not trusted")
        await ui.see("Complete")
        await ui.press("m", *"Once more", "enter")
        await ui.until(lambda: world.model.told("Once more") and ui.run.settled)
    assert what_ran(world) == runs_on_resume


@pytest.mark.parametrize(("answer", "runs"), [(THIS_ONCE, [HOOK]), (FROM_NOW_ON, [HOOK, SERVER])])
async def test_trust_can_first_be_given_on_a_resume(world, answer, runs):
    assert world.plain("--allow-all", action="exit_only").returncode == 0
    async with world.screen("--allow-all", resume=world.session.name) as ui:
        await ui.see("Trust this folder?")
        await ui.press(answer, "enter")
        await ui.see("m type", "P plan")
        await ui.press("P")
        await ui.approve()
        await ui.see("Complete")
    assert what_ran(world) == runs
