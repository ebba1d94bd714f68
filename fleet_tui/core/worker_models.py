"""Chooses a worker's model. Only the user's flags and what they have approved can change it."""

from collections.abc import Sequence

from fleet_tui.core.account import ModelOffer, why_unusable
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.team import model_in


def model_for(run: Run, todos: Sequence[str]) -> str:
    """Return the model for a new worker of these todos, or nothing to leave that to the parent."""
    if any(_awaits_its_last_worker(run, todo) for todo in todos):
        return run.team.escalate
    approved = [model_in(run.approved[todo].description) for todo in todos if todo in run.approved]
    return next(filter(None, approved), run.team.worker_model)


def _awaits_its_last_worker(run: Run, todo: str) -> bool:
    if todo not in run.escalated or not run.team.escalate:
        return False
    since = [worker for worker in facts(run).attempts.get(todo, ()) if worker.started > run.escalated[todo]]
    return all(worker.is_replaced for worker in since)


def named_models(run: Run) -> dict[str, list[str]]:
    """Return each model that the plan names, with the todos that are still to be done on it."""
    named: dict[str, list[str]] = {}
    for todo in facts(run).goal_plan.todos.values():
        if todo.status != "done" and (model := model_in(todo.description)):
            named.setdefault(model, []).append(todo.id)
    return named


def why_not(run: Run, model: str) -> str:
    """Say why the account cannot use the model. A provider of the user's own has no list to judge by."""
    return "" if run.offers is None else why_unusable(model, run.offers)


def with_multiplier(model: str, offers: Sequence[ModelOffer] | None) -> str:
    multiplier = multiplier_of(model, offers)
    return model if multiplier is None else f"{model} ({multiplier:g}×)"


def multiplier_of(model: str, offers: Sequence[ModelOffer] | None) -> float | None:
    return next((offer.multiplier for offer in offers or () if offer.id == model), None)
