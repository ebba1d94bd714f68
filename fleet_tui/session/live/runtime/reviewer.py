"""Has a reviewer read one request, in a session of its own that can only read the working folder."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import anyio
from copilot import CopilotSession, rpc
from copilot.session_events import SessionEvent
from copilot.tools import Tool, ToolInvocation, ToolResult

from fleet_tui.core import events, notes, outages, review_request, tools
from fleet_tui.core.agents import CallFailure
from fleet_tui.core.fold.costs import spent_by
from fleet_tui.core.reviews import LONGEST_FINDINGS, ReviewResult
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line, shortened
from fleet_tui.core.waiting import LONG_SECONDS, MOST_SECONDS
from fleet_tui.session.live.runtime import setup
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.history import as_ours, kind_of
from fleet_tui.session.live.runtime.side_sessions import side_session
from fleet_tui.session.live.runtime.talk import send_unbilled

TOOLS = ["view", "grep", "rg", "glob", "verdict"]
SILENT_SECONDS = 300.0
MOST_CALLS = 60
"""After this many model calls, a reviewer may only give its verdict."""
_ANSWERS = ("assistant.usage", "assistant.streaming_delta")
_HEARD = (*_ANSWERS, "model.call_failure", "session.error", "session.idle")
_NOT_FOR_A_REVIEWER = ("preamble", "tone", "code_change_rules", "guidelines", "last_instructions")
"""These parts of Copilot's own prompt tell an agent to change code, to run tests and to answer in 100 words."""
_VERDICT = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean", "description": "Whether the todo is really done."},
        "findings": {"type": "string", "description": "What must change, file by file. It is empty if nothing must."},
    },
    "required": ["approved", "findings"],
}


class Reviewer:
    def __init__(
        self, connection: Connection, began: notes.ReviewBegan, may_go_on: Callable[[], Awaitable[str]]
    ) -> None:
        """`may_go_on` waits while the run is paused, and returns why the review must end, if it must."""
        self._connection = connection
        self._shown = notes.ReviewPaused(began.call, began.todo, "")
        self._paused_since = 0.0
        self._may_go_on = may_go_on
        self._secrets = Secrets(connection.options.env)
        self._events: asyncio.Queue[SessionEvent] = asyncio.Queue()
        self._result: ReviewResult | None = None
        self._calls = 0
        self._failure: CallFailure | None = None
        self._error = ""
        self._is_held = False

    async def review(self, request: str, model: str) -> ReviewResult:
        verdict = Tool("verdict", "Give your verdict.", self._take_verdict, _VERDICT, False, True, is_terminal=True)
        async with side_session(
            self._connection,
            model,
            tools=[verdict],
            available_tools=TOOLS,
            system_message={
                "mode": "customize",
                "sections": {section: {"action": "remove"} for section in _NOT_FOR_A_REVIEWER},
                "content": review_request.INSTRUCTIONS,
            },
            streaming=True,
            hooks={"on_pre_tool_use": self._before_tool},
            on_event=self._take,
            on_permission_request=lambda *_: rpc.PermissionDecisionReject(feedback="Read only the working folder."),
        ) as session:
            await setup.restrict(session, self._connection.options, self._connection.run.worktree)
            await session.rpc.send(rpc.SendRequest(request))
            await self._see_it_through(session)
            if self._result is None and not self._error:
                await send_unbilled(session, review_request.NUDGE)
                await self._see_it_through(session)
        return self._result or ReviewResult(None, one_line(self._error, 300) or "It ended without one.")

    def _take(self, event: SessionEvent) -> None:
        if kind_of(event) in _HEARD:
            self._events.put_nowait(event)

    def _take_verdict(self, invocation: ToolInvocation) -> ToolResult:
        arguments = tools.arguments_of(invocation.arguments)
        approved = arguments.get("approved")
        findings = shortened(self._secrets.mask(tools.text(arguments, "findings")).strip(), LONGEST_FINDINGS)
        if not isinstance(approved, bool) or not (approved or findings):
            return ToolResult("`approved` must be true or false, and an objection needs its findings.", "failure")
        if self._result is None or not approved:  # Of two verdicts in one reply, an objection counts.
            self._result = ReviewResult(approved, findings)
        return ToolResult("Thank you.")

    async def _before_tool(self, given: dict[str, Any], _: object) -> dict[str, str] | None:
        if given.get("toolName") == "verdict":
            return None
        self._is_held = True
        must_end = await self._may_go_on()
        self._is_held = False
        if must_end or self._calls >= MOST_CALLS:
            return {"permissionDecision": "deny", "permissionDecisionReason": review_request.NUDGE}
        return None

    async def _see_it_through(self, session: CopilotSession) -> None:
        """Wait for the end of the reviewer's turn. If an outage ends it, wait that out and have it go on."""
        deadline = time.time() + 60 * self._connection.options.minutes_to_wait
        while True:
            await self._until_idle()
            failure = self._failure
            reason = outages.reason_to_wait(failure, is_proven=True) if failure else ""
            if self._result or not (self._error and failure and reason):
                return
            reset = outages.reset_in(self._error, failure.at)
            next_try = reset or time.time() + random.uniform(MOST_SECONDS / 2, MOST_SECONDS)
            if next_try > deadline:
                return
            await self._show_pause(reason, next_try)
            await anyio.sleep(max(0, next_try - time.time()))
            await self._show_pause(reason)
            self._error = await self._may_go_on()
            if self._error:
                return
            await send_unbilled(session, review_request.GO_ON)

    async def _until_idle(self) -> None:
        while self._calls < MOST_CALLS + 5:
            event = None
            with anyio.move_on_after(SILENT_SECONDS):
                event = await self._events.get()
            if event is None and not self._is_held:
                self._failure = None
                self._error = "Its model call stalled."
                return
            if event and kind_of(event) == "session.idle":
                return
            if event:
                await self._note(event)
        self._failure = None
        self._error = f"It was stopped after {self._calls} model calls."

    async def _note(self, event: SessionEvent) -> None:
        if kind_of(event) == "session.error":
            self._error = self._secrets.mask(str(event.to_dict()["data"].get("message"))) or "The model call failed."
        if kind_of(event) in _ANSWERS:
            await self._show_pause("")
        if kind_of(event) not in events.MODELS:
            return
        ours = as_ours(event, self._secrets)
        if isinstance(ours, events.CallFailed):
            self._failure = CallFailure(ours.status, ours.kind == "transport", ours.attempt, time.time())
            await self._show_pause(outages.reason_to_wait(self._failure, is_proven=True))
        elif isinstance(ours, events.Used):
            self._calls += 1
            self._failure = None
            await self._connection.record(notes.ReviewerUsed(ours.model, *spent_by(ours)))

    async def _show_pause(self, reason: str, until: float = 0) -> None:
        now = time.time()
        if not self._shown.reason:
            self._paused_since = now
        has_lasted = max(now, until) - self._paused_since > LONG_SECONDS
        is_long = bool(reason) and (self._shown.is_long or has_lasted)
        shown = replace(self._shown, reason=reason, until=until, is_long=is_long)
        if shown != self._shown:
            self._shown = shown
            await self._connection.record(shown)
