"""The runtime's events, cut down to what the product uses.

Every field has a default, and a field of an unexpected type falls back to it: versions differ, and that is no damage.
"""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec

from fleet_tui.core import fields
from fleet_tui.core.account import Quota

MODELS: dict[str, type["Event"]] = {}
Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e24)]


def top(key: str, default: Any = "") -> Any:
    """Declare a field that stands at the top level of the event."""
    return fields.Paths((key,), default)


def data(*paths: str, default: Any = "") -> Any:
    """Declare a field that stands at the first of these dotted paths that exists under the event's `data`."""
    return fields.Paths(tuple(f"data.{path}" for path in paths), default)


class Event(msgspec.Struct):
    """The fields that every event has. Make an event with `from_dict` or `from_line`.

    An event of a type that the product does not use is read as just this.
    """

    type: str = top("type")
    id: str = top("id")
    timestamp: str = top("timestamp")
    agent_id: str | None = top("agentId", None)
    parent_call: str | None = data("parentToolCallId", default=None)

    def seconds(self) -> float:
        """Return the event's time in seconds since 1970, or 0 if its timestamp cannot be read."""
        try:
            return datetime.fromisoformat(self.timestamp).timestamp()
        except (ValueError, OverflowError, OSError):
            is_milliseconds = len(self.timestamp) == 13 and self.timestamp.isdecimal()
            return int(self.timestamp) / 1000 if is_milliseconds else 0


E = TypeVar("E", bound=Event)


def of(types: str) -> Callable[[type[E]], type[E]]:
    """Register the decorated class as the model for these types of event, which are parted by spaces."""

    def register(model: type[E]) -> type[E]:
        MODELS.update(dict.fromkeys(types.split(), model))
        return model

    return register


@of("session.start session.resume")
class SessionStarted(Event):
    session_id: str = data("sessionId")
    cwd: str = data("context.cwd")
    joined: bool = data("sessionWasActive", default=False)
    version: str = data("copilotVersion")


@of("session.shutdown")
class SessionClosed(Event):
    models: dict[str, Any] | None = data("modelMetrics", default=None)
    nano_credits: Amount | None = data("totalNanoAiu", default=None)
    premium_requests: Amount = data("totalPremiumRequests", default=0)


@of("session.mcp_server_status_changed")
class ServerStatusChanged(Event):
    server: str = data("serverName")
    status: str = data("status")
    error: str = data("error")


@of("session.idle")
class SessionIdle(Event):
    pass


@of("session.title_changed")
class TitleChanged(Event):
    title: str = data("title")


@of("session.mode_changed")
class ModeChanged(Event):
    mode: str = data("newMode")


@of("session.info session.warning")
class Notice(Event):
    topic: str = data("infoType", "warningType")
    message: str = data("message")


@of("session.error")
class Errored(Event):
    message: str = data("message")
    remedy: str = data("remediation")
    status: int | None = data("statusCode", default=None)


@of("abort")
class Aborted(Event):
    pass


@of("session.autopilot_stopped")
class AutopilotStopped(Event):
    reason: str = data("reason")


@of("session.task_complete")
class TaskCompleted(Event):
    summary: str = data("summary")


@of("user.message")
class Prompted(Event):
    message_id: str = data("messageId")
    text: str = data("content")
    continuation: bool = data("isAutopilotContinuation", default=False)
    delivery: str = data("delivery")


@of("assistant.turn_start")
class TurnStarted(Event):
    pass


@of("assistant.turn_end")
class TurnEnded(Event):
    pass


@of("assistant.message_delta")
class Words(Event):
    message_id: str = data("messageId")
    text: str = data("deltaContent")


@of("assistant.reasoning_delta")
class Thoughts(Event):
    text: str = data("deltaContent")


@of("assistant.message")
class Said(Event):
    message_id: str = data("messageId")
    text: str = data("content")
    reasoning: str = data("reasoningText")


@of("session.compaction_start")
class CompactionStarted(Event):
    pass


@of("session.compaction_complete")
class CompactionEnded(Event):
    success: bool = data("success", default=True)
    error: str = data("error.message", "error", "failureReason")
    before: Count | None = data("preCompactionTokens", default=None)
    after: Count | None = data("postCompactionTokens", default=None)


@of("assistant.usage session.usage_record")
class Used(Event):
    parent_call: str | None = data("parentToolCallId", "usage.parentToolCallId", default=None)
    input_tokens: Count = data("usage.inputTokens", "inputTokens", default=0)
    output_tokens: Count = data("usage.outputTokens", "outputTokens", default=0)
    nano_credits: Amount | None = data("usage.copilotUsage.totalNanoAiu", "copilotUsage.totalNanoAiu", default=None)
    model: str = data("usage.model", "model")
    multiplier: Amount | None = data("usage.cost", "cost", default=None)
    initiator: str = data("usage.initiator", "initiator")
    own_provider: bool = data("usage.isByok", "isByok", default=False)
    quota: Quota | None = data("quotaSnapshots.premium_interactions", default=None)


@of("model.call_failure")
class CallFailed(Event):
    status: int | None = data("statusCode", default=None)
    message: str = data("errorMessage")
    kind: str = data("failureKind")
    attempt: Count = data("retryAttempt", default=0)


@of("tool.execution_start tool.user_requested")
class ToolStarted(Event):
    call_id: str = data("toolCallId")
    tool: str = data("toolName")
    arguments: Any = data("arguments", default=None)


@of("tool.shell_output")
class ShellOutput(Event):
    call_id: str = data("toolCallId")
    text: str = data("text")


@of("tool.execution_complete")
class ToolEnded(Event):
    call_id: str = data("toolCallId")
    success: bool = data("success", default=True)
    content: str = data("result.content", "result")
    detail: str = data("result.detailedContent")
    parts: list[dict[str, Any]] | None = data("result.contents", default=None)
    exit_code: int | None = data("shellExecution.exitCode", default=None)
    error: str = data("error.message", "error")
    error_code: str = data("error.code")
    edits: list[dict[str, Any]] | None = data("fileEdits", default=None)


@of("subagent.started")
class WorkerStarted(Event):
    call_id: str = data("toolCallId")
    kind: str = data("agentType", "agentName")
    display_name: str = data("agentDisplayName")
    model: str = data("model")


@of("subagent.completed subagent.failed")
class WorkerEnded(Event):
    call_id: str = data("toolCallId")
    cancelled: bool = data("cancelled", default=False)
    error: str = data("error.message", "error")
    tokens: Count | None = data("totalTokens", default=None)
    model: str = data("model")


@of("subagent.selected subagent.deselected")
class AgentSelected(Event):
    name: str = data("agentName")


@of("hook.start")
class HookStarted(Event):
    hook_id: str = data("hookInvocationId")
    about: str = data("input.agentId")


@of("hook.end")
class HookEnded(Event):
    hook_id: str = data("hookInvocationId")
    hook: str = data("hookType")
    success: bool = data("success", default=True)
    error: str = data("error.message", "error")
    output: Any = data("output", default=None)


@of("permission.requested")
class PermissionAsked(Event):
    request_id: str = data("requestId")
    request: dict[str, Any] | None = data("permissionRequest", default=None)
    prompt: dict[str, Any] | None = data("promptRequest", default=None)
    resolved: bool = data("resolvedByHook", default=False)


@of("user_input.requested")
class QuestionAsked(Event):
    request_id: str = data("requestId")
    call_id: str = data("toolCallId")
    question: str = data("question")
    choices: list[str] | None = data("choices", default=None)
    freeform: bool = data("allowFreeform", default=True)


@of("permission.completed user_input.completed")
class Answered(Event):
    request_id: str = data("requestId")


@of("exit_plan_mode.requested")
class ApprovalAsked(Event):
    request_id: str = data("requestId")
    summary: str = data("summary")
    text: str = data("planContent")
    recommended: str = data("recommendedAction")


@of("exit_plan_mode.completed")
class ApprovalGiven(Event):
    approved: bool = data("approved", default=False)
    action: str = data("selectedAction")
    feedback: str = data("feedback")


MOST_READERS = 1000
_reader_for = cache(fields.reader)
_READERS: dict[str, Callable[[str], Event]] = {}
"""They are found by how a line starts. The runtime writes the type first, so nearly every line is parsed only once."""


def from_dict(raw: dict[str, Any]) -> Event:
    return fields.filled(MODELS.get(raw["type"], Event), raw)


def from_line(line: str) -> Event | None:
    """Return the event on a line of `events.jsonl`, or None if the line is damaged."""
    start = line[: line.find(",")]
    if reader := _READERS.get(start):
        try:
            return reader(line)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            pass  # The slower way below takes values of an unexpected type.
    raw = _parsed(line)
    if not isinstance(raw, dict):
        return None
    kind = raw.get("type")
    if not isinstance(kind, str):
        return None
    starts_with_type = start.replace(" ", "") == f'{{"type":"{kind}"'
    if starts_with_type and len(_READERS) < MOST_READERS:
        _READERS[start] = _reader_for(MODELS.get(kind, Event))
    return from_dict(raw)


def _parsed(line: str) -> Any:
    """Return the JSON value on a line, or None if there is none."""
    try:
        value = json.loads(line.lstrip("\ufeff"))
        if "\\ud" in line or "\\uD" in line:
            # The round trip fixes halves of surrogate pairs, which the runtime writes where it cuts a text short.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value
