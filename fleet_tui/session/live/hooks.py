"""The runtime's hooks. It lets the work through when one raises, so none of these does: a fault of ours refuses."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import anyio

from fleet_tui.core import messages, tools
from fleet_tui.core.agents import Agent
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.claims import Claims

START_SECONDS = 5
LOOK_SECONDS = 0.02
Answer = dict[str, str] | None


class Hooks:
    """The runtime calls the hooks of every client. Those of a client that only joined the session do nothing."""

    def __init__(
        self, connection: Connection, recording: Recording, claims: Claims, policies: Sequence[Policy]
    ) -> None:
        self._connection = connection
        self._run = connection.run
        self._recording = recording
        self._claims = claims
        self._policies = policies
        self._unanswered = 0

    @property
    def handlers(self) -> dict[str, Any]:
        return {
            "on_pre_tool_use": self._before_tool,
            "on_subagent_stop": self._before_stop,
            "on_agent_stop": self._before_parent_stops,
        }

    async def wait_until_answered(self) -> None:
        while self._unanswered:
            await anyio.sleep(LOOK_SECONDS)

    @contextlib.contextmanager
    def _counted(self) -> Iterator[None]:
        self._unanswered += 1
        try:
            yield
        finally:
            self._unanswered -= 1

    async def _agent(self, given: dict[str, Any]) -> Agent | None:
        await self._connection.caught_up()
        runtime_id = given.get("agentId")
        if not runtime_id:
            return self._run.parent
        with anyio.move_on_after(START_SECONDS):  # A hook can come before the worker's start.
            await self._connection.wait_until(lambda: runtime_id in self._run.by_runtime_id)
        return self._run.by_runtime_id.get(runtime_id)

    def _logged(self, error: Exception) -> str:
        if not isinstance(error, Failure) and not self._connection.closing:
            asyncio.get_running_loop().call_exception_handler({"message": "A hook failed", "exception": error})
        return one_line(str(error) or type(error).__name__, 300)

    async def _before_tool(self, given: dict[str, Any], _: object) -> Answer:
        is_own = not given.get("agentId") and self._connection.is_own_call(given.get("toolArgs"))
        if self._run.joined or is_own:
            return None
        try:
            with self._counted():
                refusal = await self._refusal(given)
        except Exception as error:
            refusal = f"This call could not be checked, so it was not made: {self._logged(error)}"
        if not refusal:
            return None
        return {"permissionDecision": "deny", "permissionDecisionReason": messages.OURS + refusal}

    async def _refusal(self, given: dict[str, Any]) -> str:
        tool = given.get("toolName", "")
        arguments = tools.arguments_of(given.get("toolArgs"))
        agent = await self._agent(given)
        if agent is None:  # Even a worker that is not known must not get a claim through.
            return await self._claims.before_call(self._run.parent, tool, arguments)
        for policy in self._policies:
            if refusal := await policy.before_call(agent, tool, arguments):
                return refusal
        await self._recording.begin()
        if refusal := await self._claims.before_call(agent, tool, arguments):
            return refusal
        await self._recording.before_call(agent, tool, arguments)
        return ""

    async def _before_parent_stops(self, given: dict[str, Any], context: object) -> Answer:
        """The runtime calls this for the workers too, which have a hook of their own."""
        if given.get("agentId"):
            return None
        return await self._before_stop(given, context)

    async def _before_stop(self, given: dict[str, Any], _: object) -> Answer:
        if self._run.joined:
            return None
        try:
            with self._counted():
                agent = await self._agent(given)
                if agent is None:
                    return None
                answer = await self._claims.before_stop(agent)
        except Exception as error:
            return _with_truth(given, f"This worker's todo could not be checked: {self._logged(error)}")
        if answer.refusal and not self._connection.closing:
            return {"decision": "block", "reason": messages.OURS + answer.refusal}
        return _with_truth(given, answer.truth)


def _with_truth(given: dict[str, Any], truth: str) -> Answer:
    """Put what the parent must know before a worker's last reply."""
    if not (truth and given.get("agentId")):
        return None
    return {"modifiedResponse": messages.with_truth(truth, given.get("response", ""))}
