"""The runtime's events, cut down to what the product uses.

Every field has a default, and a field of an unexpected type falls back to it: versions differ, and that is no damage.
"""

import json
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

MODELS: dict[str, type["Event"]] = {}
Count = Annotated[int, Field(ge=0, le=10**15)]
Amount = Annotated[float, Field(ge=0, le=1e24)]


def data(*paths: str, default: Any = "") -> Any:
    """A field at the first of these dotted paths that exists under the event's `data`."""
    choices = [AliasPath("data", *path.split(".")) for path in paths]
    return Field(default, validation_alias=AliasChoices(*choices))


class Event(BaseModel):
    """The envelope. An event of a type that the product does not use is read as just this."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    type: str = ""
    id: str = ""
    timestamp: AwareDatetime | None = None
    agent_id: str | None = Field(default=None, validation_alias="agentId")
    parent_call: str | None = data("parentToolCallId", "usage.parentToolCallId", default=None)

    def __init_subclass__(cls, *, of: str, **rest: Any) -> None:
        super().__init_subclass__(**rest)
        MODELS.update(dict.fromkeys(of.split(), cls))


class SessionStarted(Event, of="session.start session.resume"):
    session_id: str = data("sessionId")
    cwd: str = data("context.cwd")
    joined: bool = data("sessionWasActive", default=False)


class SessionClosed(Event, of="session.shutdown"):
    pass


class SessionIdle(Event, of="session.idle"):
    pass


class TitleChanged(Event, of="session.title_changed"):
    title: str = data("title")


class ModeChanged(Event, of="session.mode_changed"):
    mode: str = data("newMode")


class Notice(Event, of="session.info session.warning"):
    topic: str = data("infoType", "warningType")
    message: str = data("message")


class Errored(Event, of="session.error"):
    message: str = data("message")


class Aborted(Event, of="abort"):
    pass


class AutopilotStopped(Event, of="session.autopilot_stopped"):
    reason: str = data("reason")


class TaskCompleted(Event, of="session.task_complete"):
    summary: str = data("summary")


class Prompted(Event, of="user.message"):
    text: str = data("content")
    continuation: bool = data("isAutopilotContinuation", default=False)
    delivery: str = data("delivery")


class TurnStarted(Event, of="assistant.turn_start"):
    pass


class TurnEnded(Event, of="assistant.turn_end"):
    pass


class Words(Event, of="assistant.message_delta"):
    message_id: str = data("messageId")
    text: str = data("deltaContent")


class Said(Event, of="assistant.message"):
    message_id: str = data("messageId")
    text: str = data("content")


class Used(Event, of="assistant.usage session.usage_record"):
    input_tokens: Count = data("inputTokens", "usage.inputTokens", default=0)
    output_tokens: Count = data("outputTokens", "usage.outputTokens", default=0)
    nano_credits: Amount | None = data("copilotUsage.totalNanoAiu", "usage.copilotUsage.totalNanoAiu", default=None)
    model: str = data("model", "usage.model")


class CallFailed(Event, of="model.call_failure"):
    status: int | None = data("statusCode", default=None)
    message: str = data("errorMessage")


class ToolStarted(Event, of="tool.execution_start tool.user_requested"):
    call_id: str = data("toolCallId")
    tool: str = data("toolName")
    arguments: Any = data("arguments", default=None)


class ShellOutput(Event, of="tool.shell_output"):
    call_id: str = data("toolCallId")
    text: str = data("text")


class ToolEnded(Event, of="tool.execution_complete"):
    call_id: str = data("toolCallId")
    success: bool = data("success", default=True)
    content: str = data("result.content", "result")
    detail: str = data("result.detailedContent")
    parts: list[dict[str, Any]] | None = data("result.contents", default=None)
    exit_code: int | None = data("shellExecution.exitCode", default=None)
    error: str = data("error.message", "error")
    error_code: str = data("error.code")
    edits: list[dict[str, Any]] | None = data("fileEdits", default=None)


class WorkerStarted(Event, of="subagent.started"):
    call_id: str = data("toolCallId")
    kind: str = data("agentType", "agentName")
    display_name: str = data("agentDisplayName")
    model: str = data("model")


class WorkerEnded(Event, of="subagent.completed subagent.failed"):
    call_id: str = data("toolCallId")
    cancelled: bool = data("cancelled", default=False)
    error: str = data("error.message", "error")
    tokens: Count | None = data("totalTokens", default=None)
    model: str = data("model")


class AgentSelected(Event, of="subagent.selected subagent.deselected"):
    name: str = data("agentName")


class HookStarted(Event, of="hook.start"):
    hook_id: str = data("hookInvocationId")
    about: str = data("input.agentId")


class HookEnded(Event, of="hook.end"):
    hook_id: str = data("hookInvocationId")
    hook: str = data("hookType")
    success: bool = data("success", default=True)
    error: str = data("error.message", "error")
    output: Any = data("output", default=None)


class PermissionAsked(Event, of="permission.requested"):
    request_id: str = data("requestId")
    request: dict[str, Any] | None = data("permissionRequest", default=None)
    prompt: dict[str, Any] | None = data("promptRequest", default=None)
    resolved: bool = data("resolvedByHook", default=False)


class QuestionAsked(Event, of="user_input.requested"):
    request_id: str = data("requestId")
    call_id: str = data("toolCallId")
    question: str = data("question")
    choices: list[str] | None = data("choices", default=None)
    freeform: bool = data("allowFreeform", default=True)


class Answered(Event, of="permission.completed user_input.completed"):
    request_id: str = data("requestId")


class ApprovalAsked(Event, of="exit_plan_mode.requested"):
    request_id: str = data("requestId")
    summary: str = data("summary")
    text: str = data("planContent")
    recommended: str = data("recommendedAction")


class ApprovalGiven(Event, of="exit_plan_mode.completed"):
    approved: bool = data("approved", default=False)
    action: str = data("selectedAction")
    feedback: str = data("feedback")


def from_dict(raw: dict[str, Any]) -> Event:
    model = MODELS.get(raw["type"], Event)
    while True:
        try:
            return model.model_validate(raw)
        except ValidationError as invalid:
            raw = _without(raw, invalid.errors()[0]["loc"])


def _without(raw: dict[str, Any], path: tuple[int | str, ...]) -> dict[str, Any]:
    rest = dict(raw)
    inner = rest.pop(str(path[0]))
    if len(path) > 1 and isinstance(inner, dict) and path[1] in inner:
        rest[str(path[0])] = _without(inner, path[1:])
    return rest


def from_line(line: str) -> Event | None:
    """The event on a line of `events.jsonl`, or None if the line is damaged."""
    if line.startswith('{"type":"'):
        kind = line[9 : line.find('"', 9)]
        try:
            return MODELS.get(kind, Event).model_validate_json(line)
        except ValidationError:
            pass
    try:
        # The round trip mends halves of surrogate pairs, which the runtime writes where it cuts a text short.
        raw = json.loads(line)
        if "\\ud" in line or "\\uD" in line:
            raw = json.loads(json.dumps(raw, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return from_dict(raw) if isinstance(raw, dict) and isinstance(raw.get("type"), str) else None
