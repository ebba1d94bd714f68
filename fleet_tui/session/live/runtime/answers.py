"""Answers what the runtime waits for. Each function returns whether it was still waiting."""

from typing import Any

from copilot import rpc

from fleet_tui.core import updates
from fleet_tui.core.agents import Request
from fleet_tui.session.live.runtime.connection import Connection


async def allow(connection: Connection, request: Request, *, for_session: bool = False) -> bool:
    if for_session and request.session_rule:
        is_for_every_write = request.session_rule == {"approval": {"kind": "write"}}
        connection.emit(updates.AllowedForTheSession("write" if is_for_every_write else f"{request.kind}(some)"))
        return await _decide(connection, request.id, {"kind": "approve-for-session", **request.session_rule})
    return await _decide(connection, request.id, {"kind": "approve-once"})


async def reject(connection: Connection, request: str, reason: str) -> bool:
    """A bare rejection would abort the asker's whole turn. With a reason it can find another way."""
    return await _decide(connection, request, {"kind": "reject", "feedback": reason})


async def _decide(connection: Connection, request: str, decision: dict[str, Any]) -> bool:
    session = await connection.session()
    answer = rpc.PermissionDecisionRequest.from_dict({"requestId": request, "result": decision})
    result = await session.rpc.permissions.handle_pending_permission_request(answer)
    connection.emit(updates.RequestAnswered(request))
    return result.success


async def answer_question(connection: Connection, request: Request, text: str) -> bool:
    session = await connection.session()
    response = rpc.UIUserInputResponse(text, was_freeform=text not in request.choices)
    result = await session.rpc.ui.handle_pending_user_input(rpc.UIHandlePendingUserInputRequest(request.id, response))
    connection.emit(updates.RequestAnswered(request.id))
    return result.success


async def approve_plan(connection: Connection, request: str, action: str) -> bool:
    response = rpc.UIExitPlanModeResponse(True, selected_action=rpc.UIExitPlanModeAction(action))
    return await _decide_on_plan(connection, request, response)


async def refuse_plan(connection: Connection, request: str, feedback: str) -> bool:
    return await _decide_on_plan(connection, request, rpc.UIExitPlanModeResponse(False, feedback=feedback))


async def _decide_on_plan(connection: Connection, request: str, response: rpc.UIExitPlanModeResponse) -> bool:
    session = await connection.session()
    answer = rpc.UIHandlePendingExitPlanModeRequest(request, response)
    result = await session.rpc.ui.handle_pending_exit_plan_mode(answer)
    return result.success
