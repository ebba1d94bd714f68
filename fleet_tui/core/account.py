"""Who pays for the model: the account, the models that it offers, and what is left of its quota."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import listing, nearest, one_line

Billing = Literal["premium requests", "AI credits", "own provider"]
LOW_PERCENT = 10
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""The reasoning efforts, from the least to the most."""
SIGN_IN = "Sign in with `npx @github/copilot login`, or set COPILOT_GITHUB_TOKEN."
SIGN_IN_AGAIN = f"GitHub no longer accepts your sign-in. {SIGN_IN} Then quit, and resume this session."
SIGN_IN_DURING_A_PAUSE = (
    "Sign in with `npx @github/copilot login`. For a new token or key in a variable, quit and resume."
)


class Account(NamedTuple):
    name: str
    """It is worded for the user, as in `octocat at github.com`."""
    billing: Billing
    model: str
    """The model that the session was opened with."""


class Quota(msgspec.Struct, frozen=True):
    """The account's allowance for this month, as the runtime reports it."""

    percent_left: float = msgspec.field(name="remainingPercentage", default=100)
    entitlement: float = msgspec.field(name="entitlementRequests", default=0)
    unlimited: bool = msgspec.field(name="isUnlimitedEntitlement", default=False)
    overage_allowed: bool = msgspec.field(name="overageAllowedWithExhaustedQuota", default=False)
    reset_date: str | None = msgspec.field(name="resetDate", default=None)
    reset_milliseconds: float | None = msgspec.field(name="resetDateEpochMs", default=None)

    @property
    def reset(self) -> float:
        """Return when it is renewed, or 0 if that is not known. The runtime has two ways of saying so."""
        if self.reset_milliseconds:
            return self.reset_milliseconds / 1000
        try:
            return datetime.fromisoformat(self.reset_date or "").timestamp()
        except ValueError:
            return 0

    @property
    def is_low(self) -> bool:
        return not self.unlimited and self.entitlement > 0 and self.percent_left <= LOW_PERCENT

    @property
    def warning(self) -> str:
        """Return a warning if little is left, and otherwise nothing."""
        if not self.is_low:
            return ""
        if self.percent_left <= 0:
            left = "Your Copilot quota is used up."
        else:
            left = f"Only {self.percent_left:.3g}% of your Copilot quota is left."
        if self.overage_allowed:
            return f"{left} GitHub bills what goes beyond it."
        return f"{left} GitHub refuses calls that go beyond it."


class ModelOffer(NamedTuple):
    """A model in the account's list."""

    id: str
    multiplier: float | None = None
    """How many premium requests one request to it counts as."""
    disabled: bool = False
    efforts: tuple[str, ...] | None = None
    """The reasoning efforts that it takes. They are not known for `auto`, which picks a model for each request."""


class ModelRefused(BadInput):
    """The account cannot use a model, or not with this effort. The user can choose another from `offers`."""

    def __init__(self, message: str, offers: Sequence[ModelOffer]) -> None:
        super().__init__(message)
        self.offers = list(offers)


def why_unusable(name: str, offers: Sequence[ModelOffer]) -> str:
    """Say why the account cannot use this model, and name the nearest. Say nothing if it can."""
    usable = [offer.id for offer in offers if not offer.disabled]
    if name in usable:
        return ""
    if any(offer.id == name for offer in offers):
        cause = f"The model {name} is disabled by your account's Copilot policy."
    else:
        cause = f"Your account has no model {one_line(name, 80)}."
    if not usable:
        return f"{cause} It has no model that can be used."
    return f"{cause} The nearest that you can use is {nearest(name, usable)}."


def usable_model(name: str, offers: Sequence[ModelOffer]) -> ModelOffer:
    """Return the offer of this name, or refuse the name. The runtime would use its default model in silence."""
    usable = {offer.id: offer for offer in offers if not offer.disabled}
    if name in usable:
        return usable[name]
    advice = " Choose one with --model." if usable else ""
    raise ModelRefused(why_unusable(name, offers) + advice, offers)


def require_effort(effort: str, model: str, offers: Sequence[ModelOffer]) -> None:
    """Refuse a reasoning effort that the model does not take."""
    taken = usable_model(model, offers).efforts
    if taken is None:  # If the model that `auto` picks does not take the effort, the runtime drops it in silence.
        taken = _efforts_in_common(offers)
    if effort in taken:
        return
    shown = one_line(effort, 80)
    if not taken:
        raise ModelRefused(f"The model {model} takes no reasoning effort, so {shown} cannot be set.", offers)
    raise ModelRefused(
        f"The model {model} does not take the reasoning effort {shown}. "
        f"It takes {listing(taken, 10)}; the nearest is {_nearest_effort(effort, taken)}.",
        offers,
    )


def _efforts_in_common(offers: Sequence[ModelOffer]) -> tuple[str, ...]:
    """Return the efforts that every usable model takes, among the models that take any."""
    of_each_model = [offer.efforts for offer in offers if offer.efforts and not offer.disabled]
    if not of_each_model:
        return ()
    return tuple(effort for effort in of_each_model[0] if all(effort in efforts for efforts in of_each_model))


def _nearest_effort(effort: str, taken: Sequence[str]) -> str:
    """Return the nearest on the scale. Of two that are equally near, it is the one towards `medium`."""
    on_the_scale = [candidate for candidate in taken if candidate in EFFORTS]
    if effort not in EFFORTS or not on_the_scale:
        return nearest(effort, taken)
    return min(on_the_scale, key=lambda candidate: (_steps(candidate, effort), _steps(candidate, "medium")))


def _steps(effort: str, other: str) -> int:
    return abs(EFFORTS.index(effort) - EFFORTS.index(other))


def premium_requests(count: float) -> str:
    """Word a number of premium requests. It can have a fraction, because a multiplier can."""
    figure = f"{count:,.2f}".rstrip("0").rstrip(".")
    if figure == "1":
        return "1 premium request"
    return f"{figure} premium requests"
