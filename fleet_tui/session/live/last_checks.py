"""Brings the working folder's verdicts up to date: those of the todos, and that of `--check`."""

from fleet_tui.core.facts import facts
from fleet_tui.core.verification.inputs import WorkEnded
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.shell_step import ShellSteps
from fleet_tui.session.live.verification.supervisor import Supervisor


class LastChecks:
    def __init__(self, connection: Connection, recording: Recording, supervisor: Supervisor, steps: ShellSteps) -> None:
        self._connection = connection
        self._run = connection.run
        self._recording = recording
        self._supervisor = supervisor
        self._steps = steps
        self.stopped = False
        """The user has stopped them. Whoever starts them anew clears this."""

    def stop(self) -> None:
        self.stopped = True
        self._connection.notify()

    async def of_todos(self) -> None:
        """Run each done todo's check again, if files have changed since it ran."""
        if self._run.joined:
            return
        if facts(self._run).has_checks:
            await self._recording.begin()
        await self._recording.look_at_all()
        if not self.stopped:
            ticket = self._supervisor.new_ticket()
            await self._supervisor.hold(WorkEnded(ticket, self._run.resumed, self._steps.each_is_shared()))

    async def of_the_run(self) -> None:
        files_before = self._run.files.version
        await self._steps.run_final_check(lambda: self.stopped)
        if self._run.files.version != files_before:
            await self.of_todos()

    async def skip_that_of_the_run(self) -> None:
        await self._steps.skip_final_check()
