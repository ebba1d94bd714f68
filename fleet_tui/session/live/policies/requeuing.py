"""Hands a todo back to the parent if the account's cap on workers kept it from starting, once there is room.

The runtime refuses a worker beyond the cap and queues nothing. Unlike `--max-workers`, this cap is unknown until then.
"""

import re

from fleet_tui.core import messages
from fleet_tui.core.agents import PARENT
from fleet_tui.core.change import marking
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.live.runtime.client import failing_as

_CAP = re.compile(r"concurrent agent limit of (\d{1,4})")


class Requeuing(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._seen = len(self.run.refusals)
        self._cap = 0
        self._refused_at: dict[str, float] = {}
        self._is_handing_back = False

    @property
    def keeps_the_run_going(self) -> bool:
        return self._is_handing_back or bool(self._due())

    async def watch(self) -> None:
        while True:
            await self.connection.wait_until(self._due)
            todos = self._due()
            self._is_handing_back = True
            self._refused_at = {todo: at for todo, at in self._refused_at.items() if todo not in todos}
            with failing_as(RuntimeFault, self.connection.loss):
                await self.supervisor.edit(marking(self.run.plan, "pending", *todos), by_user=False)
            self.mail.post(PARENT, messages.has_room_for(todos, self._cap))
            self._is_handing_back = False

    def _due(self) -> list[str]:
        run = self.run
        self._take_refusals()
        if not self._refused_at or run.max_workers or run.joined or run.aborted or run.halt or run.pause:
            return []
        is_dispatching = any(call.tool == "task" for call in run.parent.calls.values())
        room = self._cap - len(facts(run).active)
        if is_dispatching or room <= 0:
            return []
        return [todo for todo, at in self._refused_at.items() if self._still_waits(todo, at)][:room]

    def _take_refusals(self) -> None:
        for refusal in self.run.refusals[self._seen :]:
            cap = _CAP.search(refusal.setback.message)
            if cap and refusal.link.certain:
                self._cap = int(cap[1])
                self._refused_at |= dict.fromkeys(refusal.link.todos, refusal.at)
        self._seen = len(self.run.refusals)

    def _still_waits(self, todo: str, refused_at: float) -> bool:
        has_got_a_worker = any(worker.started > refused_at for worker in facts(self.run).attempts.get(todo, ()))
        return self.run.plan.status(todo) == "in_progress" and not has_got_a_worker
