"""What follows the work: the wait for commands in the background, the whole run's diff, and the user's check."""

import contextlib
import time
from collections.abc import Iterator

import anyio
from copilot import rpc

from fleet_tui.core import notes, tools, updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.fold.commands import exit_trailer
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.shell import purpose
from fleet_tui.core.state import Background, FileChange
from fleet_tui.core.text import diff_size, one_line
from fleet_tui.session.live.checker import SHELL
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.live.held import Held
from fleet_tui.session.live.hooks import Hooks

PATIENCE = 24 * 3600
TESTS_SECONDS, OTHER_SECONDS = 120, 20
KEPT_OUTPUT = 4000
CHECK_REQUEST = "fleet-tui-check"
UNTRACKED = "The runtime tracked no changes for this session; the diff is git's, without new files."


async def read_changes(held: Held) -> None:
    found = await held.rpc.workspaces.diff(rpc.WorkspacesDiffRequest(rpc.WorkspaceDiffMode.SESSION))
    cwd = held.run.cwd
    changes = (FileChange(tools.relative(one.path, cwd), *diff_size(one.diff), one.diff) for one in found.changes)
    held.emit(updates.ChangesRead(tuple(change for change in changes if not tools.is_plan_file(change.path))))
    if found.is_fallback:
        held.emit(updates.Noted(UNTRACKED))


class Ending:
    def __init__(self, held: Held, hooks: Hooks) -> None:
        self._held, self._options, self._hooks = held, held.options, hooks
        self._stopped = False

    async def finish(self) -> None:
        run, self._stopped = self._held.run, False
        conversing = run.stage == "interactive" and run.plan.done < len(run.plan.todos)
        if not ((run.aborted and not run.resumed) or conversing):
            with self._noting("A command in the background could not be read"):
                await self._await_background()
            self._held.emit(updates.BackgroundAwaited(0))
            await self._hooks.recording.look_at_all()
            with self._noting("A check could not be run"):
                await self._settle_checks()
        await self._hooks.ticker.tick()
        with self._noting("The run's diff could not be read"):
            await self._hooks.recording.look_at_all()
            if run.history.scope != "all":
                await read_changes(self._held)
            if run.changes and run.history.scope != "all":
                lines = (f"{one_line(change.path)} +{change.added} -{change.removed}" for change in run.changes)
                await self._held.rpc.log(rpc.LogRequest("\n".join(lines), type=notes.CHANGES_TOPIC))
        unfinished = conversing or (run.resumed and run.plan.done < len(run.plan.todos))
        if self._options.check and not (run.aborted or run.parent.error or unfinished):
            await self._check(self._options.check)
        if self._options.commit and not (run.aborted or unfinished):
            with self._noting("The branch could not be made"):
                await self._hooks.recording.commit(self._options.commit)

    async def _settle_checks(self) -> None:
        run, gate = self._held.run, self._hooks.gate
        await gate.adopt()
        cut_off = [todo for todo, check in run.checks.items() if check.state == "cut off" and run.resumed]
        for todo in dict.fromkeys([*cut_off, *gate.unguarded()]):
            if not (self._stopped or run.joined) and facts(run).commands_of(todo):
                await gate.check_now(todo)
        if not (self._stopped or run.joined):
            await self._hooks.checker.check_again()

    async def stop(self) -> None:
        self._stopped = True
        self._hooks.checker.stop()
        await self._held.rpc.shell.cancel_user_requested(rpc.ShellCancelUserRequestedRequest(CHECK_REQUEST))

    @contextlib.contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            with failing_as(Failure, what):
                yield
        except Failure as failure:
            self._held.emit(updates.Noted(str(failure)))

    async def _await_background(self) -> None:
        """The runtime tells nobody how a command ended whose worker had finished, so it is asked."""
        run, now = self._held.run, time.time()
        left = {name: now + _patience(one) for name, one in run.background.items()}
        outputs = dict.fromkeys(left, "")
        while left and run.settled:
            for name, deadline in list(left.items()):
                read = await self._held.execute(f"read_{SHELL}", {"shellId": name, "delay": 0})
                output, code = exit_trailer(read.get("textResultForLlm", ""))
                outputs[name] = (outputs[name] + output.partition("<command with shellId")[0])[-KEPT_OUTPUT:]
                if code is not None or self._stopped or time.time() >= deadline or read.get("resultType") != "success":
                    del left[name]
                    await self._held.record(
                        notes.BackgroundEnded(name, code, Secrets(self._options.env).mask(outputs[name]))
                    )
            if left:
                self._held.emit(updates.BackgroundAwaited(max(left.values())))
                await anyio.sleep(0.5)

    async def _check(self, command: str) -> None:
        try:
            with failing_as(Failure, "The check could not be run"):
                await self._held.rpc.log(rpc.LogRequest(command, type=notes.CHECK_TOPIC))
                request = rpc.ShellExecuteUserRequestedRequest(command, CHECK_REQUEST)
                await self._held.rpc.shell.execute_user_requested(request, timeout=PATIENCE)
        except Failure as failure:
            self._held.emit(updates.CheckNotRun(command, str(failure)))


def _patience(command: Background) -> float:
    return 0 if command.on_purpose else TESTS_SECONDS if purpose(command.command).verifications else OTHER_SECONDS
