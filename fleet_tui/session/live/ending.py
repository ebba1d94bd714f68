"""What is taken when the work ends: the whole run's diff, and the user's check. Both run on the runtime's machine."""

import uuid

from copilot import CopilotSession, rpc

from fleet_tui.core import tools, updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.fold.session import CHANGES_TOPIC, CHECK_TOPIC
from fleet_tui.core.state import FileChange
from fleet_tui.core.text import diff_size, one_line
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.source import Source

PATIENCE = 24 * 3600
UNTRACKED = "The runtime tracked no changes for this session; the diff is git's, without new files."


async def read_changes(source: Source, session: CopilotSession) -> None:
    found = await session.rpc.workspaces.diff(rpc.WorkspacesDiffRequest(rpc.WorkspaceDiffMode.SESSION))
    cwd = source.run.cwd
    changes = (FileChange(tools.relative(one.path, cwd), *diff_size(one.diff), one.diff) for one in found.changes)
    source.emit(updates.ChangesRead(tuple(change for change in changes if not tools.is_plan_file(change.path))))
    if found.is_fallback:
        source.emit(updates.Noted(UNTRACKED))


async def finish(source: Source, session: CopilotSession, check: str) -> None:
    run = source.run
    try:
        with failing_as(Failure, "The run's diff could not be read"):
            await read_changes(source, session)
            if run.changes:
                lines = (f"{one_line(change.path)} +{change.added} -{change.removed}" for change in run.changes)
                await session.rpc.log(rpc.LogRequest("\n".join(lines), type=CHANGES_TOPIC))
    except Failure as failure:
        source.emit(updates.Noted(str(failure)))
    conversing = run.stage == "interactive" and run.plan.done < len(run.plan.todos)
    if check and not (run.aborted or run.parent.error or conversing):
        await _check(source, session, check)
    source.emit(updates.FinishingChanged(False))


async def _check(source: Source, session: CopilotSession, command: str) -> None:
    try:
        with failing_as(Failure, "The check could not be run"):
            await session.rpc.log(rpc.LogRequest(command, type=CHECK_TOPIC))
            request = rpc.ShellExecuteUserRequestedRequest(command, uuid.uuid4().hex)
            await session.rpc.shell.execute_user_requested(request, timeout=PATIENCE)
    except Failure as failure:
        source.emit(updates.CheckNotRun(command, str(failure)))
