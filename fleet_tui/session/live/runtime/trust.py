"""Decides whether a repository's own hooks and MCP servers may run."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from copilot import CopilotClient, CopilotSession, rpc

from fleet_tui.core.commands import Trust
from fleet_tui.core.text import listing
from fleet_tui.core.updates import Noted
from fleet_tui.session.options import Options
from fleet_tui.session.paths import repository_root
from fleet_tui.session.source import Source

AskTrust = Callable[[list[str]], Awaitable[Trust]]

_ALWAYS_EXECUTABLE = (
    ".github/hooks/**/*.json",
    ".mcp.json",
    ".github/mcp.json",
    ".github/lsp.json",
    ".github/extensions/*",
)
_MAYBE_EXECUTABLE = (
    ".github/copilot/settings*.json",
    ".claude/settings*.json",
    ".github/agents/*.md",
    ".claude/agents/*.md",
)
_SIGNS_OF_A_PROGRAM = (b"hooks", b"mcp", b"enabledPlugins", b"\\u")
"""The last one begins an escape, which could spell any of the others."""


def executable_config(cwd: Path) -> list[str]:
    """Return the files, from here up to the repository's root, that would have the runtime start a program."""
    root = repository_root(cwd)
    folders = [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]
    found: list[Path] = []
    for folder in folders:
        for pattern in _ALWAYS_EXECUTABLE:
            found += folder.glob(pattern)
        for pattern in _MAYBE_EXECUTABLE:
            found += [path for path in folder.glob(pattern) if _may_start_a_program(path)]
    return sorted(path.relative_to(root).as_posix() for path in found)


def _may_start_a_program(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        content = path.read_bytes()
    except OSError:
        return True
    if path.suffix == ".md":  # An agent's settings are in its front matter.
        content = content.partition(b"\n---")[0]
    return any(sign in content for sign in _SIGNS_OF_A_PROGRAM)


async def settings(
    client: CopilotClient, options: Options, cwd: str, source: Source, ask: AskTrust, *, resuming: bool
) -> dict[str, Any]:
    """Return the session's arguments for this folder. The session does not keep them, so a resume needs them again."""
    files = [] if options.connect else executable_config(Path(cwd))
    if not files and not options.connect:
        return {"enable_file_hooks": False, "enable_config_discovery": True}
    worktree = source.run.worktree
    answer = await _decide(client, worktree.checkout_cwd if worktree else cwd, files, ask)
    if answer == "no":
        source.emit(Noted(_what_is_off(files)))
        return {"enable_file_hooks": False, "enable_config_discovery": False}
    arguments: dict[str, Any] = {"enable_file_hooks": True, "enable_config_discovery": True}
    if answer == "session" and resuming:
        source.emit(Noted("The folder's hooks run. In a resumed session, its MCP servers need it trusted from now on."))
    elif answer == "session":
        arguments["trust_working_directory"] = "session"
    return arguments


def _what_is_off(files: list[str]) -> str:
    if files:
        return f"This folder is not trusted, so its hooks and MCP servers are off: {listing(files)}."
    return "The runtime's machine does not trust this folder, so any hooks and MCP servers are off."


async def holds_without_asking(client: CopilotClient, cwd: str) -> bool:
    """Tell whether a run in this folder would take the repository's settings with no question."""
    return not executable_config(Path(cwd)) or await _is_stored(client, cwd)


async def _is_stored(client: CopilotClient, cwd: str) -> bool:
    async with bare_session(client) as probe:
        if not cwd:
            cwd = (await probe.rpc.metadata.snapshot()).working_directory
        stored = await probe.rpc.permissions.folder_trust.is_trusted(rpc.FolderTrustCheckParams(cwd))
    return stored.trusted


async def _decide(client: CopilotClient, cwd: str, files: list[str], ask: AskTrust) -> Trust:
    """Return the stored trust if there is any. Otherwise ask the user, and store an answer that is meant to last."""
    if await _is_stored(client, cwd):
        return "user"
    if not files:
        return "no"
    answer = await ask(files)
    if answer == "user":
        async with bare_session(client) as probe:
            await probe.rpc.permissions.folder_trust.add_trusted(rpc.FolderTrustAddParams(cwd))
    return answer


@asynccontextmanager
async def bare_session(client: CopilotClient) -> AsyncIterator[CopilotSession]:
    """Yield a session that can run nothing, and delete it afterwards.

    Stored trust and approvals can only be reached through a session.
    """
    probe = await client.create_session(enable_file_hooks=False, enable_config_discovery=False)
    try:
        yield probe
    finally:
        await probe.disconnect()
        await client.delete_session(probe.session_id)
