"""The runtime's hooks. It lets the work through when one raises, so none of these does: a fault of ours refuses."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import anyio

from fleet_tui.core import messages, tools
from fleet_tui.core.agents import Agent
from fleet_tui.core.errors import Failure
from fleet_tui.core.fold.commands import exit_trailer
from fleet_tui.core.text import joined, one_line
from fleet_tui.session.live.claims import Claims
from fleet_tui.session.live.hooked_calls import HookedCalls
from fleet_tui.session.live.mail import Mail
from fleet_tui.session.live.policies.policy import Policy
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection

START_SECONDS = 5
LOOK_SECONDS = 0.02
Answer = dict[str, Any] | None


class Hooks:
    """The runtime calls the hooks of every client. Those of a client that only joined the session do nothing."""

    def __init__(
        self, connection: Connection, recording: Recording, claims: Claims, policies: Sequence[Policy], mail: Mail
    ) -> None:
        self._connection = connection
        self._run = connection.run
        self._recording = recording
        self._claims = claims
        self._policies = policies
        self._mail = mail
        self._calls = HookedCalls(connection)
        self._unanswered = 0

    @property
    def handlers(self) -> dict[str, Any]:
        return {
            "on_pre_tool_use": self._before_tool,
            "on_post_tool_use": self._after_tool,
            "on_post_tool_use_failure": self._after_tool,
            "on_error_occurred": self._after_error,
            "on_subagent_start": self._before_worker_starts,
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

    def _is_ours_to_judge(self, given: dict[str, Any]) -> bool:
        is_own_call = not given.get("agentId") and self._connection.is_own_call(given.get("toolArgs"))
        return not (self._run.joined or is_own_call)

    @contextlib.contextmanager
    def _carrying_on_after_a_fault(self) -> Iterator[None]:
        """This is for the hooks that only add to the work, and decide nothing."""
        try:
            with self._counted():
                yield
        except Exception as error:
            self._logged(error)

    async def _after_tool(self, given: dict[str, Any], _: object) -> Answer:
        with self._carrying_on_after_a_fault():
            if self._is_ours_to_judge(given) and (agent := await self._agent(given)):
                tool = given.get("toolName", "")
                arguments = tools.arguments_of(given.get("toolArgs"))
                has_failed = _has_failed(given)
                for policy in self._policies:
                    await policy.after_call(agent, tool, arguments, has_failed=has_failed)
                if not self._is_finishing(agent):
                    return _as_context(self._mail.take(agent.id))
        return None

    def _is_finishing(self, agent: Agent) -> bool:
        """The parent never reads the results of a reply that completes its task, so its mail must wake it instead."""
        return agent is self._run.parent and "task_complete" in agent.turn_tools

    async def _after_error(self, given: dict[str, Any], _: object) -> Answer:
        with self._carrying_on_after_a_fault():
            is_about_a_call = given.get("errorContext") == "model_call" and not self._run.joined
            if is_about_a_call and (agent := await self._agent(given)):
                for policy in self._policies:
                    await policy.model_call_failed(agent)
        return None

    async def _before_worker_starts(self, given: dict[str, Any], _: object) -> Answer:
        with self._carrying_on_after_a_fault():
            if given.get("agentId") and not self._run.joined and (worker := await self._agent(given)):
                return _as_context(joined(*[await policy.worker_starts(worker) for policy in self._policies]))
        return None

    async def _before_tool(self, given: dict[str, Any], _: object) -> Answer:
        if not self._is_ours_to_judge(given):
            return None
        try:
            with self._counted():
                return await self._judge(given)
        except Exception as error:
            return _denial(f"This call could not be checked, so it was not made: {self._logged(error)}")

    async def _judge(self, given: dict[str, Any]) -> Answer:
        tool = given.get("toolName", "")
        arguments = tools.arguments_of(given.get("toolArgs"))
        agent = await self._agent(given)
        if agent is None:  # Even a worker that is not known must not get a claim through.
            return _denial(await self._claims.before_call(self._run.parent, tool, arguments))
        if refusal := await self._refusal(agent, tool, arguments):
            return _denial(refusal)
        rewritten = arguments
        for policy in self._policies:
            rewritten = policy.rewritten(agent, tool, rewritten)
        return None if rewritten is arguments else {"modifiedArgs": rewritten}

    async def _refusal(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        call_id = await self._calls.wait_for(agent, tool, arguments)
        for policy in self._policies:
            if refusal := await policy.before_call(agent, tool, arguments):
                return refusal
        await self._recording.begin()
        if refusal := await self._claims.before_call(agent, tool, arguments):
            return refusal
        await self._recording.before_call(agent, tool, arguments, call_id)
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


def _has_failed(given: dict[str, Any]) -> bool:
    """The runtime calls a command a success whatever its exit code."""
    if "error" in given:
        return True
    result = given.get("toolResult")
    if given.get("toolName") not in tools.SHELLS or not isinstance(result, dict):
        return False
    _, exit_code = exit_trailer(tools.text(result, "textResultForLlm"))
    return bool(exit_code)


def _denial(refusal: str) -> Answer:
    return {"permissionDecision": "deny", "permissionDecisionReason": messages.OURS + refusal} if refusal else None


def _as_context(text: str) -> Answer:
    return {"additionalContext": messages.OURS + text} if text else None


def _with_truth(given: dict[str, Any], truth: str) -> Answer:
    """Put what the parent must know before a worker's last reply."""
    if not (truth and given.get("agentId")):
        return None
    return {"modifiedResponse": messages.with_truth(truth, given.get("response", ""))}
