"""Finds out whether a model can be reached, on whose account, and which models that account has."""

import contextlib
import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import anyio
import msgspec
from copilot import CopilotClient, CopilotSession, rpc

from fleet_tui.core import updates
from fleet_tui.core.account import SIGN_IN, Account, Billing, ModelOffer, Quota, require_effort, usable_model
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line
from fleet_tui.session.live.runtime.client import NO_MODEL, cause_of, failing_as
from fleet_tui.session.options import Options, provider

TOKEN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
"""The runtime takes the first of these that is set, in place of a stored sign-in."""
PROVIDER_KEY_VARIABLES = ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN")
CLASSIC_PREFIX = "ghp_"
AUTO = "auto"
QUOTA = "premium_interactions"
QUOTA_SECONDS = 5
GITHUB = "https://github.com"
HOST_VARIABLES = ("COPILOT_GH_HOST", "GH_HOST")
_NOT_IN_A_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class Access(NamedTuple):
    """Who pays for the model, and which models they have."""

    name: str
    """The account or the provider, worded for the user."""
    offers: list[ModelOffer] | None
    """A provider of the user's own has no list of models."""
    quota: Quota | None = None
    """It is None unless GitHub could be asked for it just now."""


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
    if options.effort and model and model == options.model:  # Opening a session would already switch it to this model.
        require_effort(options.effort, model, offers)
    host = (status.host or "GitHub").removeprefix("https://")
    quota = await _fresh_quota(client, options, status.host, status.login)
    return Access(f"{status.login or 'a token'} at {host}", offers, quota)


async def check_session(
    client: CopilotClient, session: CopilotSession, options: Options, access: Access | None
) -> Access:
    """Refuse an open session whose model the account cannot use: its own from before, or the runtime's default.

    Pass no access if it could not be checked before the session was opened.
    """
    model = await model_in_use(session)
    if access is None:
        return await check_access(client, options, model)
    if model and access.offers is not None:
        usable_model(model, access.offers)
    return access


def _provider_access(own_provider: dict[str, Any], options: Options, model: str) -> Access:
    names_a_model = own_provider.get("model_id") or own_provider.get("wire_model")
    if not model and not names_a_model and not options.resume:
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


async def _fresh_quota(client: CopilotClient, options: Options, host: str | None, login: str | None) -> Quota | None:
    """Ask GitHub for the account's quota. Return None if that cannot be done.

    The runtime answers from a cache on disk, unless the call names a token. Such a call cannot name the token's host,
    so it is made only where that is sure to be github.com.
    """
    may_go_elsewhere = options.connect or any(options.env.get(name) for name in HOST_VARIABLES)
    if host != GITHUB or may_go_elsewhere:
        return None
    with anyio.move_on_after(QUOTA_SECONDS), contextlib.suppress(Exception):  # The cached quota will do then.
        for user in await client.rpc.account.get_all_users():
            account = user["authInfo"]
            if account.get("host") == host and account.get("login") == login and user.get("token"):
                answer = await client.rpc.account.get_quota(rpc.AccountGetQuotaRequest(git_hub_token=user["token"]))
                return msgspec.convert(answer.quota_snapshots[QUOTA].to_dict(), Quota)
    return None


async def model_in_use(session: CopilotSession) -> str:
    """Return the model that the session's next call will go to."""
    current = await session.rpc.model.get_current()
    if current.model_id:
        return current.model_id
    # Until its first message, a session that was given no model names none. Its list has the default first.
    models = (await session.rpc.model.list()).list
    if not models:
        return ""
    return str(models[0]["id"])


async def read_account(session: CopilotSession, access: Access) -> updates.AccountRead:
    """Return the session's model, how its account is billed, and what is left of the quota."""
    model = await model_in_use(session)
    if access.offers is None:
        return updates.AccountRead(Account(access.name, "own provider", model), None)
    cached = await session.rpc.quota.get()
    billing: Billing = "AI credits" if cached.is_tbb_user else "premium requests"
    quota = access.quota
    if quota is None and QUOTA in cached.snapshots:
        quota = msgspec.convert(cached.snapshots[QUOTA].to_dict(), Quota)
    return updates.AccountRead(Account(access.name, billing, model), quota, tuple(access.offers))


def check_effort(effort: str, model: str, access: Access) -> None:
    """Refuse an effort that the model does not take. With a provider of the user's own, that is not known."""
    if model and access.offers is not None:
        require_effort(effort, model, access.offers)
