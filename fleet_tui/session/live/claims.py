"""Reads from an agent's tool call, or the end of its turn, what verification must be shown of it."""

from dataclasses import replace
from typing import Any

import anyio

from fleet_tui.core import messages, shell, tool_rows, tools
from fleet_tui.core.agents import ONLY_READ, Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.fold.workers import brief_in, link_of_refused
from fleet_tui.core.text import joined
from fleet_tui.core.verification.effects import Answer
from fleet_tui.core.verification.state import Stop, ToolCall
from fleet_tui.session.live.policies.stale_reads import StaleReads
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime import tables
from fleet_tui.session.live.runtime.connection import Connection, RequestedCall
from fleet_tui.session.live.verification.supervisor import Supervisor
from fleet_tui.session.tables import foresee

CHANGE_NO_FILE = {
    *tools.SEARCHES,
    *("sql", "report_intent", "task", "read_agent", "list_agents", "write_agent", "task_complete", "ask_user"),
}


class Claims:
    def __init__(self, connection: Connection, recording: Recording, supervisor: Supervisor, reads: StaleReads) -> None:
        self._reads = reads
        self._connection = connection
        self._run = connection.run
        self._recording = recording
        self._supervisor = supervisor

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        """Hold the call for as long as verification needs. Return why it is refused, or nothing."""
        if not self._run.carrying_out:
            return ""
        call = ToolCall(self._supervisor.new_ticket(), agent.id)
        query = tools.todo_query(tool, arguments)
        if tool_rows.may_write(query):
            call = await self._with_query(call, agent, query)
        elif tool == "task" and agent is self._run.parent:
            call = await self._with_dispatch(call, arguments)
        if not (call.starts or call.finishes or call.removes or self._supervisor.state.concerns(agent.id)):
            return ""
        news = await self._last_news(agent) if call.finishes else ""
        answer = await self._supervisor.hold(replace(call, has_unread=bool(news)))
        return joined(news, answer.refusal)

    def _is_beside_edits(self, agent: Agent) -> bool:
        calls = self._connection.latest_replies.get(agent.runtime_id, ())
        # The parent's `task` does not count, since it may be for a todo that waits for this very check.
        awaits_a_helper = agent is not self._run.parent and any(map(_awaits_an_agent, calls))
        return awaits_a_helper or any(map(_may_change_files, calls))

    async def _last_news(self, agent: Agent) -> str:
        """A check is about every file. Without one, only the files that the agent has read matter."""
        if facts(self._run).has_checks:
            await self._recording.look_at_all()
        else:
            await self._reads.catch_up(agent)
        return await self._reads.news(agent)

    async def _with_query(self, call: ToolCall, agent: Agent, query: str) -> ToolCall:
        await tables.refresh_todos(self._connection)
        if not (facts(self._run).has_checks or self._reads.has_read(agent)):
            return call
        before = self._run.plan
        after = await anyio.to_thread.run_sync(foresee, before, query)
        in_order = dict.fromkeys([*after.graph.walk.order, *after.todos])  # The walk leaves out a cycle's todos.
        moved = [todo for todo in in_order if todo in before.todos and after.status(todo) != before.status(todo)]
        return ToolCall(
            call.ticket,
            call.agent,
            starts=tuple(todo for todo in moved if after.status(todo) == "in_progress"),
            finishes=tuple(todo for todo in moved if after.status(todo) == "done"),
            removes=tuple(todo for todo in before.todos if todo not in after.todos),
            beside_edits=self._is_beside_edits(agent),
            ends_its_work=bool(agent.id) and all(after.status(todo) == "done" for todo in agent.link.todos),
        )

    async def _with_dispatch(self, call: ToolCall, arguments: dict[str, Any]) -> ToolCall:
        if not facts(self._run).has_checks:
            return call
        await tables.refresh_todos(self._connection)
        todos = link_of_refused(self._run, brief_in(arguments)).todos
        return ToolCall(call.ticket, call.agent, starts=todos, together=todos)

    async def before_stop(self, agent: Agent) -> Answer:
        """Hold the end of an agent's turn until the checks of its todos have run."""
        ticket = self._supervisor.new_ticket()
        if agent is self._run.parent and not self._supervisor.state.concerns(agent.id):
            return Answer(ticket)
        await self._recording.close_windows()
        is_deferred = agent.id in self._supervisor.state.deferred
        if not (self._run.carrying_out and (facts(self._run).has_checks or is_deferred or self._reads.has_read(agent))):
            return Answer(ticket)
        await tables.refresh_todos(self._connection)
        todos = agent.link.todos if agent.link.certain and agent.kind not in ONLY_READ else ()
        if any(self._run.plan.status(todo) != "done" for todo in todos):
            await self._recording.look_at_all()
        elif is_deferred:
            await self._reads.catch_up(agent)
        is_unfinished = any(self._run.plan.status(todo) in ("pending", "in_progress") for todo in todos)
        if (is_unfinished or is_deferred) and (news := await self._reads.news(agent)):
            return Answer(ticket, joined(news, messages.REPORT_AGAIN))
        return await self._supervisor.hold(Stop(ticket, agent.id, todos))


def _awaits_an_agent(call: RequestedCall) -> bool:
    return call.tool == "task" and call.arguments.get("mode") != "background"


def _may_change_files(call: RequestedCall) -> bool:
    if call.tool in tools.SHELLS:
        purpose = shell.purpose(tools.text(call.arguments, "command"))
        return purpose.may_change or not purpose.only_looks
    return call.tool not in CHANGE_NO_FILE
