"""A sign-in or a key that cannot work is named as the cause, and is never shown."""

import pytest

from fleet_tui.commands import doctor
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.demo.server import Reply
from tests.support.github import TOKEN
from tests.support.world import command


def failing_doctor():
    """Run `doctor`, make sure that it fails and shows no token, and return its output."""
    result = command("doctor")
    assert result.returncode == 3
    assert "FAKE" not in result.stdout + result.stderr
    return result.stdout


def test_doctor_names_the_account(signed_in):
    result = command("doctor")
    assert result.returncode == 0
    assert "stand-in at github.com" in result.stdout


def test_doctor_fails_for_a_token_that_github_rejects(signed_in):
    signed_in.github.accepts_token = False
    assert "GitHub rejects the token in COPILOT_GITHUB_TOKEN" in failing_doctor()


def test_doctor_fails_if_github_does_not_answer(signed_in):
    signed_in.github.shutdown()
    signed_in.github.server_close()
    assert "API does not answer" in failing_doctor()


def test_doctor_fails_for_a_classic_token(signed_in, monkeypatch):
    monkeypatch.setenv("COPILOT_GITHUB_TOKEN", "ghp_FAKE_classic")
    assert "holds a classic token" in failing_doctor()


@pytest.mark.parametrize("line_break", ["\r", "\n"])
def test_doctor_fails_for_a_token_with_a_line_break(signed_in, monkeypatch, line_break):
    monkeypatch.setenv("COPILOT_GITHUB_TOKEN", TOKEN + line_break)
    assert "COPILOT_GITHUB_TOKEN holds a line break" in failing_doctor()


def test_a_providers_key_with_a_line_break_is_refused_before_a_session_can_record_it(world, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_API_KEY", "FAKE_key_123\r")
    result = world.plain()
    assert result.returncode == 3
    assert "COPILOT_PROVIDER_API_KEY holds a line break" in result.stderr
    assert "FAKE" not in result.stdout + result.stderr
    assert list(world.home.glob("session-state/*/events.jsonl")) == []


@pytest.mark.anyio
async def test_doctor_words_a_providers_timeout_and_leaves_the_secrets_out_of_its_address(world, monkeypatch):
    monkeypatch.setattr(doctor, "CONNECT_SECONDS", 0)
    address = world.source().options.env["COPILOT_PROVIDER_BASE_URL"]
    with pytest.raises(RuntimeFault) as raised:
        await doctor._check_provider(f"{address}?key=FAKE")
    assert f"Nothing answers at {address} (no answer)." in str(raised.value)


def test_a_sign_in_that_expires_in_mid_run_says_how_to_sign_in(signed_in):
    expired = Reply("unauthorized: token expired", status=401)
    signed_in.model.override = lambda talk: expired if talk.made("task") else None
    result = signed_in.plain("--allow-all")
    assert result.returncode == 3
    assert "npx @github/copilot login" in result.stderr


@pytest.mark.parametrize(("status", "cause"), [(401, "the sign-in or the key was refused"), (402, "quota has run out")])
def test_a_refusal_that_hits_only_a_worker_exits_with_3_and_names_the_cause(signed_in, status, cause):
    signed_in.model.override = lambda talk: Reply("No.", status=status) if talk.todo else None
    result = signed_in.plain("--allow-all")
    assert result.returncode == 3
    assert cause in result.stderr
    assert "Incomplete: 0/1 done" in result.stdout
