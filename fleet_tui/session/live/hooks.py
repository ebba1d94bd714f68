"""The runtime's hooks. It lets the work through when one raises, so none of these does: a fault of ours refuses."""

import asyncio
from typing import Any

import anyio

from fleet_tui.core import messages, tool_rows, tools
from fleet_tui.core.errors import Failure
from fleet_tui.core.links import Brief
from fleet_tui.core.state import Agent
from fleet_tui.core.text import one_line
from fleet_tui.session.live.budgets import Budgets
from fleet_tui.session.live.checker import Checker
from fleet_tui.session.live.gate import Gate
from fleet_tui.session.live.held import Held
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.ticker import Ticker

START_SECONDS = 5
Answer = dict[str, str] | None


class Hooks:
    def __init__(self, held: Held) -> None:
        self._held, self._run = held, held.run
        self.checker = Checker(held)
        self.gate = Gate(held, self.checker)
        self.recording = Recording(held)
        self.ticker = Ticker(held, self.recording)
        self.budgets = Budgets(held, self.gate.waiting)

    @property
    def handlers(self) -> dict[str, Any]:
        return {
            "on_pre_tool_use": self._before_tool,
            "on_subagent_stop": self._before_worker_stops,
        }

    @property
    def _in_charge(self) -> bool:
        """Every client's hooks are called, and the one that started the session acts."""
        return not self._run.joined

    async def _agent(self, given: dict[str, Any]) -> Agent | None:
        await self._held.caught_up()
        if not (name := given.get("agentId")):
            return self._run.parent
        with anyio.move_on_after(START_SECONDS):  # a hook can come before the worker's start
            await self._held.until(lambda: name in self._run.by_runtime_id)
        return self._run.by_runtime_id.get(name)

    def _log(self, error: Exception) -> str:
        if not isinstance(error, Failure) and not self._held.closing:
            asyncio.get_running_loop().call_exception_handler({"message": "A hook failed", "exception": error})
        return one_line(str(error) or type(error).__name__, 300)

    async def _before_tool(self, given: dict[str, Any], _: object) -> Answer:
        if not self._in_charge or (not given.get("agentId") and self._held.is_own(given.get("toolArgs"))):
            return None
        try:
            refusal = await self._refusal(given)
        except Exception as error:
            refusal = f"This call could not be checked, so it was not made: {self._log(error)}"
        return {"permissionDecision": "deny", "permissionDecisionReason": messages.OURS + refusal} if refusal else None

    async def _refusal(self, given: dict[str, Any]) -> str:
        tool, arguments = given.get("toolName", ""), tools.arguments_of(given.get("toolArgs"))
        agent = await self._agent(given)
        if agent:
            self.gate.saw_call(agent)
        if agent and agent.id and self.budgets.apply and not await self.budgets.lets_through(agent):
            return "You have been stopped at your budget."
        if agent:
            await self.recording.before_call(agent, tool, arguments)
        if not self._run.carrying_out:
            return ""
        if tool_rows.may_write(query := tools.todo_query(tool, arguments)):
            return await self.gate.before_sql(agent or self._run.parent, query)
        if tool == "task" and agent is self._run.parent:
            name, description, prompt = (tools.text(arguments, key) for key in ("name", "description", "prompt"))
            return await self.gate.before_task(Brief(name, description, prompt))
        return ""

    async def _before_worker_stops(self, given: dict[str, Any], _: object) -> Answer:
        try:
            worker = self._in_charge and self._run.carrying_out and await self._agent(given)
            await self.recording.close_windows()
            reason, truth = await self.gate.before_stop(worker) if worker else ("", "")
        except Exception as error:
            reason, truth = "", f"This worker's todo could not be checked: {self._log(error)}"
        if reason:
            return {"decision": "block", "reason": messages.OURS + reason}
        return {"modifiedResponse": messages.with_truth(truth, given.get("response", ""))} if truth else None
