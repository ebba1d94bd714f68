"""What follows the work: the wait for commands in the background, the checks, the diff and the branch."""

import contextlib
import time
from collections.abc import Iterator, Sequence

import anyio

from fleet_tui.core import notes, updates
from fleet_tui.core.agents import Background
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.shell import purpose
from fleet_tui.core.text import one_line
from fleet_tui.core.verification.inputs import WorkEnded
from fleet_tui.session.live import keeping
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime import lookups, shell
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.shell_step import ShellSteps
from fleet_tui.session.live.verification.supervisor import Supervisor

TESTS_SECONDS = 120
OTHER_SECONDS = 20
LOOK_SECONDS = 0.5
KEPT_OUTPUT = 4000


class Ending:
    def __init__(
        self,
        connection: Connection,
        recording: Recording,
        supervisor: Supervisor,
        steps: ShellSteps,
        policies: Sequence[Policy],
    ) -> None:
        self._connection = connection
        self._run = connection.run
        self._options = connection.options
        self._recording = recording
        self._supervisor = supervisor
        self._steps = steps
        self._policies = policies
        self._stopped = False

    def ask_for_another(self) -> None:
        """What was checked or committed at the end may no longer be what the files hold."""
        self._connection.emit(updates.EndDue(True))

    def take_up_a_resumed_run(self) -> None:
        """Have the run finished if an earlier process did not get that far, or the flags ask for more now."""
        run = self._run
        has_more_to_do = bool(self._options.check or self._options.commit) and facts(run).outcome == "complete"
        if has_more_to_do or any(check.state == "cut off" for check in run.checks.values()):
            self.ask_for_another()

    def stop(self) -> None:
        self._stopped = True
        self._connection.notify()

    async def watch(self) -> None:
        connection = self._connection
        while True:
            await connection.wait_until(self._is_due)
            connection.emit(updates.EndDue(False), updates.FinishingChanged(self._run.carrying_out))
            if self._run.carrying_out:
                self._stopped = False
                await self._finish()
                await connection.caught_up()
                connection.emit(updates.FinishingChanged(False))

    def _is_due(self) -> bool:
        has_a_message_to_hand_over = any(unread.receipt is None for unread in self._run.parent.unread.values())
        return facts(self._run).phase == "finishing" and not (self._connection.unfolded or has_a_message_to_hand_over)

    @property
    def _has_todos_left(self) -> bool:
        return self._run.plan.done < len(self._run.plan.todos)

    async def _finish(self) -> None:
        run = self._run
        is_conversing = run.stage == "interactive" and self._has_todos_left
        was_cut_short = run.aborted and not run.resumed
        if not (was_cut_short or is_conversing):
            with self._noting("A command in the background could not be read"):
                await self._await_background()
            self._connection.emit(updates.BackgroundAwaited(0))
            await self._settle_checks()
        is_unfinished = run.aborted or is_conversing or (run.resumed and self._has_todos_left)
        if self._options.check and not (is_unfinished or run.parent.error):
            await self._run_final_check()
        for policy in self._policies:
            await policy.at_the_end()
        with self._noting("The run's diff could not be read"):
            await self._read_diff()
        if self._options.commit and not is_unfinished:
            with self._noting("The branch could not be made"):
                await keeping.commit(self._connection, self._recording, self._options.commit)

    @contextlib.contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            with failing_as(Failure, what):
                yield
        except Failure as failure:
            self._connection.emit(updates.Noted(str(failure)))

    async def _settle_checks(self) -> None:
        if self._run.joined:
            return
        if facts(self._run).has_checks:
            await self._recording.begin()
        await self._recording.look_at_all()
        if not self._stopped:
            ticket = self._supervisor.new_ticket()
            await self._supervisor.hold(WorkEnded(ticket, self._run.resumed, self._steps.each_is_shared()))

    async def _run_final_check(self) -> None:
        files_before = self._run.files.version
        with self._noting("The check could not be run"):
            await self._steps.run_final_check(lambda: self._stopped)
        if self._run.files.version != files_before:
            await self._settle_checks()

    async def _read_diff(self) -> None:
        run = self._run
        await self._recording.look_at_all()
        if run.history.scope == "all":
            return
        await lookups.read_changes(self._connection)
        if run.changes:
            lines = [f"{one_line(change.path)} +{change.added} -{change.removed}" for change in run.changes]
            await self._connection.log(notes.CHANGES_TOPIC, "\n".join(lines))

    async def _await_background(self) -> None:
        """The runtime tells nobody how a command ended whose worker had finished, so it is asked."""
        now = time.time()
        deadlines = {name: now + _patience(command) for name, command in self._run.background.items()}
        outputs = dict.fromkeys(deadlines, "")
        while deadlines and self._run.settled:
            for name, deadline in list(deadlines.items()):
                reading = await shell.read(self._connection, name, seconds=0)
                outputs[name] = (outputs[name] + reading.output)[-KEPT_OUTPUT:]
                if not reading.is_running or self._stopped or time.time() >= deadline:
                    del deadlines[name]
                    output = Secrets(self._options.env).mask(outputs[name])
                    await self._connection.record(notes.BackgroundEnded(name, reading.exit_code, output))
            if deadlines:
                self._connection.emit(updates.BackgroundAwaited(max(deadlines.values())))
                await anyio.sleep(LOOK_SECONDS)


def _patience(command: Background) -> float:
    if command.on_purpose:
        return 0
    return TESTS_SECONDS if purpose(command.command).verifications else OTHER_SECONDS
