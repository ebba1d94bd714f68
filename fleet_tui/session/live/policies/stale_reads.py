"""Shows a worker what others have changed in the files that it has read. Nobody waits for a lock."""

import contextlib
from collections import defaultdict
from typing import Any

from fleet_tui.core import stale_reads
from fleet_tui.core.agents import Agent
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.stale_reads import Seen, Unseen
from fleet_tui.session.changes import patches
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.threads import off_the_loop


class StaleReads(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._seen: dict[str, dict[str, Seen]] = defaultdict(dict)

    def has_read(self, agent: Agent) -> bool:
        return bool(self._seen.get(agent.id))

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        """A read is noted before it is made, so a change in between is rather told twice than never."""
        if agent is self.run.parent:
            return ""
        seen = self._seen[agent.id]
        reads_it_whole = tool == "view" and not arguments.get("view_range")
        for path in stale_reads.paths_read(tool, arguments, self.run.cwd):
            if reads_it_whole or path not in seen:
                seen[path] = stale_reads.as_it_is(self.run.history, path)
        return ""

    async def after_call(self, agent: Agent, tool: str, arguments: dict[str, Any], *, has_failed: bool) -> None:
        if self.has_read(agent) and not facts(self.run).is_reporting(agent) and (news := await self.news(agent)):
            self.mail.post(agent.id, news)

    async def catch_up(self, agent: Agent) -> None:
        """Record the changes that no look has found yet in the files that the agent has read."""
        if self.has_read(agent):
            await self.recording.catch_up_on(list(self._seen[agent.id]))

    async def news(self, agent: Agent) -> str:
        """Return the recorded changes that the agent has not been told of."""
        seen = self._seen[agent.id]
        changes = {}
        for path in sorted(seen.keys() & self.run.history.by_path.keys()):
            if unseen := stale_reads.unseen(self.run, agent.id, path, seen[path]):
                changes[path] = unseen
            seen[path] = stale_reads.as_it_is(self.run.history, path)
        if not changes:
            return ""
        diffs = await off_the_loop(lambda: self._diffs(changes))
        return Secrets(self.options.env).mask_known(stale_reads.news(changes, diffs))

    def _diffs(self, changes: dict[str, list[Unseen]]) -> dict[str, str]:
        diffs = {}
        for path in list(changes)[: stale_reads.MOST_DIFFS]:
            with contextlib.suppress(Failure):  # The worker is then told to read the file again.
                steps = [(change.before, change.after) for change in changes[path]]
                diffs[path] = patches.hunks(self.recording.store, path, steps)
        return diffs
