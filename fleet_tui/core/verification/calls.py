"""Decides what becomes of each agent that is held, at a tool call or at the end of its turn.

A worker marks its todo done before it stops, and a waking parent starts a dependent at once. So the check runs while
the call that claims `done` is held, and a failure refuses that call.
"""

from dataclasses import replace
from typing import NamedTuple

from fleet_tui.core import messages
from fleet_tui.core.agents import PARENT
from fleet_tui.core.text import joined
from fleet_tui.core.verification.effects import Answer
from fleet_tui.core.verification.state import (
    Accepted,
    Claim,
    CutOff,
    DoneBefore,
    Failed,
    Occasion,
    Passed,
    ReviewStep,
    SentBack,
    Settled,
    Stop,
    ToolCall,
    Unchecked,
    UnderWay,
)
from fleet_tui.core.verification.todos import is_guarded
from fleet_tui.core.verification.transition import Transition


class Standing(NamedTuple):
    """This is how one todo of a claim stands. It may be done if it is neither waited for nor refused."""

    waiting: bool = False
    refusal: str = ""


def look_at_all(step: Transition) -> None:
    """Answer everybody who can be answered. The end of a postponed claim lets its agent's next call be looked at."""
    for ticket, claim in list(step.state.claims.items()):
        _pursue(step, ticket, claim)
    for ticket, arrival in list(step.state.arrivals.items()):
        if isinstance(arrival, Stop):
            _admit_stop(step, arrival)
        else:
            _admit_call(step, arrival)
        if ticket in step.state.claims:
            _pursue(step, ticket, step.state.claims[ticket])


def release(step: Transition, agents: set[str]) -> None:
    """Give up all that these agents wait for, since they have been stopped."""
    state = step.state
    for todo, entry in list(state.entries.items()):
        if isinstance(entry.verdict, UnderWay) and entry.verdict.occasion.claimed_by in agents:
            step.cut_off(todo)
    for ticket, claim in list(state.claims.items()):
        if claim.agent in agents:
            del state.claims[ticket]
            if claim.kind == "call":
                step.effects.append(Answer(ticket, messages.CHECK_STOPPED))
            elif claim.kind == "stop":
                step.effects.append(Answer(ticket))
    for arrival in list(state.arrivals.values()):
        if arrival.agent in agents:
            _answer(step, arrival, messages.CALL_STOPPED if isinstance(arrival, ToolCall) else "")


def _answer(step: Transition, arrival: ToolCall | Stop, refusal: str = "") -> None:
    del step.state.arrivals[arrival.ticket]
    step.effects.append(Answer(arrival.ticket, refusal))


def _attempts(step: Transition, todos: list[str] | tuple[str, ...]) -> dict[str, int]:
    return {todo: step.state.entry(todo).attempt for todo in todos}


def _failure_of(step: Transition, todo: str | None) -> str:
    """Return what an agent is told of the todo's failure, or nothing if that is no longer its verdict."""
    if todo is None:
        return ""
    verdict = step.state.verdict(todo)
    if isinstance(verdict, SentBack):
        neighbours = {one.label: one.files for one in verdict.neighbours}
        return messages.sent_back(todo, verdict.result, neighbours, to_a_worker=verdict.agent != PARENT)
    if isinstance(verdict, Failed):
        return messages.gave_up(todo, verdict.result)
    return ""


def _expect_a_fix(step: Transition, agent: str, todo: str) -> None:
    """A worker that ends its turn without another call is told again. The parent may stop to ask the user."""
    if agent != PARENT and isinstance(step.state.verdict(todo), SentBack):
        step.state.unheeded[agent] = todo


# A tool call


def _admit_call(step: Transition, call: ToolCall) -> None:
    state = step.state
    postponed = [claim for claim in state.claims.values() if claim.agent == call.agent and claim.kind == "postponed"]
    if any(claim.after_reply is None for claim in postponed):
        return
    state.unheeded.pop(call.agent, None)
    untold = state.untold.pop(call.agent, None)
    if untold is not None and (failure := _failure_of(step, untold)):
        _expect_a_fix(step, call.agent, untold)
        _answer(step, call, failure)
        return
    if with_checks := [todo for todo in call.removes if is_guarded(step, todo)]:
        _answer(step, call, messages.cannot_remove(with_checks))
        return
    if blocked := [todo for todo in call.finishes if state.entry(todo).blocked_by_user]:
        _answer(step, call, messages.set_aside(blocked[0], "blocked"))
        return
    dependencies = _dependencies(step, call)
    if dependencies.waiting:
        state.arrivals[call.ticket] = replace(call, has_waited=True)
    elif dependencies.refusal:
        _answer(step, call, dependencies.refusal)
    else:
        _claim_by_call(step, call)


def _unverified_before(step: Transition, todo: str, besides: tuple[str, ...] = ()) -> list[str]:
    """Return the todos that this one depends on, directly or not, and that have a check which has not passed."""
    unverified = []
    for needed in step.plan.graph.before(todo):
        if needed in step.state.world.dropped:
            continue
        entry = step.state.entry(needed)
        if entry.steps and needed not in besides and not isinstance(entry.verdict, Settled):
            unverified.append(needed)
    return unverified


def _dependencies(step: Transition, call: ToolCall) -> Standing:
    """A call waits for a check that no other agent has asked for. Any other unverified dependency refuses it."""
    waiting = False
    for todo in (*call.starts, *call.finishes):
        unverified = _unverified_before(step, todo, besides=(*call.together, *call.finishes))
        for needed in unverified:
            is_idle = isinstance(step.state.verdict(needed), Unchecked | CutOff)
            if is_idle and step.is_done(needed) and not call.has_waited:
                step.queue(needed, Occasion())
            verdict = step.state.verdict(needed)
            if not isinstance(verdict, UnderWay) or verdict.occasion.claimed_by is not None:
                return Standing(refusal=messages.must_wait(todo, unverified))
            waiting = True
    return Standing(waiting=waiting)


def _claim_by_call(step: Transition, call: ToolCall) -> None:
    state = step.state
    attempts = _attempts(step, call.finishes)
    to_check = [todo for todo in call.finishes if _needs_its_check(step, todo)]
    has_review = any(ReviewStep() in state.entry(todo).steps for todo in to_check)
    if call.has_unread and call.finishes:
        _defer(step, call, messages.until_it_has_read(list(call.finishes)))
    elif has_review and call.ends_its_work:
        _defer(step, call, messages.until_the_report(to_check))
    elif not to_check:
        _answer(step, call)
    elif call.beside_edits:
        reply = state.world.replies.get(call.agent)
        state.claims[call.ticket] = Claim("postponed", call.agent, attempts, frozenset(attempts), after_reply=reply)
        _answer(step, call, messages.postponed(to_check))
    else:
        del state.arrivals[call.ticket]
        state.claims[call.ticket] = Claim("call", call.agent, attempts, starts=call.starts)


def _defer(step: Transition, call: ToolCall, why: str) -> None:
    """Refuse the call, and take the end of the worker's turn for its claim."""
    step.state.deferred[call.agent] = {**step.state.deferred.get(call.agent, {}), **_attempts(step, call.finishes)}
    _answer(step, call, why)


def _needs_its_check(step: Transition, todo: str) -> bool:
    entry = step.state.entry(todo)
    return bool(entry.steps) and not isinstance(entry.verdict, Accepted | DoneBefore)


# The end of a turn


def _admit_stop(step: Transition, stop: Stop) -> None:
    state = step.state
    if any(claim.agent == stop.agent and claim.kind == "postponed" for claim in state.claims.values()):
        return
    unheeded = state.unheeded.pop(stop.agent, None)
    untold = state.untold.pop(stop.agent, None)
    if failure := _failure_of(step, untold) or _failure_of(step, unheeded):
        _answer(step, stop, failure)
        return
    if stop.agent == PARENT:
        _answer(step, stop)
        return
    sent_back = [
        todo
        for todo, entry in state.entries.items()
        if isinstance(entry.verdict, SentBack) and entry.verdict.agent == stop.agent
    ]
    del state.arrivals[stop.ticket]
    deferred = state.deferred.pop(stop.agent, {})
    attempts = {**_attempts(step, [*sent_back, *stop.todos]), **deferred}
    state.claims[stop.ticket] = Claim("stop", stop.agent, attempts, marks=frozenset([*sent_back, *deferred]))


def _is_checked_at_a_stop(step: Transition, todo: str) -> bool:
    if step.plan.status(todo) not in ("pending", "in_progress"):
        return False
    return not isinstance(step.state.verdict(todo), CutOff) and not _unverified_before(step, todo)


# A claim


def _pursue(step: Transition, ticket: int, claim: Claim) -> None:
    """Go through the claim's todos in order, until one must be waited for or is refused."""
    if claim.after_reply is not None:
        if step.state.world.replies.get(claim.agent) == claim.after_reply:
            return
        step.state.claims[ticket] = replace(claim, after_reply=None)
    cleared = []
    for todo in claim.attempts:
        if claim.kind == "stop" and not _is_checked_at_a_stop(step, todo):
            continue
        standing = _standing(step, ticket, todo)
        if standing.waiting:
            return
        if not standing.refusal:
            cleared.append(todo)
            if todo in claim.marks:
                step.mark(todo, "done")
        elif claim.kind != "stop" or _is_sent_back(step, claim, todo):
            _refuse(step, ticket, todo, standing.refusal, cleared)
            return
    _let_through(step, ticket)


def _is_sent_back(step: Transition, claim: Claim, todo: str) -> bool:
    entry = step.state.entry(todo)
    return isinstance(entry.verdict, SentBack) and entry.attempt == claim.attempts[todo]


def _standing(step: Transition, ticket: int, todo: str) -> Standing:
    claim = step.state.claims[ticket]
    entry = step.state.entry(todo)
    verdict = entry.verdict
    if isinstance(verdict, Accepted | DoneBefore):
        return Standing()
    if entry.attempt != claim.attempts[todo]:
        return Standing(refusal=messages.set_aside(todo, step.plan.status(todo)))
    if not entry.steps:
        return Standing()
    if isinstance(verdict, UnderWay):
        return Standing(waiting=True)
    if todo in claim.checked and not isinstance(verdict, Unchecked):
        if isinstance(verdict, Settled):
            return Standing()
        return Standing(refusal=_failure_of(step, todo) or messages.CHECK_STOPPED)
    if isinstance(verdict, Passed | Failed) and verdict.subject.files == step.state.world.files:
        if isinstance(verdict, Passed):
            return Standing()
        if claim.agent in entry.failures:
            return Standing(refusal=_failure_of(step, todo))
    step.queue(todo, Occasion(claimed_by=claim.agent))
    step.state.claims[ticket] = replace(claim, checked=claim.checked | {todo})
    return Standing(waiting=True)


def _refuse(step: Transition, ticket: int, todo: str, refusal: str, cleared: list[str]) -> None:
    claim = step.state.claims.pop(ticket)
    if claim.kind == "postponed":
        step.state.untold[claim.agent] = todo
        return
    if claim.kind == "call":
        for earlier in cleared:
            step.mark(earlier, "done")
        _expect_a_fix(step, claim.agent, todo)
    step.effects.append(Answer(ticket, refusal))


def _let_through(step: Transition, ticket: int) -> None:
    claim = step.state.claims.pop(ticket)
    if claim.kind == "stop":
        failed = [todo for todo in claim.attempts if isinstance(step.state.verdict(todo), Failed)]
        step.effects.append(Answer(ticket, truth=joined(*(_failure_of(step, todo) for todo in failed))))
    elif claim.kind == "call":
        step.effects.append(Answer(ticket, _why_not_start(step, claim.starts)))


def _why_not_start(step: Transition, todos: tuple[str, ...]) -> str:
    """A dependency can have lost its verdict while the call was held."""
    for todo in todos:
        if unverified := _unverified_before(step, todo):
            return messages.must_wait(todo, unverified)
    return ""
