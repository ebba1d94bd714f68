"""Finds out whether a model can be reached, on whose account, and which models that account has."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec
from copilot import CopilotClient, CopilotSession, rpc

from fleet_tui.core import updates
from fleet_tui.core.account import SIGN_IN, Account, Billing, ModelOffer, Quota, require_effort, usable_model
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line
from fleet_tui.session.live.client import NO_MODEL, cause_of, failing_as
from fleet_tui.session.options import Options, provider

TOKEN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
"""The runtime takes the first of these that is set, in place of a stored sign-in."""
PROVIDER_KEY_VARIABLES = ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN")
CLASSIC_PREFIX = "ghp_"
AUTO = "auto"
QUOTA = "premium_interactions"
_NOT_IN_A_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Access(NamedTuple):
    """Who pays for the model, and which models they have."""

    name: str
    """The account or the provider, worded for the user."""
    offers: list[ModelOffer] | None
    """A provider of the user's own has no list of models."""


async def check_access(client: CopilotClient, options: Options, model: str) -> Access:
    """Return who pays for the model. Raise if nobody can, or if the account cannot use this model."""
    if own_provider := provider(options.env):
        return _provider_access(own_provider, options, model)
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


def _provider_access(own_provider: dict[str, Any], options: Options, model: str) -> Access:
    names_a_model = own_provider.get("model_id") or own_provider.get("wire_model")
    if not model and not names_a_model:
        raise BadInput("A provider of your own needs a model: pass --model, or set COPILOT_MODEL.")
    if why := _why_not_sendable(options, PROVIDER_KEY_VARIABLES):
        raise RuntimeFault(why)
    return Access(f"your provider at {without_secrets(own_provider['base_url'])}", None)


def without_secrets(url: str) -> str:
    """Leave out the parts of an address that can hold a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "an address that cannot be read"
    host_and_port = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host_and_port, query="", fragment="").geturl()


def _why_not_sendable(options: Options, variables: Iterable[str]) -> str:
    """Name the first of these variables whose value no request can carry. Return nothing if all are sound."""
    for name in variables:
        if _NOT_IN_A_HEADER.search(options.env.get(name, "")):
            return f"{name} holds a line break or another control character, so it cannot be sent. Set it again."
    return ""


def _token_variables(options: Options) -> list[str]:
    if options.connect:  # That runtime has an environment of its own.
        return []
    return [name for name in TOKEN_VARIABLES if options.env.get(name)]


def _token_variable_in_use(options: Options) -> str:
    """Return the variable whose token the runtime sends, or nothing if there is none. It skips a classic token."""
    for name in _token_variables(options):
        if not options.env[name].startswith(CLASSIC_PREFIX):
            return name
    return ""


def _why_not_signed_in(options: Options, host: str | None, message: str | None) -> str:
    for name in _token_variables(options):
        if options.env[name].startswith(CLASSIC_PREFIX):
            return (
                f"{name} holds a classic token ({CLASSIC_PREFIX}…), which Copilot does not accept. "
                "Use a fine-grained token with the permission Copilot Requests, "
                "or sign in with `npx @github/copilot login`."
            )
    details = ": ".join(part for part in (host, message) if part)
    if details:
        return f"{NO_MODEL}\nThe runtime says: {one_line(Secrets(options.env).mask(details), 400)}"
    return NO_MODEL


async def list_models(client: CopilotClient, options: Options) -> list[ModelOffer]:
    try:
        listed = await client.rpc.models.list(rpc.ModelsListRequest())
    except Exception as error:
        raise RuntimeFault(_why_no_models(options, cause_of(error))) from error
    return [_offer(model) for model in listed.models]


def _why_no_models(options: Options, cause: str) -> str:
    """Word the cause for the user. The runtime gives it only as JSON inside the text of its error."""
    variable = _token_variable_in_use(options)
    if "HTTP header value" in cause:  # This cause quotes the token, which need not be one that can be masked here.
        return _why_not_sendable(options, [variable]) or f"The token holds a character that cannot be sent. {SIGN_IN}"
    if '"status":401' in cause:
        if variable:
            return (
                f"GitHub rejects the token in {variable} (401): it may have expired or been revoked. "
                "Replace it, or unset it and sign in with `npx @github/copilot login`."
            )
        return f"GitHub rejects your sign-in (401): it may have expired or been revoked. {SIGN_IN}"
    quoted = f"The runtime says: {one_line(cause, 300)}"
    if '"status":403' in cause:
        return f"GitHub does not let this account or token use Copilot (403). {SIGN_IN}\n{quoted}"
    return (
        "GitHub's Copilot API does not answer, so the sign-in could not be checked. "
        f"Check your network and proxy, and try again.\n{quoted}"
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
