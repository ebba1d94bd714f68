"""The user's replies to permission requests and questions."""

from fleet_tui.core import commands, messages
from fleet_tui.core.agents import Request
from fleet_tui.core.errors import Failure
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import answers

GONE = "It has been answered already, or its worker has ended."


def _request_of(command: commands.Reply, parts: Parts) -> Request:
    if command.request not in parts.run.requests:
        raise Failure(GONE)
    return parts.run.requests[command.request]


@handle.register
async def _allow(command: commands.Allow, parts: Parts) -> None:
    request = _request_of(command, parts)
    if request.check_of and request.kind == "shell":  # The check will run again, and need not ask each time.
        parts.steps.consent_to([parts.run.checks[request.check_of].command])
    await parts.recording.before_allowing(request)
    if not await answers.allow(parts.connection, request, for_session=command.for_session):
        raise Failure(GONE)


@handle.register
async def _deny(command: commands.Deny, parts: Parts) -> None:
    request = _request_of(command, parts)
    if not await answers.reject(parts.connection, request.id, command.reason or messages.DENIED):
        raise Failure(GONE)


@handle.register
async def _answer(command: commands.Answer, parts: Parts) -> None:
    request = _request_of(command, parts)
    for policy in parts.policies:
        if policy.take_answer(request, command.text):
            return
    if not await answers.answer_question(parts.connection, request, command.text):
        raise Failure(GONE)
