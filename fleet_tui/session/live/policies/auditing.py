"""Points out, when the work ends, the skips that agents have added and the tests that they have deleted."""

import contextlib

from fleet_tui.core import notes
from fleet_tui.core.edits import SWITCH, YOU
from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.changes import judges
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.threads import off_the_loop

MOST_REMARKS = 30


class Auditing(Policy):
    async def at_the_end(self) -> None:
        if self.connection.closing or self.run.joined:
            return
        edits = [edit for edit in self.run.history.standing if set(edit.agents) - {YOU, SWITCH}]
        with contextlib.suppress(Failure):  # A record that cannot be read is reported where it is made.
            found = await off_the_loop(lambda: judges.remarks_on_tests(self.recording.store, edits))
            remarks = [Secrets(self.options.env).mask(remark) for remark in found[:MOST_REMARKS]]
            if remarks != self.run.remarks_on_tests:
                await self.connection.record(notes.TestsChanged(remarks))
