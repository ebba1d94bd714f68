"""Allows the edits and checks that the user has allowed ahead. The runtime's own rule would cover `.git` too."""

from fleet_tui.core import updates
from fleet_tui.core.agents import Request
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.tools import is_own_file
from fleet_tui.session.live import files
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.runtime import answers
from fleet_tui.session.live.runtime.client import failing_as


class Granting(Policy):
    async def watch(self) -> None:
        while True:
            await self.connection.wait_until(lambda: self.run.granted)
            for request in list(self.run.granted.values()):
                await self._grant(request)

    async def _grant(self, request: Request) -> None:
        if not self._stays_in_the_folder(request):
            self.connection.emit(updates.GrantWithheld(request.id))
            return
        with failing_as(RuntimeFault, "A request could not be allowed"):
            await self.recording.before_allowing(request)
            await answers.allow(self.connection, request)

    def _stays_in_the_folder(self, request: Request) -> bool:
        """The fold has judged by the files' names alone, and a link can lead elsewhere."""
        if self.options.connect:
            return True
        cwd, paths = files.real_paths(self.run.cwd, request.writes)
        return all(is_own_file(path, cwd) for path in paths)
