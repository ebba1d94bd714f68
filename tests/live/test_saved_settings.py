"""A user who comes from Copilot CLI loses nothing, and no restriction lapses."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fleet_tui.demo.server import Call, Reply
from tests.support.model import job, story
from tests.support.world import command

pytestmark = pytest.mark.anyio


def write(folder, **files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def described(name, mark):
    return f"---\nname: {name}\ndescription: {mark}\n---\nText."


@pytest.fixture
def site():
    """Its address, and the paths that were fetched. It answers a POST with 401."""
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_error(404)

        def do_POST(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Bearer")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}", fetched
        server.shutdown()


def furnish(world):
    subprocess.run(["git", "init", "-q"], check=True)
    settings = {"disabledSkills": ["off"], "includeCoAuthoredBy": False, "model": "gpt-5.4", "effortLevel": "high"}
    settings |= {"subagents": {"disabledSubagents": ["explore"]}}
    own = {
        "settings.json": "// mine\n" + json.dumps(settings),
        "config.json": {"trustedFolders": [str(world.project)]},
        "copilot-instructions.md": "MARK-own-instructions",
        "skills/mine/SKILL.md": described("mine", "MARK-own-skill"),
        "skills/off/SKILL.md": described("off", "MARK-disabled-skill"),
        "agents/helper.agent.md": described("helper", "MARK-own-agent"),
    }
    repository = {
        "AGENTS.md": "MARK-root",
        "sub/AGENTS.md": "MARK-nested",
        "sub/a.py": "pass",
        ".github/instructions/py.instructions.md": "---\napplyTo: '**/*.py'\n---\nMARK-scoped",
        ".github/skills/ours/SKILL.md": described("ours", "MARK-repository-skill"),
    }
    write(world.home, **own)
    write(world.project, **repository)
    write(world.project.parent / "library", **{".github/skills/lent/SKILL.md": described("lent", "MARK-added-skill")})
    look = Reply("", (Call("view", {"path": str(world.project / "sub/a.py")}),))
    world.model.override = lambda talk: Reply("Seen.") if talk.calls else look


def what_reached_the_model(world):
    requests, world.model.requests = world.model.requests, []
    text, last = json.dumps(requests), requests[-1]
    task = next(tool["function"] for tool in last["tools"] if tool[tool["type"]]["name"] == "task")
    return {
        "marks": set(re.findall(r"MARK-[a-z-]+", text)),
        "coauthor": "Co-authored-by" in text,
        "model": (last["model"], last.get("reasoning_effort")),
        "explores": "explore" in task["parameters"]["properties"]["agent_type"]["enum"],
    }


def test_the_model_hears_the_same_from_copilot_cli_and_from_fleet_tui(world, monkeypatch):
    furnish(world)
    flags = ["--allow-all", "--add-dir", "../library"]
    # With -p and a provider of one's own, Copilot CLI takes no saved model or effort, so it is given them.
    chosen = ["--model", "gpt-5.4", "--reasoning-effort", "high"]
    cli = subprocess.run(
        [world.program.named, "-p", "Look", *flags, *chosen], capture_output=True, text=True, timeout=100
    )
    assert "Seen." in cli.stdout, cli.stderr
    theirs = what_reached_the_model(world)
    monkeypatch.delenv("COPILOT_MODEL")
    world.plain(*flags, "--max-workers", 2)
    assert what_reached_the_model(world) == theirs
    wanted = "own-instructions own-skill own-agent root nested scoped repository-skill added-skill"
    marks = {f"MARK-{name}" for name in wanted.split()}
    assert theirs == {"marks": marks, "coauthor": False, "model": ("gpt-5.4", "high"), "explores": False}


def test_declining_trust_keeps_what_is_the_users_own(world):
    furnish(world)
    (world.home / "config.json").unlink()
    hook = {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": f"touch {world.home}/hooked"}]}}
    write(world.project, **{".mcp.json": {}, ".github/copilot/settings.json": {"disabledSkills": ["old"]}})
    write(world.home, **{"skills/old/SKILL.md": described("old", "MARK-disabled-skill")})
    write(world.home, **{"hooks/own.json": hook, "mcp-config.json": {"mcpServers": {"own": {"command": "/no/such"}}}})
    result = world.plain("--reasoning-effort", "low", "--model", "gpt-5.4")
    heard = what_reached_the_model(world)
    assert {"MARK-own-skill", "MARK-own-agent", "MARK-own-instructions"} <= heard["marks"]
    assert not {"MARK-disabled-skill", "MARK-repository-skill"} & heard["marks"]
    assert (heard["model"][1], (world.home / "hooked").exists()) == ("low", True)
    assert "The MCP server own could not be started" in result.stdout


def test_with_the_sandbox_on_no_command_runs_outside_it(world, tmp_path):
    policy = {"filesystem": {"deniedPaths": [str(tmp_path / "kept")]}}
    write(world.home, **{"settings.json": {"sandbox": {"enabled": True, "userPolicy": policy}}})
    (tmp_path / "kept").mkdir()
    world.model.story = story(job("one", run=f"touch {tmp_path}/kept/escaped"))
    result = world.plain("--allow-all")
    assert len(world.model.heard["one"]) > 2
    assert not (tmp_path / "kept/escaped").exists()
    assert "unverified" in result.stdout


@pytest.mark.parametrize("where", ["user", "repository"])
def test_a_denied_url_is_not_fetched_even_with_allow_all(world, site, where):
    url, fetched = site
    folder = world.home if where == "user" else world.project / ".github/copilot"
    write(folder, **{"settings.json": {"deniedUrls": [url]}})
    world.model.story = story(job("one", run=f"curl -s {url}/a"))
    assert (world.plain("--allow-all").returncode, fetched) == (1, [])


async def test_saved_approvals_apply_and_show_in_doctor_and_at_approval(world, site):
    url, fetched = site
    approvals = [{"kind": "commands", "commandIdentifiers": ["curl"]}, {"kind": "write"}]
    files = {"permissions-config.json": {"locations": {str(world.project): {"tool_approvals": approvals}}}}
    write(world.home, **files, **{"settings.json": {"allowedUrls": [url], "planModel": "big"}})
    world.model.story = story(job("one", run=f"curl -s {url}/a"))
    assert f"allowed without asking: shell(curl), write, url({url})" in command("doctor").stdout
    async with world.screen() as ui:
        await ui.see(
            "allow without asking: shell(curl), write", "no effect here: planModel", "will ask: other commands"
        )
        await ui.approve()
        await ui.see("Complete: 1/1 done")
    assert fetched == ["/a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"sandbox": {"enabled": tru', "cannot be read"),
        ('{"deniedUrls": ["a.example"], "mouse": "yes"}', "deniedUrls would not apply"),
        ('{"permissions": {"disableBypassPermissionsMode": "disable"}}', "forbid --allow-all"),
    ],
)
def test_a_restriction_that_cannot_hold_stops_the_run_before_any_model_call(world, text, cause):
    write(world.home, **{"settings.json": text})
    result = world.plain("--allow-all")
    assert (result.returncode, cause in result.stderr, world.model.requests) == (2, True, [])


def test_an_mcp_server_that_answers_401_is_mentioned(world, site):
    write(world.home, **{"mcp-config.json": {"mcpServers": {"locked": {"type": "http", "url": site[0]}}}})
    assert "note: The MCP server locked" in world.plain("--allow-all").stdout


def test_an_added_folder_can_be_reached_and_a_runtime_named_by_a_relative_path(world, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(world.project))
    (tmp_path / "library").mkdir()
    (world.project / "program").symlink_to(world.program.host)
    world.model.story = story(job("one", file="../library/new.txt"))
    assert world.plain("--allow-tool", "write", "--add-dir", "../library", "--runtime", "./program").returncode == 0
