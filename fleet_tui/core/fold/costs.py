"""Folds what a session cost. It is recorded call by call or, in most older records, as a total at each shutdown."""

from itertools import pairwise
from typing import Any

from fleet_tui.core import events
from fleet_tui.core.agents import Agent
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.workers import note_an_answer
from fleet_tui.core.records import Shutdown
from fleet_tui.core.state import Run
from fleet_tui.core.team import Spent
from fleet_tui.core.text import version_numbers

LAST_BY_STRETCH = (1, 0, 10)
"""Up to this version a total is known to count its own stretch alone."""
FIRST_CARRYING_OVER = (1, 0, 78)
"""From this version on a total includes the earlier ones, unless a crash has lost them."""

ModelUsage = dict[str, tuple[int, int]]
"""The requests and the tokens of each model."""


@folds(events.Used)
def _used(run: Run, agent: Agent, event: events.Used) -> None:
    note_an_answer(run, agent)
    agent.counted += event.input_tokens + event.output_tokens
    agent.tokens = max(agent.counted, agent.tokens or 0)
    if event.model:
        agent.model = event.model
    spent = spent_by(event)
    count_for_model(run, event.model or agent.model, spent)
    if event.nano_credits is not None:
        agent.credits = (agent.credits or 0) + spent.credits
    elif event.multiplier is not None and not event.own_provider:
        run.premium_requests = (run.premium_requests or 0) + spent.premium_requests
    if event.quota:
        run.quota = event.quota
    run.sign_in_refused = False


def spent_by(event: events.Used) -> Spent:
    tokens = event.input_tokens + event.output_tokens
    if event.nano_credits is not None:
        return Spent(tokens, credits=event.nano_credits / 1e9)
    if event.multiplier and event.initiator == "user" and not event.own_provider:
        return Spent(tokens, premium_requests=event.multiplier)
    return Spent(tokens)  # GitHub bills no call that an agent makes by itself.


def count_for_model(run: Run, model: str, spent: Spent) -> None:
    run.spent_by_model[model] = run.spent_by_model.get(model, Spent()).plus(spent)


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

    is_by_stretch = _counts_own_stretch(run, event)
    shutdown = Shutdown(tokens, credits, event.premium_requests, models, run.runtime_version, is_by_stretch)
    run.shutdowns.append(shutdown)
    counted = _not_included_in_a_later(run.shutdowns)
    tokens_so_far = sum(one.tokens for one in counted)
    credits_so_far = sum(one.credits for one in counted)
    premium_so_far = sum(one.premium_requests for one in counted)

    if premium_so_far and not credits_so_far:  # The runtime counts them also for an account that pays in credits.
        with_reviews = premium_so_far + run.spent_on_reviews.premium_requests
        run.premium_requests = max(with_reviews, run.premium_requests or 0)
    assigned_tokens = sum(agent.tokens or 0 for agent in run.agents)
    assigned_credits = sum(agent.credits or 0 for agent in run.agents)
    run.unassigned_tokens = max(0, tokens_so_far - assigned_tokens)
    run.unassigned_credits = max(0, credits_so_far - assigned_credits)


def _not_included_in_a_later(shutdowns: list[Shutdown]) -> list[Shutdown]:
    """Return the shutdowns whose totals add up to the whole cost.

    A version of the runtime counts in one way throughout. Where that way is not known, one total that cannot include
    the one before it decides for all: the others of that version are larger only by chance.
    """
    steps = list(pairwise(shutdowns))
    versions_by_stretch = {later.version for earlier, later in steps if not _includes(later.models, earlier.models)}
    counted = []
    for earlier, later in steps:
        is_known_to_carry_over = version_numbers(later.version) >= FIRST_CARRYING_OVER
        is_by_stretch = later.is_by_stretch or (later.version in versions_by_stretch and not is_known_to_carry_over)
        if is_by_stretch or not _includes(later.models, earlier.models):
            counted.append(earlier)
    return [*counted, shutdowns[-1]]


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
