"""Whether a repository's own hooks and MCP servers may run."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from copilot import CopilotClient, CopilotSession, rpc

from fleet_tui.core.commands import Trust
from fleet_tui.core.text import listing
from fleet_tui.core.updates import Noted
from fleet_tui.session.options import Options
from fleet_tui.session.source import Source

AskTrust = Callable[[list[str]], Awaitable[Trust]]

_ALWAYS = (".github/hooks/**/*.json", ".mcp.json", ".github/mcp.json", ".github/lsp.json", ".github/extensions/*")
_SOMETIMES = (".github/copilot/settings*.json", ".claude/settings*.json", ".github/agents/*.md", ".claude/agents/*.md")
_RUNS_SOMETHING = (b"hooks", b"mcp", b"enabledPlugins", b"\\u")


def executable_config(cwd: Path) -> list[str]:
    """The files, from here up to the repository's root, that would have the runtime start a program."""
    line = [cwd, *cwd.parents]
    top = next((number for number, folder in enumerate(line) if (folder / ".git").exists()), 0)
    found = []
    for folder in line[: top + 1]:
        found += [path for pattern in _ALWAYS for path in folder.glob(pattern)]
        found += [path for pattern in _SOMETIMES for path in folder.glob(pattern) if _runs_something(path)]
    return sorted(path.relative_to(line[top]).as_posix() for path in found)


def _runs_something(path: Path) -> bool:
    try:
        content = path.read_bytes() if path.is_file() else b""
    except OSError:
        return True
    settings = content.partition(b"\n---")[0] if path.suffix == ".md" else content
    return any(word in settings for word in _RUNS_SOMETHING)


async def settings(
    client: CopilotClient, options: Options, cwd: str, source: Source, ask: AskTrust, *, resuming: bool
) -> dict[str, Any]:
    """The session's settings for this folder. They are not kept with the session, so a resume needs them again."""
    files = [] if options.connect else executable_config(Path(cwd))
    if not (files or options.connect):
        return {"enable_file_hooks": False, "enable_config_discovery": True}
    answer = await _decide(client, cwd, files, ask)
    allowed = dict.fromkeys(("enable_file_hooks", "enable_config_discovery"), answer != "no")
    if answer == "no" and files:
        source.emit(Noted(f"This folder is not trusted, so its hooks and MCP servers are off: {listing(files)}."))
    elif answer == "no":
        source.emit(Noted("The runtime's machine does not trust this folder, so any hooks and MCP servers are off."))
    elif answer == "session" and resuming:
        source.emit(Noted("The folder's hooks run. In a resumed session, its MCP servers need it trusted from now on."))
    elif answer == "session":
        return {**allowed, "trust_working_directory": answer}
    return allowed


async def _decide(client: CopilotClient, cwd: str, files: list[str], ask: AskTrust) -> Trust:
    async with bare_session(client) as probe:
        cwd = cwd or (await probe.rpc.metadata.snapshot()).working_directory
        if (await probe.rpc.permissions.folder_trust.is_trusted(rpc.FolderTrustCheckParams(cwd))).trusted:
            return "user"
    answer = await ask(files) if files else "no"
    if answer == "user":
        async with bare_session(client) as probe:
            await probe.rpc.permissions.folder_trust.add_trusted(rpc.FolderTrustAddParams(cwd))
    return answer


@asynccontextmanager
async def bare_session(client: CopilotClient) -> AsyncIterator[CopilotSession]:
    """Stored trust and approvals can only be reached through a session. This one can run nothing, and is removed."""
    probe = await client.create_session(enable_file_hooks=False, enable_config_discovery=False)
    try:
        yield probe
    finally:
        await probe.disconnect()
        await client.delete_session(probe.session_id)
