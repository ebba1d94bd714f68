"""The commands that list what can be chosen."""

from fleet_tui.core import commands
from fleet_tui.core.account import ModelOffer
from fleet_tui.core.commands import WorkerType
from fleet_tui.session.live import files
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import lookups


@handle.register
async def _list_worker_types(command: commands.ListWorkerTypes, parts: Parts) -> list[WorkerType]:
    return await lookups.worker_types(parts.connection)


@handle.register
async def _list_files(command: commands.ListFiles, parts: Parts) -> list[str]:
    if parts.options.connect:
        return []
    return await files.list_files(parts.run.cwd)


@handle.register
async def _list_slash_commands(command: commands.ListSlashCommands, parts: Parts) -> dict[str, str]:
    return await lookups.slash_commands(parts.connection)


@handle.register
async def _list_models(command: commands.ListModels, parts: Parts) -> list[ModelOffer]:
    return await lookups.models(parts.connection)
