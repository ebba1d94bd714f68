"""What a session cost: call by call or, in most older records, only as a total at each shutdown."""

from typing import Any

from fleet_tui.core import events
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.state import Agent, Run, Totals
from fleet_tui.core.text import version_numbers

LAST_BY_STRETCH = (1, 0, 10)
"""Up to this version a total is known to count its own stretch alone. From 1.0.78 it includes the earlier ones."""


@folds(events.Used)
def _used(run: Run, agent: Agent, event: events.Used) -> None:
    agent.counted += event.input_tokens + event.output_tokens
    agent.tokens = max(agent.counted, agent.tokens or 0)
    agent.model = event.model or agent.model
    if event.nano_credits is not None:
        agent.credits = (agent.credits or 0) + event.nano_credits / 1e9
    elif event.multiplier is not None and not event.own_provider:
        run.premium_requests = run.premium_requests or 0
        if event.initiator == "user":  # GitHub bills no call that an agent makes by itself
            run.premium_requests += event.multiplier
    run.quota = event.quota or run.quota
    run.sign_in_refused = False


def _count(metrics: Any, *path: str) -> int:
    for key in path:
        metrics = metrics.get(key) if isinstance(metrics, dict) else None
    return int(metrics) if isinstance(metrics, int | float) and 0 <= metrics < 1e24 else 0


def closed_with(run: Run, event: events.SessionClosed) -> None:
    found, old = event.models or {}, run.totals
    models = {
        name: (
            _count(one, "requests", "count"),
            _count(one, "usage", "inputTokens") + _count(one, "usage", "outputTokens"),
        )
        for name, one in found.items()
    }
    tokens = sum(tokens for _, tokens in models.values())
    credits = (event.nano_credits or sum(_count(one, "totalNanoAiu") for one in found.values())) / 1e9
    if not (tokens or credits):
        return
    version = version_numbers(run.runtime_version)
    by_stretch = () < version <= LAST_BY_STRETCH and event.nano_credits is None
    tokens_so_far = old.tokens + tokens
    credits_so_far = old.credits + credits
    premium_so_far = old.premium_requests + event.premium_requests
    if not by_stretch and all(_includes(models.get(name, (0, 0)), earlier) for name, earlier in old.models.items()):
        tokens_so_far -= old.last_tokens
        credits_so_far -= old.last_credits
        premium_so_far -= old.last_premium_requests
    run.totals = Totals(tokens_so_far, credits_so_far, models, tokens, credits, premium_so_far, event.premium_requests)
    if premium_so_far and not credits_so_far:  # the runtime counts them also for an account that pays in credits
        run.premium_requests = max(premium_so_far, run.premium_requests or 0)
    run.unassigned_tokens = max(0, tokens_so_far - sum(agent.tokens or 0 for agent in run.agents))
    run.unassigned_credits = max(0, credits_so_far - sum(agent.credits or 0 for agent in run.agents))


def _includes(later: tuple[int, int], earlier: tuple[int, int]) -> bool:
    """Each is a model's requests and tokens."""
    return later == earlier or (later[0] > earlier[0] and later[1] > earlier[1])
