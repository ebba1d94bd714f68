"""Folds what a session cost. It is recorded call by call or, in most older records, as a total at each shutdown."""

from typing import Any

from fleet_tui.core import events
from fleet_tui.core.agents import Agent
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.state import Run, Totals
from fleet_tui.core.text import version_numbers

LAST_BY_STRETCH = (1, 0, 10)
"""Up to this version a total is known to count its own stretch alone. From 1.0.78 it includes the earlier ones."""

ModelUsage = dict[str, tuple[int, int]]
"""The requests and the tokens of each model."""


@folds(events.Used)
def _used(run: Run, agent: Agent, event: events.Used) -> None:
    agent.counted += event.input_tokens + event.output_tokens
    agent.tokens = max(agent.counted, agent.tokens or 0)
    if event.model:
        agent.model = event.model
    if event.nano_credits is not None:
        agent.credits = (agent.credits or 0) + event.nano_credits / 1e9
    elif event.multiplier is not None and not event.own_provider:
        if not run.premium_requests:
            run.premium_requests = 0
        if event.initiator == "user":  # GitHub bills no call that an agent makes by itself.
            run.premium_requests += event.multiplier
    if event.quota:
        run.quota = event.quota
    run.sign_in_refused = False


def closed_with(run: Run, event: events.SessionClosed) -> None:
    """Add the cost that a shutdown reports to the run's totals."""
    metrics = event.models or {}
    models = {name: _requests_and_tokens(of_model) for name, of_model in metrics.items()}
    tokens = sum(model_tokens for _, model_tokens in models.values())
    nano_credits = event.nano_credits
    if not nano_credits:
        nano_credits = sum(_count(of_model, "totalNanoAiu") for of_model in metrics.values())
    credits = nano_credits / 1e9
    if not tokens and not credits:
        return

    earlier = run.totals
    tokens_so_far = earlier.tokens + tokens
    credits_so_far = earlier.credits + credits
    premium_so_far = earlier.premium_requests + event.premium_requests
    if not _counts_own_stretch(run, event) and _includes(models, earlier.models):
        tokens_so_far -= earlier.last_tokens
        credits_so_far -= earlier.last_credits
        premium_so_far -= earlier.last_premium_requests
    run.totals = Totals(
        tokens=tokens_so_far,
        credits=credits_so_far,
        models=models,
        last_tokens=tokens,
        last_credits=credits,
        premium_requests=premium_so_far,
        last_premium_requests=event.premium_requests,
    )

    if premium_so_far and not credits_so_far:  # The runtime counts them also for an account that pays in credits.
        run.premium_requests = max(premium_so_far, run.premium_requests or 0)
    assigned_tokens = sum(agent.tokens or 0 for agent in run.agents)
    assigned_credits = sum(agent.credits or 0 for agent in run.agents)
    run.unassigned_tokens = max(0, tokens_so_far - assigned_tokens)
    run.unassigned_credits = max(0, credits_so_far - assigned_credits)


def _requests_and_tokens(metrics: Any) -> tuple[int, int]:
    requests = _count(metrics, "requests", "count")
    tokens = _count(metrics, "usage", "inputTokens") + _count(metrics, "usage", "outputTokens")
    return requests, tokens


def _count(metrics: Any, *path: str) -> int:
    """Return the number at this path of keys, or 0 if no sensible one is there."""
    value = metrics
    for key in path:
        if not isinstance(value, dict):
            return 0
        value = value.get(key)
    if isinstance(value, int | float) and 0 <= value < 1e24:
        return int(value)
    return 0


def _counts_own_stretch(run: Run, event: events.SessionClosed) -> bool:
    """Tell whether a total is known to count only what was used since the session was last opened."""
    version = version_numbers(run.runtime_version)
    if not version:
        return False
    return version <= LAST_BY_STRETCH and event.nano_credits is None


def _includes(later: ModelUsage, earlier: ModelUsage) -> bool:
    """Tell whether the later total can include the earlier: each model's figures are the same, or both have grown."""
    for name, (earlier_requests, earlier_tokens) in earlier.items():
        requests, tokens = later.get(name, (0, 0))
        same = requests == earlier_requests and tokens == earlier_tokens
        grown = requests > earlier_requests and tokens > earlier_tokens
        if not same and not grown:
            return False
    return True
