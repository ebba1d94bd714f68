"""The one way in which verification moves."""

from dataclasses import replace
from typing import assert_never

from fleet_tui.core.verification import calls, final_round, inputs, jobs, todos
from fleet_tui.core.verification.effects import Effect
from fleet_tui.core.verification.state import Occasion, State, Stop, ToolCall, UnderWay, World
from fleet_tui.core.verification.transition import Transition


def advance(state: State, happened: inputs.Input) -> tuple[State, list[Effect]]:
    """Return the state after this input, and what must be done about it. The given state is left as it was."""
    step = Transition(state)
    _take(step, happened)
    _settle(step)
    return step.state, step.effects


def _take(step: Transition, happened: inputs.Input) -> None:
    match happened:
        case World():
            todos.see(step, happened)
        case ToolCall() | Stop():
            step.state.arrivals[happened.ticket] = happened
        case inputs.Recalled():
            todos.recall(step, happened)
        case inputs.Approved():
            todos.approve(step)
        case inputs.Edited():
            todos.edit(step, happened)
        case inputs.AcceptAsked():
            todos.accept(step, happened.todo)
        case inputs.CheckAsked():
            step.queue(happened.todo, Occasion())
        case inputs.StopAsked():
            _stop_one(step, happened.todo)
        case inputs.StopAllAsked():
            _stop_all(step)
        case inputs.JobEnded():
            jobs.take_result(step, happened)
        case inputs.TimerRanOut():
            jobs.stop_waiting(step, happened.number)
        case inputs.WorkEnded():
            final_round.begin(step, happened)
        case inputs.Closed():
            step.state.closed = True
        case _:
            assert_never(happened)


def _settle(step: Transition) -> None:
    """Do all that has become due. It is the same after every input, so no order of inputs can leave anybody waiting."""
    world = step.state.world
    if step.state.closed:
        _stop_all(step)
        return
    if world.stopped:
        calls.release(step, set(world.stopped))
    if world.guarded and not world.halted:
        for todo in list(step.state.entries):
            todos.check_if_unverified(step, todo)
    calls.look_at_all(step)
    jobs.stop_unwanted(step)
    final_round.go_on(step)
    jobs.start_due(step)


def _stop_one(step: Transition, todo: str) -> None:
    if not isinstance(step.state.verdict(todo), UnderWay):
        return
    step.cut_off(todo)
    # An agent that waited behind somebody else's run must not start the check again.
    for ticket, claim in list(step.state.claims.items()):
        step.state.claims[ticket] = replace(claim, checked=claim.checked | {todo})


def _stop_all(step: Transition) -> None:
    state = step.state
    for todo in list(state.entries):
        step.cut_off(todo)
    calls.release(step, state.waiting_agents)
    final_round.end(step)
