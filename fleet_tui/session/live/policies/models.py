"""Starts each worker on the model that the user has chosen for it, and gives a todo that failed one more."""

from typing import Any

from fleet_tui.core import messages, notes, updates
from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.change import marking
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.fold.workers import brief_in, link_of_refused
from fleet_tui.core.team import model_in
from fleet_tui.core.verification.state import Failed
from fleet_tui.core.worker_models import model_for
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.live.runtime.client import failing_as


class Models(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._is_escalating = False

    def rewritten(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if tool != "task":
            return arguments
        link = link_of_refused(self.run, brief_in(arguments))
        todos = link.todos if link.certain else ()
        model = model_for(self.run, todos)
        for todo in todos:
            self._tell_if_ignored(todo)
        if not model or model == arguments.get("model"):
            return arguments
        # An effort that the parent chose was meant for another model.
        return {name: value for name, value in arguments.items() if name != "reasoning_effort"} | {"model": model}

    def _tell_if_ignored(self, todo: str) -> None:
        named = model_in(self.run.plan.todos[todo].description) if todo in self.run.plan.todos else ""
        approved = self.run.approved.get(todo)
        if named and not (approved and named == model_in(approved.description)):
            notice = f"The todo {todo} names the model {named}. You have not approved that, so it has no effect."
            self.connection.emit(updates.Noted(notice))

    @property
    def keeps_the_run_going(self) -> bool:
        return self._is_escalating or bool(self._due())

    async def watch(self) -> None:
        while self.options.escalate and not self.run.joined:
            await self.connection.wait_until(self._due)
            self._is_escalating = True
            with failing_as(RuntimeFault, self.connection.loss):
                for todo in self._due():
                    await self.connection.record(notes.Escalated(todo, self.options.escalate))
                    await self.supervisor.edit(marking(self.run.plan, "pending", todo), by_user=False)
                    self.mail.post(PARENT, messages.escalated(todo))
            self._is_escalating = False
            self.connection.notify()

    def _due(self) -> list[str]:
        run = self.run
        if not self.options.escalate or run.joined or run.aborted or run.halt:
            return []
        return [todo for todo in run.checks if todo not in run.escalated and self._has_used_its_retries(todo)]

    def _has_used_its_retries(self, todo: str) -> bool:
        entry = self.supervisor.state.entry(todo)
        if not isinstance(entry.verdict, Failed) or self.run.plan.status(todo) != "blocked" or entry.blocked_by_user:
            return False
        workers = facts(self.run).attempts.get(todo)
        if not workers or workers[-1].state != "completed" or self.run.is_dropped(todo):
            return False
        return entry.failures.count(workers[-1].id) > self.options.check_retries
