"""Billing, the quota, and what the runtime and the account must offer."""

import json
from types import SimpleNamespace

import pytest

from fleet_tui import cli
from fleet_tui.core.account import EFFORTS, ModelOffer, Quota, premium_requests, require_effort, usable_model
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.live.runtime.client import check_version, failing_as
from fleet_tui.session.live.runtime.sign_in import check_access
from fleet_tui.session.options import Options
from fleet_tui.session.runtime import RUNTIME_VERSION
from tests.support.record import Record


@pytest.mark.parametrize(
    ("quota", "warning"),
    [
        (Quota(10.1, 300), ""),
        (Quota(0, 0), ""),
        (Quota(0, 300, unlimited=True), ""),
        (Quota(10, 300), "Only 10% of your Copilot quota is left. GitHub refuses calls that go beyond it."),
        (Quota(-2, 300, overage_allowed=True), "Your Copilot quota is used up. GitHub bills what goes beyond it."),
    ],
)
def test_the_quota_warns_when_little_is_left(quota, warning):
    assert quota.warning == warning


@pytest.mark.parametrize(
    ("count", "words"),
    [
        (0, "0 premium requests"),
        (1, "1 premium request"),
        (0.33 * 3, "0.99 premium requests"),
        (1200, "1,200 premium requests"),
    ],
)
def test_premium_requests_are_worded(count, words):
    assert premium_requests(count) == words


def test_an_account_with_no_usable_model_is_told_so():
    with pytest.raises(BadInput, match="no model that can be used"):
        usable_model("any", [ModelOffer("off", disabled=True)])


@pytest.mark.parametrize(
    ("effort", "taken", "nearest"),
    [
        ("max", ("low", "medium", "high"), "high"),
        ("minimal", ("low", "medium", "high"), "low"),
        ("none", ("low", "medium", "high"), "low"),
        ("minimal", ("none", "low"), "low"),
        ("xhigh", ("high", "max"), "high"),
        ("hihg", ("low", "medium", "high"), "high"),
    ],
)
def test_the_nearest_effort_is_the_nearest_on_the_scale(effort, taken, nearest):
    with pytest.raises(BadInput, match=f"the nearest is {nearest}"):
        require_effort(effort, "model", [ModelOffer("model", efforts=taken)])


def test_the_flag_offers_the_efforts_of_the_scale():
    assert cli.EFFORTS == EFFORTS


def test_auto_takes_only_the_efforts_that_hold_whichever_model_it_picks():
    offers = [
        ModelOffer("auto"),
        ModelOffer("big", efforts=("low", "high", "max")),
        ModelOffer("small", efforts=("low", "high")),
        ModelOffer("plain", efforts=()),
        ModelOffer("off", efforts=("low",), disabled=True),
    ]
    require_effort("high", "auto", offers)
    with pytest.raises(BadInput, match="It takes low and high;"):
        require_effort("max", "auto", offers)


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([{"initiator": "user"}, {"initiator": "agent"}, {"initiator": "user"}], 6),
        ([{"initiator": "agent"}], 0),
        ([{"initiator": "user", "isByok": True}], None),
        ([{"initiator": "user", "copilotUsage": {"totalNanoAiu": 10**9}}], None),
    ],
)
def test_premium_requests_are_the_users_calls_times_their_multiplier(calls, expected):
    record = Record()
    for call in calls:
        record.emit("session.usage_record", usage={"cost": 3, **call})
    assert record.run().premium_requests == expected


@pytest.mark.parametrize(("more", "expected"), [({}, 4), ({"totalNanoAiu": 10**9}, None)])
def test_a_record_with_only_totals_has_its_premium_requests(more, expected):
    record = Record()
    for count in (2, 4):
        metrics = {"m": {"requests": {"count": count}, "usage": {"inputTokens": 100 * count}}}
        record.emit("session.shutdown", modelMetrics=metrics, totalPremiumRequests=count, **more)
    assert record.run().premium_requests == expected


def test_a_patch_counts_the_lines_of_each_of_its_files():
    def part(before, after, hunk):
        return f"\ndiff --git a/{before} b/{after}\n--- a/{before}\n+++ b/{after}\n@@ -1 +1 @@\n{hunk}\n"

    diff = (
        part("dev/null", "work/shop/new.py", "+a\n+\n+b\n+\n\n")
        + part("work/shop/old.py", "work/shop/moved.py", "-x\n+y\n \n")
        + part("work/shop/gone.py", "dev/null", "-g\n-h\n-\n")
    )
    text = "*** Add File: new.py\n*** Update File: old.py\n*** Move to: moved.py\n*** Delete File: gone.py\n"
    run = Record().tool("apply_patch", input=text, detail=diff).run()
    row = run.parent.log[-1]
    assert row.text == "new.py, old.py, moved.py, gone.py"
    assert row.outcome == "+4 −3"
    assert run.parent.files == {"new.py": (3, 0), "old.py": (0, 0), "moved.py": (1, 1), "gone.py": (0, 2)}


def runtime_of(version):
    async def get_status():
        return SimpleNamespace(version=version)

    return SimpleNamespace(get_status=get_status)


@pytest.mark.anyio
@pytest.mark.parametrize(("connect", "advice"), [("", "Leave out --runtime"), ("host:1", "npm install -g")])
@pytest.mark.parametrize("version", ["1.0.92", "1.0.80", "0.0.420-1"])
async def test_an_old_runtime_is_refused_with_the_way_to_the_right_one(version, connect, advice):
    with pytest.raises(RuntimeFault, match=f"too old.*{RUNTIME_VERSION}.*{advice}"):
        await check_version(runtime_of(version), Options("", {}, connect=connect))


@pytest.mark.anyio
@pytest.mark.parametrize("version", [RUNTIME_VERSION, "1.0.1000", "2.0.0-3"])
async def test_the_tested_runtime_and_later_ones_are_taken(version):
    assert await check_version(runtime_of(version), Options("", {})) == version


def test_a_call_that_the_runtime_lacks_names_the_version_that_has_it():
    with pytest.raises(RuntimeFault, match=f"needs version {RUNTIME_VERSION}"), failing_as(RuntimeFault, "No"):
        raise ValueError("JSON-RPC Error -32601: Unhandled method session.quota.get")


@pytest.mark.anyio
async def test_a_sign_in_error_keeps_the_runtimes_reason_and_host():
    async def get_auth_status():
        return SimpleNamespace(isAuthenticated=False, host="https://corp.example", statusMessage="token expired")

    with pytest.raises(RuntimeFault, match=r"corp\.example: token expired"):
        await check_access(SimpleNamespace(get_auth_status=get_auth_status), Options("", {}), "")


@pytest.mark.parametrize(
    "token", ["FAKE_token_1\r", "FAKE_token_1\n", " FAKE_token_1", "FAKE\ntoken_1", 'FAKE"token_é']
)
def test_a_secret_is_masked_when_it_is_trimmed_or_escaped(token):
    secrets = Secrets({"GH_TOKEN": token})
    for text in (token, token.strip(), json.dumps(token), json.dumps(token, ensure_ascii=False)):
        assert "FAKE" not in secrets.mask_known(text)


def test_an_error_of_the_runtime_is_masked_before_it_is_shortened(monkeypatch):
    token = "FAKE_" + "x" * 500
    monkeypatch.setenv("GH_TOKEN", token)
    with pytest.raises(RuntimeFault) as raised, failing_as(RuntimeFault, "No"):
        raise ValueError(f"Bearer {token}")
    assert str(raised.value) == "No: Bearer [secret]"
