"""Finding out whether a model can be reached, on whose account, and which models that account has."""

from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
from copilot import CopilotClient, CopilotSession, rpc

from fleet_tui.core import updates
from fleet_tui.core.account import SIGN_IN, Account, Billing, ModelOffer, Quota, require_effort, usable_model
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.text import one_line
from fleet_tui.session.live.client import NO_MODEL, failing_as
from fleet_tui.session.options import Options, provider

TOKEN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
"""The runtime takes the first of these that is set, in place of a stored sign-in."""
CLASSIC_PREFIX = "ghp_"
AUTO = "auto"
QUOTA = "premium_interactions"


class Access(NamedTuple):
    name: str
    """The account or the provider, worded for the user."""
    offers: list[ModelOffer] | None
    """A provider of the user's own has no list of models."""


async def check_access(client: CopilotClient, options: Options, model: str) -> Access:
    """Return who pays for the model. Raise if nobody can, or if the account cannot use this model."""
    if own := provider(options.env):
        if not (model or own.get("model_id") or own.get("wire_model")):
            raise BadInput("A provider of your own needs a model: pass --model, or set COPILOT_MODEL.")
        return Access(f"your provider at {_without_password(own['base_url'])}", None)
    with failing_as(RuntimeFault, "The sign-in could not be checked"):
        status = await client.get_auth_status()
    if not status.isAuthenticated:
        raise RuntimeFault(_why_not_signed_in(options, status.host, status.statusMessage))
    # The runtime calls any token authenticated. Only a call to the API shows whether GitHub does too.
    offers = await list_models(client, options)
    if model:
        usable_model(model, offers)
    host = (status.host or "GitHub").removeprefix("https://")
    return Access(f"{status.login or 'a token'} at {host}", offers)


def _without_password(url: str) -> str:
    """Leave out the parts of an address that can hold a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "an address that cannot be read"
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def _token_variables(options: Options) -> list[str]:
    if options.connect:  # that runtime has an environment of its own
        return []
    return [name for name in TOKEN_VARIABLES if options.env.get(name)]


def _why_not_signed_in(options: Options, host: str | None, message: str | None) -> str:
    for name in _token_variables(options):
        if options.env[name].startswith(CLASSIC_PREFIX):
            return (
                f"{name} holds a classic token ({CLASSIC_PREFIX}…), which Copilot does not accept. "
                "Use a fine-grained token with the permission Copilot Requests, "
                "or sign in with `npx @github/copilot login`."
            )
    if said := ": ".join(filter(None, [host, message])):
        return f"{NO_MODEL}\nThe runtime says: {one_line(said, 400)}"
    return NO_MODEL


async def list_models(client: CopilotClient, options: Options) -> list[ModelOffer]:
    try:
        listed = await client.rpc.models.list(rpc.ModelsListRequest())
    except Exception as error:
        raise RuntimeFault(_why_no_models(options, str(error))) from error
    return [_offer(model) for model in listed.models]


def _why_no_models(options: Options, error: str) -> str:
    """The runtime gives the cause only as JSON inside its error's text."""
    cause = one_line(error.rpartition("failed with message: ")[2], 300)
    if '"status":401' in error:
        variables = [name for name in _token_variables(options) if not options.env[name].startswith(CLASSIC_PREFIX)]
        if variables:
            return (
                f"GitHub rejects the token in {variables[0]} (401): it may have expired or been revoked. "
                "Replace it, or unset it and sign in with `npx @github/copilot login`."
            )
        return f"GitHub rejects your sign-in (401): it may have expired or been revoked. {SIGN_IN}"
    if '"status":403' in error:
        return f"GitHub does not let this account or token use Copilot (403). {SIGN_IN}\nThe runtime says: {cause}"
    return (
        "GitHub's Copilot API does not answer, so the sign-in could not be checked. "
        f"Check your network and proxy, and try again.\nThe runtime says: {cause}"
    )


def _offer(model: rpc.Model) -> ModelOffer:
    if model.id == AUTO:
        return ModelOffer(AUTO)
    return ModelOffer(
        model.id,
        multiplier=model.billing.multiplier if model.billing else None,
        disabled=model.policy is not None and model.policy.state.value == "disabled",
        efforts=tuple(model.supported_reasoning_efforts or ()),
    )


async def model_in_use(session: CopilotSession) -> str:
    """Until its first message, a session that was given no model names none. Its list has the default first."""
    if chosen := (await session.rpc.model.get_current()).model_id:
        return chosen
    return next((str(model["id"]) for model in (await session.rpc.model.list()).list), "")


async def read_account(session: CopilotSession, access: Access) -> updates.AccountRead:
    model = await model_in_use(session)
    if access.offers is None:
        return updates.AccountRead(Account(access.name, "own provider", model), None)
    state = await session.rpc.quota.get()
    billing: Billing = "AI credits" if state.is_tbb_user else "premium requests"
    quota = None
    if snapshot := state.snapshots.get(QUOTA):
        quota = msgspec.convert(snapshot.to_dict(), Quota)
    return updates.AccountRead(Account(access.name, billing, model), quota)


def check_effort(effort: str, model: str, access: Access) -> None:
    for offer in access.offers or ():
        if offer.id == model:
            require_effort(effort, offer)
