"""Keeps a todo that the user took back from being done again. Only the user can bring it back."""

import contextlib
from typing import Any

import anyio

from fleet_tui.core import messages, tool_rows, tools
from fleet_tui.core.agents import Agent
from fleet_tui.core.change import marking
from fleet_tui.core.links import Brief, own_link
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.runtime import tables
from fleet_tui.session.tables import foresee


class Dropping(Policy):
    async def watch(self) -> None:
        """Earlier releases left such a todo pending, so that the parent would take it for ready."""
        pending = [todo for todo in self.run.dropped if self.run.plan.status(todo) == "pending"]
        if pending and not self.run.joined:
            with contextlib.suppress(tables.NotStored):
                await self.supervisor.edit(marking(self.run.plan, "blocked", *pending))

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        dropped = self.run.dropped
        if not dropped:
            return ""
        if tool == "task":
            taken_up = self._handed_out_by(arguments)
        else:
            taken_up = await self._unblocked_by(tools.todo_query(tool, arguments))
        refused = [todo for todo in taken_up if todo in dropped]
        return messages.stays_dropped(refused) if refused else ""

    def _handed_out_by(self, arguments: dict[str, Any]) -> list[str]:
        """A prompt that only mentions a todo does not hand it out."""
        brief = Brief(tools.text(arguments, "name"), "", tools.text(arguments, "prompt"))
        link = own_link(brief, self.run.plan)
        return list(link.todos) if link else []

    async def _unblocked_by(self, query: str) -> list[str]:
        if not tool_rows.may_write(query):
            return []
        await tables.refresh_todos(self.connection)
        before = self.run.plan
        after = await anyio.to_thread.run_sync(foresee, before, query)
        return [todo for todo in before.todos if after.status(todo) not in (before.status(todo), "blocked", "missing")]
