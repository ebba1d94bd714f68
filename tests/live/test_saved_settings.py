"""A user who comes from Copilot CLI loses nothing, and no restriction lapses."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from fleet_tui.demo.server import Call, Reply
from tests.support.model import job, story
from tests.support.world import command

pytestmark = pytest.mark.anyio


class Site(NamedTuple):
    url: str
    fetched: list[str]
    """The paths that were asked for with GET."""


class Heard(NamedTuple):
    """What the settings have made of the requests to the model."""

    marks: set[str]
    names_a_coauthor: bool
    model: str
    effort: str | None
    can_explore: bool


def write(folder, files):
    """Write each file under the folder. Content that is not text is written as JSON."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def skill_or_agent(name, mark):
    return f"---\nname: {name}\ndescription: {mark}\n---\nText."


@pytest.fixture
def site():
    """A web server on loopback that answers a GET with 404, and a POST with 401."""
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
        yield Site(f"http://127.0.0.1:{server.server_port}", fetched)
        server.shutdown()


def add_settings_of_every_kind(world):
    """Each instruction, skill and agent has a mark, by which it can be found in a request to the model."""
    subprocess.run(["git", "init", "-q"], check=True)
    settings = {
        "disabledSkills": ["off"],
        "includeCoAuthoredBy": False,
        "model": "gpt-5.4",
        "effortLevel": "high",
        "subagents": {"disabledSubagents": ["explore"]},
    }
    users_files = {
        "settings.json": "// mine\n" + json.dumps(settings),
        "config.json": {"trustedFolders": [str(world.project)]},
        "copilot-instructions.md": "MARK-own-instructions",
        "skills/mine/SKILL.md": skill_or_agent("mine", "MARK-own-skill"),
        "skills/off/SKILL.md": skill_or_agent("off", "MARK-disabled-skill"),
        "agents/helper.agent.md": skill_or_agent("helper", "MARK-own-agent"),
    }
    repositorys_files = {
        "AGENTS.md": "MARK-root",
        "sub/AGENTS.md": "MARK-nested",
        "sub/a.py": "pass",
        ".github/instructions/py.instructions.md": "---\napplyTo: '**/*.py'\n---\nMARK-scoped",
        ".github/skills/ours/SKILL.md": skill_or_agent("ours", "MARK-repository-skill"),
    }
    librarys_files = {".github/skills/lent/SKILL.md": skill_or_agent("lent", "MARK-added-skill")}
    write(world.home, users_files)
    write(world.project, repositorys_files)
    write(world.project.parent / "library", librarys_files)
    view_a_nested_file = Reply("", (Call("view", {"path": str(world.project / "sub/a.py")}),))
    world.model.override = lambda talk: Reply("Seen.") if talk.calls else view_a_nested_file


def what_the_model_heard(world):
    text = json.dumps(world.model.requests)
    last = world.model.requests[-1]
    tools = [tool[tool["type"]] for tool in last["tools"]]
    task = next(tool for tool in tools if tool["name"] == "task")
    worker_types = task["parameters"]["properties"]["agent_type"]["enum"]
    return Heard(
        marks=set(re.findall(r"MARK-[a-z-]+", text)),
        names_a_coauthor="Co-authored-by" in text,
        model=last["model"],
        effort=last.get("reasoning_effort"),
        can_explore="explore" in worker_types,
    )


def test_the_model_hears_the_same_from_copilot_cli_and_from_fleet_tui(world, monkeypatch):
    add_settings_of_every_kind(world)
    marks = {
        "MARK-own-instructions",
        "MARK-own-skill",
        "MARK-own-agent",
        "MARK-root",
        "MARK-nested",
        "MARK-scoped",
        "MARK-repository-skill",
        "MARK-added-skill",
    }
    expected = Heard(marks, names_a_coauthor=False, model="gpt-5.4", effort="high", can_explore=False)
    flags = ["--allow-all", "--add-dir", "../library"]

    # With -p and a provider of one's own, Copilot CLI takes no saved model or effort, so it is given them.
    copilot_cli = [world.program.named, "-p", "Look", *flags, "--model", "gpt-5.4", "--reasoning-effort", "high"]
    result = subprocess.run(copilot_cli, capture_output=True, text=True, timeout=100)
    assert "Seen." in result.stdout, result.stderr
    assert what_the_model_heard(world) == expected

    world.model.requests.clear()
    monkeypatch.delenv("COPILOT_MODEL")
    world.plain(*flags, "--max-workers", 2)
    assert what_the_model_heard(world) == expected


def test_declining_trust_keeps_what_is_the_users_own_and_their_failing_mcp_servers_are_mentioned(world, site):
    add_settings_of_every_kind(world)
    (world.home / "config.json").unlink()
    hook = {"type": "command", "bash": f"touch {world.home}/hooked"}
    users_files = {
        "skills/old/SKILL.md": skill_or_agent("old", "MARK-disabled-skill"),
        "hooks/own.json": {"version": 1, "hooks": {"sessionStart": [hook]}},
        "mcp-config.json": {
            "mcpServers": {"own": {"command": "/no/such"}, "locked": {"type": "http", "url": site.url}}
        },
    }
    write(world.home, users_files)
    write(world.project, {".mcp.json": {}, ".github/copilot/settings.json": {"disabledSkills": ["old"]}})
    result = world.plain("--reasoning-effort", "low", "--model", "gpt-5.4")
    heard = what_the_model_heard(world)
    assert {"MARK-own-skill", "MARK-own-agent", "MARK-own-instructions"} <= heard.marks
    assert "MARK-disabled-skill" not in heard.marks
    assert "MARK-repository-skill" not in heard.marks
    assert heard.effort == "low"
    assert (world.home / "hooked").exists()
    assert "The MCP server own could not be started" in result.stdout
    assert "note: The MCP server locked" in result.stdout


def test_with_the_sandbox_on_no_command_runs_outside_it(world, tmp_path):
    policy = {"filesystem": {"deniedPaths": [str(tmp_path / "kept")]}}
    write(world.home, {"settings.json": {"sandbox": {"enabled": True, "userPolicy": policy}}})
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/private").touch()
    # A sandbox that works shows an empty folder in its place, where the write succeeds. So it is the read that fails.
    world.model.story = story(job("one", run=f"touch {tmp_path}/kept/escaped; cat {tmp_path}/kept/private"))
    result = world.plain("--allow-all")
    assert len(world.model.heard["one"]) > 2
    assert not (tmp_path / "kept/escaped").exists()
    assert "unverified" in result.stdout


@pytest.mark.parametrize("denied_by", ["user", "repository"])
def test_a_denied_url_is_not_fetched_even_with_allow_all(world, site, denied_by):
    folder = world.home if denied_by == "user" else world.project / ".github/copilot"
    write(folder, {"settings.json": {"deniedUrls": [site.url]}})
    world.model.story = story(job("one", run=f"curl -s {site.url}/a"))
    assert world.plain("--allow-all").returncode == 1
    assert site.fetched == []


@pytest.mark.parametrize(("more", "model"), [({}, "ours"), ({".mcp.json": {}}, "mine")])
def test_doctor_names_the_repositorys_model_unless_the_folder_needs_trust(world, monkeypatch, more, model):
    monkeypatch.delenv("COPILOT_MODEL")
    write(world.home, {"settings.json": {"model": "mine"}})
    write(world.project, {".github/copilot/settings.json": {"model": "ours"}, **more})
    assert f"{model}, paid by" in command("doctor").stdout


async def test_saved_approvals_apply_and_show_in_doctor_and_at_approval(world, site):
    approvals = [{"kind": "commands", "commandIdentifiers": ["curl"]}, {"kind": "write"}]
    users_files = {
        "permissions-config.json": {"locations": {str(world.project): {"tool_approvals": approvals}}},
        "settings.json": {"allowedUrls": [site.url], "planModel": "big"},
    }
    write(world.home, users_files)
    world.model.story = story(job("one", run=f"curl -s {site.url}/a"))
    assert f"allowed without asking: shell(curl), write, url({site.url})" in command("doctor").stdout
    async with world.screen() as ui:
        await ui.see(
            "allow without asking: shell(curl), write", "no effect here: planModel", "will ask: other commands"
        )
        await ui.approve()
        await ui.see("Complete: 1/1 done")
    assert site.fetched == ["/a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"sandbox": {"enabled": tru', "cannot be read"),
        ('{"deniedUrls": ["a.example"], "mouse": "yes"}', "deniedUrls would not apply"),
        ('{"permissions": {"disableBypassPermissionsMode": "disable"}}', "forbid --allow-all"),
    ],
)
def test_a_restriction_that_cannot_hold_stops_the_run_before_any_model_call(world, text, cause):
    write(world.home, {"settings.json": text})
    result = world.plain("--allow-all")
    assert result.returncode == 2
    assert cause in result.stderr
    assert world.model.requests == []


def test_an_added_folder_can_be_reached_and_a_runtime_named_by_a_relative_path(world, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(world.project))
    (tmp_path / "library").mkdir()
    (world.project / "program").symlink_to(world.program.host)
    world.model.story = story(job("one", file="../library/new.txt"))
    assert world.plain("--allow-tool", "write", "--add-dir", "../library", "--runtime", "./program").returncode == 0
