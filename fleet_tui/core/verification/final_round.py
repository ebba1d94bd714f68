"""When the work has ended, every done todo gets a verdict on the files as they are."""

from fleet_tui.core.text import listing
from fleet_tui.core.verification.effects import Answer, Notify
from fleet_tui.core.verification.inputs import WorkEnded
from fleet_tui.core.verification.state import CutOff, FinalRound, Occasion, Passed, Regressed, UnderWay
from fleet_tui.core.verification.todos import check_if_unverified
from fleet_tui.core.verification.transition import Transition

MOST_ROUNDS = 2
"""A check that changes files expires every pass, its own too. One that always does so must not go on for ever."""


def begin(step: Transition, ended: WorkEnded) -> None:
    end(step)
    step.state.final_round = FinalRound(ended.ticket, ended.each_is_shared)
    for todo in step.plan.todos:
        check_if_unverified(step, todo)
        if not isinstance(step.state.verdict(todo), CutOff):
            continue
        if step.is_done(todo) or (ended.resumed and step.plan.status(todo) != "blocked"):
            step.queue(todo, Occasion())


def end(step: Transition) -> None:
    if step.state.final_round is not None:
        step.effects.append(Answer(step.state.final_round.ticket))
        step.state.final_round = None


def go_on(step: Transition) -> None:
    """Start the next round once all is quiet, or end if no pass has expired."""
    state = step.state
    if state.final_round is None or state.jobs:
        return
    if any(isinstance(entry.verdict, UnderWay) for entry in state.entries.values()):
        return
    expired = [todo for todo in step.plan.todos if _has_expired(step, todo)]
    if expired and state.final_round.number < MOST_ROUNDS:
        state.final_round = state.final_round._replace(number=state.final_round.number + 1)
        for todo in expired:
            step.queue(todo, Occasion(repeats=True))
        return
    if expired:
        step.effects.append(Notify(_keeps_changing(expired)))
    end(step)


def _has_expired(step: Transition, todo: str) -> bool:
    verdict = step.state.verdict(todo)
    if not (step.is_done(todo) and isinstance(verdict, Passed | Regressed)):
        return False
    return verdict.subject.files != step.state.world.files


def _keeps_changing(todos: list[str]) -> str:
    return (
        f"Files changed each time the checks ran, so the checks of {listing(todos)} have not run on the very last "
        "version. If a check writes files of its own, have git ignore them."
    )
