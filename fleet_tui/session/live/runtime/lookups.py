"""Asks the runtime what it offers, and what it has seen change."""

from typing import NamedTuple

import anyio
from copilot import rpc

from fleet_tui.core import tools, updates
from fleet_tui.core.account import ModelOffer, usable_model
from fleet_tui.core.commands import WorkerType
from fleet_tui.core.errors import Failure
from fleet_tui.core.records import FileChange
from fleet_tui.core.text import diff_size
from fleet_tui.session.live.runtime import sign_in
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.options import provider

BUILT_IN = {
    "general-purpose": "Does any work, with all tools",
    "explore": "Reads the code and answers questions",
    "task": "Runs builds and tests, and reports briefly",
}
"""The runtime lists only the types of worker that were added to it."""
SLASH_COMMANDS = {
    "compact",
    "context",
    "env",
    "init",
    "list-dirs",
    "rename",
    "research",
    "review",
    "security-review",
    "usage",
}
"""The others grant rights, change the mode or the folder unseen, or need Copilot CLI's own screens."""
ANY_BYTES = "assistant.streaming_delta"
UNTRACKED = "The runtime tracked no changes for this session; the diff is git's, without new files."


class Expansion(NamedTuple):
    """A `/` command either prints something, or stands for a prompt."""

    printed: str = ""
    prompt: str = ""
    shown: str | None = None


async def worker_types(connection: Connection) -> list[WorkerType]:
    session = await connection.session()
    types = []
    for agent in (await session.rpc.agent.list()).agents:
        origin = agent.source.value if agent.source else ""
        types.append(WorkerType(agent.name, origin, agent.description))
    return types + [WorkerType(name, "built in", description) for name, description in BUILT_IN.items()]


async def slash_commands(connection: Connection) -> dict[str, str]:
    """Return the description of each skill, and then of each command that is offered."""
    session = await connection.session()
    listed = (await session.rpc.commands.list()).commands
    skills = [command for command in listed if command.kind.value == "skill"]
    offered = [command for command in listed if command.name in SLASH_COMMANDS]
    return {command.name: command.description for command in skills + offered}


async def run_slash_command(connection: Connection, name: str, argument: str) -> Expansion:
    session = await connection.session()
    result = await session.rpc.commands.invoke(rpc.CommandsInvokeRequest(name, input=argument or None))
    if isinstance(result, rpc.SlashCommandAgentPromptResult):
        return Expansion(prompt=result.prompt, shown=result.display_prompt)
    return Expansion(printed=getattr(result, "text", "") or getattr(result, "message", "") or "Done.")


async def read_changes(connection: Connection) -> None:
    """Bring `run.changes` up to date with the runtime's own diff."""
    session = await connection.session()
    found = await session.rpc.workspaces.diff(rpc.WorkspacesDiffRequest(rpc.WorkspaceDiffMode.SESSION))
    changes = []
    for change in found.changes:
        path = tools.relative(change.path, connection.run.cwd)
        if not tools.is_plan_file(path):
            changes.append(FileChange(path, *diff_size(change.diff), change.diff))
    connection.emit(updates.ChangesRead(tuple(changes)))
    if found.is_fallback:
        connection.emit(updates.Noted(UNTRACKED))


async def models(connection: Connection) -> list[ModelOffer]:
    if provider(connection.options.env):
        raise Failure("A provider of your own offers no list of models. Name one with --model.")
    return await sign_in.list_models(connection.client, connection.options)


async def who_streams(connection: Connection, seconds: float) -> set[str]:
    """Wait so long, and return the runtime's ids of the agents whose model calls sent anything meanwhile."""
    session = await connection.session()
    cursor = (await session.rpc.event_log.tail()).cursor
    await anyio.sleep(seconds)
    session = await connection.session()
    request = rpc.EventLogReadRequest(cursor=cursor, include_ephemeral=True, types=[ANY_BYTES], max=1000, wait_ms=0)
    streaming = set()
    while True:
        page = await session.rpc.event_log.read(request)
        streaming |= {event.agent_id or "" for event in page.events}
        request.cursor = page.cursor
        if not page.has_more:
            return streaming


async def require_usable(connection: Connection, model: str) -> None:
    if not provider(connection.options.env):
        usable_model(model, await models(connection))


async def use_model(connection: Connection, model: str) -> None:
    await require_usable(connection, model)
    session = await connection.session()
    await session.set_model(model)
    connection.emit(updates.ModelChosen(model))
