"""The sessions in a Copilot home, for the picker."""

import contextlib
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path

import anyio

from fleet_tui.core.errors import Failure
from fleet_tui.core.plan import Plan
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.folder.files import Folder, all_folders
from fleet_tui.session.folder.record import read_whole
from fleet_tui.session.listing import Listing

WORTH_REPLAYING = 1 << 20
"""Where there is no database, progress is only worked out from logs up to this size."""


async def listings(home: Path) -> AsyncIterator[Listing]:
    """Newest first."""
    dated = [(max(f.stamp("events.jsonl"), f.stamp("workspace.yaml"))[0] / 1e9, f) for f in all_folders(home)]
    for changed, folder in sorted(dated, reverse=True):
        workspace, plan = folder.workspace(), await _plan(folder)
        progress = f"{plan.done}/{len(plan.todos)} done" if plan.todos else ""
        yield Listing(folder.path.name, workspace.title, workspace.cwd, changed, progress, folder.is_live())
        await anyio.sleep(0)


async def _plan(folder: Folder) -> Plan:
    plan = Plan()
    with contextlib.suppress(sqlite3.Error, OSError, Failure):
        plan, _ = await folder.plan()
        if not plan.todos and folder.stamp("events.jsonl")[1] <= WORTH_REPLAYING:
            plan = (await read_whole(folder, Secrets({}))).plan
    return plan
