"""What follows the work: the wait for commands in the background, the whole run's diff, and the user's check."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any

import anyio
from copilot import CopilotSession, rpc

from fleet_tui.core import notes, tools, updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.fold.commands import exit_trailer
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.shell import purpose
from fleet_tui.core.state import Background, FileChange
from fleet_tui.core.text import diff_size, one_line
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.options import Options
from fleet_tui.session.source import Source

PATIENCE = 24 * 3600
TESTS_SECONDS, OTHER_SECONDS = 120, 20
KEPT_OUTPUT = 4000
CHECK_REQUEST = "fleet-tui-check"
READER = "read_powershell" if os.name == "nt" else "read_bash"
UNTRACKED = "The runtime tracked no changes for this session; the diff is git's, without new files."


async def record(session: CopilotSession, note: notes.Note) -> None:
    await session.rpc.log(rpc.LogRequest(note.message, type=note.TOPIC))


async def read_changes(source: Source, session: CopilotSession) -> None:
    found = await session.rpc.workspaces.diff(rpc.WorkspacesDiffRequest(rpc.WorkspaceDiffMode.SESSION))
    cwd = source.run.cwd
    changes = (FileChange(tools.relative(one.path, cwd), *diff_size(one.diff), one.diff) for one in found.changes)
    source.emit(updates.ChangesRead(tuple(change for change in changes if not tools.is_plan_file(change.path))))
    if found.is_fallback:
        source.emit(updates.Noted(UNTRACKED))


class Ending:
    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._stopped = False

    async def finish(self, session: CopilotSession) -> None:
        run, self._stopped = self._source.run, False
        conversing = run.stage == "interactive" and run.plan.done < len(run.plan.todos)
        if not (run.aborted or conversing):
            with self._noting("A command in the background could not be read"):
                await self._await_background(session)
            self._source.emit(updates.BackgroundAwaited(0))
        with self._noting("The run's diff could not be read"):
            await read_changes(self._source, session)
            if run.changes:
                lines = (f"{one_line(change.path)} +{change.added} -{change.removed}" for change in run.changes)
                await session.rpc.log(rpc.LogRequest("\n".join(lines), type=notes.CHANGES_TOPIC))
        if self._options.check and not (run.aborted or run.parent.error or conversing):
            await self._check(session, self._options.check)

    async def stop(self, session: CopilotSession) -> None:
        self._stopped = True
        await session.rpc.shell.cancel_user_requested(rpc.ShellCancelUserRequestedRequest(CHECK_REQUEST))

    @contextlib.contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            with failing_as(Failure, what):
                yield
        except Failure as failure:
            self._source.emit(updates.Noted(str(failure)))

    async def _await_background(self, session: CopilotSession) -> None:
        """The runtime tells nobody how a command ended whose worker had finished, so it is asked."""
        run, now = self._source.run, time.time()
        left = {name: now + _patience(one) for name, one in run.background.items()}
        outputs = dict.fromkeys(left, "")
        while left and run.settled:
            for name, deadline in list(left.items()):
                read: Any = await session.rpc.tools.execute(
                    rpc.ToolsExecuteRequest(name=READER, arguments={"shellId": name, "delay": 0})
                )
                output, code = exit_trailer(read.get("textResultForLlm", ""))
                outputs[name] = (outputs[name] + output.partition("<command with shellId")[0])[-KEPT_OUTPUT:]
                if code is not None or self._stopped or time.time() >= deadline or read.get("resultType") != "success":
                    del left[name]
                    await record(
                        session, notes.BackgroundEnded(name, code, Secrets(self._options.env).mask(outputs[name]))
                    )
            if left:
                self._source.emit(updates.BackgroundAwaited(max(left.values())))
                await anyio.sleep(0.5)

    async def _check(self, session: CopilotSession, command: str) -> None:
        try:
            with failing_as(Failure, "The check could not be run"):
                await session.rpc.log(rpc.LogRequest(command, type=notes.CHECK_TOPIC))
                request = rpc.ShellExecuteUserRequestedRequest(command, CHECK_REQUEST)
                await session.rpc.shell.execute_user_requested(request, timeout=PATIENCE)
        except Failure as failure:
            self._source.emit(updates.CheckNotRun(command, str(failure)))


def _patience(command: Background) -> float:
    return 0 if command.on_purpose else TESTS_SECONDS if purpose(command.command).verifications else OTHER_SECONDS
