"""Who pays for the model: the account, the models that it offers, and what is left of its quota."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import listing, nearest, one_line

Billing = Literal["premium requests", "AI credits", "own provider"]
LOW_PERCENT = 10
SIGN_IN = "Sign in with `npx @github/copilot login`, or set COPILOT_GITHUB_TOKEN."
SIGN_IN_AGAIN = f"GitHub no longer accepts your sign-in. {SIGN_IN} Then quit, and resume this session."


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


def usable_model(name: str, offers: Sequence[ModelOffer]) -> ModelOffer:
    """Return the offer of this name, or refuse the name. The runtime would use its default model in silence."""
    usable = {offer.id: offer for offer in offers if not offer.disabled}
    if name in usable:
        return usable[name]
    if any(offer.id == name for offer in offers):
        cause = f"The model {name} is disabled by your account's Copilot policy."
    else:
        cause = f"Your account has no model {one_line(name, 80)}."
    if not usable:
        raise BadInput(f"{cause} It has no model that can be used.")
    raise BadInput(f"{cause} The nearest that you can use is {nearest(name, usable)}. Choose one with --model.")


def require_effort(effort: str, offer: ModelOffer) -> None:
    """Refuse a reasoning effort that the model does not take."""
    if offer.efforts is None or effort in offer.efforts:
        return
    if not offer.efforts:
        raise BadInput(f"The model {offer.id} takes no reasoning effort, so {one_line(effort, 80)} cannot be set.")
    raise BadInput(
        f"The model {offer.id} does not take the reasoning effort {one_line(effort, 80)}. "
        f"It takes {listing(offer.efforts, 10)}; the nearest is {nearest(effort, offer.efforts)}."
    )


def premium_requests(count: float) -> str:
    """Word a number of premium requests. It can have a fraction, because a multiplier can."""
    figure = f"{count:,.2f}".rstrip("0").rstrip(".")
    if figure == "1":
        return "1 premium request"
    return f"{figure} premium requests"
