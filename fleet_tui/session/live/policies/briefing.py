"""Tells each worker, as it starts, what fleet-tui knows that it needs."""

import contextlib

from fleet_tui.core.agents import Agent
from fleet_tui.core.briefs import brief_for, todos_of
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.changes.git import git
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.threads import off_the_loop

SUBJECTS = 4


class Briefing(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._subjects: list[str] | None = None

    async def worker_starts(self, worker: Agent) -> str:
        if self._subjects is None:
            self._subjects = await off_the_loop(self._last_subjects)
        await self.connection.wait_until(lambda: worker.state != "running" or not self._awaits_a_report(worker))
        await self.recording.close_windows()
        return Secrets(self.options.env).mask_known(brief_for(self.run, worker, self._subjects))

    def _awaits_a_report(self, worker: Agent) -> bool:
        """A worker marks its todo done before it reports. One that started this worker may be waiting for it."""
        known = facts(self.run)
        needed = {one for todo in todos_of(self.run, worker) for one in self.run.plan.graph.needs[todo]}
        others = [other for other in known.active if other is not worker and other.id != worker.started_by]
        return any(needed.intersection(other.link.todos) and known.is_reporting(other) for other in others)

    def _last_subjects(self) -> list[str]:
        if not self.options.connect:
            with contextlib.suppress(Failure):  # There may be no repository, or no commit.
                words = ("log", "--no-merges", "--no-show-signature", f"-{SUBJECTS}", "--format=%s")
                return git(self.run.cwd, *words).stdout.decode(errors="replace").splitlines()
        return []
