"""Whether a repository's own hooks and MCP servers may run."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from copilot import CopilotClient, rpc

from fleet_tui.core import fold
from fleet_tui.core.source import Trust
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.sources.options import Options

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


async def settings(client: CopilotClient, options: Options, cwd: str, run: Run, ask: AskTrust) -> dict[str, Any]:
    """The session's settings for this folder. They are not kept with the session, so a resume needs them again."""
    local = not options.connect
    files = executable_config(Path(cwd)) if local else []
    trusted = bool(files or not local) and await _is_trusted(client, cwd)
    answer = await ask(files) if files and not trusted else "no"
    if not trusted and answer == "no":
        if files:
            fold.tell(run, f"This folder is not trusted, so its hooks and MCP servers are off: {listing(files)}.")
        elif not local:
            fold.tell(run, "The runtime's machine does not trust this folder, so any hooks and MCP servers are off.")
        return {"enable_file_hooks": False, "enable_config_discovery": local and not files}
    granted = {} if trusted else {"trust_working_directory": answer}
    return {"enable_file_hooks": True, "enable_config_discovery": True, **granted}


async def _is_trusted(client: CopilotClient, cwd: str) -> bool:
    """Trust can only be asked of a session, so this opens one that can run nothing, and removes it again."""
    probe = await client.create_session(enable_file_hooks=False, enable_config_discovery=False)
    try:
        cwd = cwd or (await probe.rpc.metadata.snapshot()).working_directory
        return (await probe.rpc.permissions.folder_trust.is_trusted(rpc.FolderTrustCheckParams(cwd))).trusted
    finally:
        await probe.disconnect()
        await client.delete_session(probe.session_id)
