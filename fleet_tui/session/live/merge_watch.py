"""Keeps up to date whether a worktree's branch would merge into the user's, who may go on committing."""

import anyio

from fleet_tui.core import notes
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.threads import off_the_loop
from fleet_tui.session.worktrees import merging

LOOK_SECONDS = 2


class MergeWatch:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run

    async def watch(self) -> None:
        run = self._run
        while True:
            await self._connection.wait_until(lambda: run.worktree and run.branch and not facts(run).running)
            await self.look()
            await anyio.sleep(LOOK_SECONDS)

    async def look(self) -> None:
        run = self._run
        worktree = run.worktree
        branch = run.branch
        if worktree is None or branch is None:
            return
        try:
            commit, tip = await off_the_loop(lambda: merging.where_both_stand(worktree, branch.name))
            is_known = run.outlook is not None and (run.outlook.commit, run.outlook.tip) == (commit, tip)
            if is_known or not (commit and tip):
                return
            outlook = await off_the_loop(lambda: merging.outlook(worktree, commit, tip, run.history.trusted))
        except Failure:
            return  # The checkout may have been moved. The summary then says nothing new of it.
        await self._connection.record(notes.MergeJudged(outlook))
