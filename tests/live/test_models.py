"""A session runs on the model and the effort that the user chose, or is refused before any call."""

import pytest

from fleet_tui.commands.settings import config_path
from fleet_tui.core import commands
from fleet_tui.core.errors import BadInput
from fleet_tui.session.background.source import BackgroundSource
from tests.support.driver import driving
from tests.support.github import CLAUDE, COSTLY, DISABLED, FREE, GPT, WITHOUT_EFFORT
from tests.support.sessions import carry_out, serving
from tests.support.world import command

pytestmark = pytest.mark.anyio
MISTYPED = "claude-sonet-4.6"


def save_a_plan(signed_in, *flags):
    """Leave a session to resume, and forget the calls that it has made."""
    assert signed_in.plain(*flags, action="exit_only").returncode == 0
    signed_in.github.calls.clear()


def resume(world, *flags):
    return command("resume", world.session.name, "--plain", "--allow-all", "--approve", "autopilot_fleet", *flags)


def models_called(signed_in):
    return {call.model for call in signed_in.github.calls}


def name_other_defaults(world, model, monkeypatch):
    """Make this the default model in the config file, in the environment and in Copilot's settings."""
    config_path().parent.mkdir(parents=True)
    config_path().write_text(f'model = "{model}"')
    monkeypatch.setenv("COPILOT_MODEL", model)
    (world.home / "settings.json").write_text(f'{{"model": "{model}"}}')


# A new session


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--model", MISTYPED], f"no model {MISTYPED}. The nearest that you can use is {CLAUDE}"),
        (["--model", DISABLED], f"disabled by your account's Copilot policy. The nearest that you can use is {COSTLY}"),
        (["--model", WITHOUT_EFFORT, "--reasoning-effort", "high"], "takes no reasoning effort"),
        (["--model", "auto", "--reasoning-effort", "max"], "It takes low, medium and high; the nearest is high"),
        (["--reasoning-effort", "xhigh"], "It takes low, medium and high; the nearest is high"),
    ],
)
def test_a_model_or_an_effort_that_cannot_be_used_is_refused_before_any_call(signed_in, flags, said):
    result = signed_in.plain(*flags)
    assert result.returncode == 2
    assert said in result.stderr
    assert signed_in.github.calls == []
    assert list(signed_in.home.glob("session-state/*/workspace.yaml")) == []


def test_a_default_model_that_is_disabled_is_refused_by_a_run_and_by_doctor(signed_in):
    signed_in.github.disable(CLAUDE)
    said = f"The model {CLAUDE} is disabled by your account's Copilot policy. The nearest that you can use is"
    result = signed_in.plain()
    assert result.returncode == 2
    assert said in result.stderr
    assert signed_in.github.calls == []
    assert said in command("doctor").stdout


# A resumed session


@pytest.mark.parametrize(("change", "said"), [("disable", f"{GPT} is disabled"), ("remove", f"no model {GPT}")])
def test_a_session_whose_model_is_gone_resumes_only_with_another(signed_in, change, said):
    save_a_plan(signed_in, "--model", GPT)
    getattr(signed_in.github, change)(GPT)
    result = resume(signed_in)
    assert result.returncode == 2
    assert said in result.stderr
    assert f"The nearest that you can use is {FREE}" in result.stderr
    assert signed_in.github.calls == []
    assert resume(signed_in, "--model", CLAUDE).returncode == 0
    assert models_called(signed_in) == {CLAUDE}


def test_a_session_elsewhere_whose_model_is_gone_is_refused_too(signed_in, monkeypatch):
    save_a_plan(signed_in, "--model", GPT)
    signed_in.github.remove(GPT)
    monkeypatch.setenv("COPILOT_CONNECTION_TOKEN", "FAKE_connection")
    result = resume(signed_in, "--connect", signed_in.headless("FAKE_connection"))
    assert result.returncode == 2
    assert f"no model {GPT}" in result.stderr
    assert signed_in.github.calls == []


def test_no_default_replaces_a_sessions_own_model_and_its_earlier_effort_does_not_apply(signed_in, monkeypatch):
    save_a_plan(signed_in, "--model", GPT, "--reasoning-effort", "high")
    name_other_defaults(signed_in, COSTLY, monkeypatch)
    assert resume(signed_in).returncode == 0
    assert models_called(signed_in) == {GPT}
    assert {call.effort for call in signed_in.github.calls} == {"medium"}


def test_no_default_replaces_a_sessions_own_model_at_a_provider(world, monkeypatch):
    world.plain("--model", "first", action="exit_only")
    name_other_defaults(world, "second", monkeypatch)
    assert resume(world).returncode == 0
    assert {request["model"] for request in world.model.requests} == {"first"}


def test_a_session_that_had_an_effort_resumes_on_a_model_that_takes_none(signed_in):
    save_a_plan(signed_in, "--model", GPT, "--reasoning-effort", "high")
    assert resume(signed_in, "--model", WITHOUT_EFFORT).returncode == 0
    assert models_called(signed_in) == {WITHOUT_EFFORT}


def test_a_resume_that_is_refused_leaves_the_sessions_model_as_it_was(signed_in):
    save_a_plan(signed_in, "--model", GPT)
    assert resume(signed_in, "--model", WITHOUT_EFFORT, "--reasoning-effort", "low").returncode == 2
    assert resume(signed_in, "--reasoning-effort", "low").returncode == 0
    assert models_called(signed_in) == {GPT}
    assert signed_in.github.calls[0].effort == "low"


# The picker


async def test_the_picker_shows_multipliers_and_refuses_a_disabled_model(signed_in):
    async with signed_in.screen("--model", GPT, goal="", send=False) as ui:
        await ui.see(f"Model    {GPT}")
        with pytest.raises(BadInput, match="disabled"):
            await ui.app.session.ask(commands.UseModel(DISABLED))
        await ui.press("escape", "M")
        await ui.see("1×  current", "0.33×", "15×  disabled by policy")
        await ui.enter(COSTLY)
        await ui.see(f"Model    {COSTLY}")


async def test_after_a_mistyped_model_the_picker_lists_the_models_and_opens_the_session(signed_in):
    in_the_background = BackgroundSource(signed_in.source("--model", MISTYPED).options)
    async with driving(in_the_background) as ui:
        await ui.see(f"no model {MISTYPED}")
        await ui.press("escape", "M")
        await ui.see("0.33×")
        await ui.enter(COSTLY)
        await ui.see(f"Model    {COSTLY}", "Account  stand-in")
        assert ui.run.fault is None


async def test_the_flags_effort_does_not_stand_in_the_way_of_a_model_that_the_user_picks(signed_in):
    async with serving(signed_in.source("--allow-all", "--model", MISTYPED, "--reasoning-effort", "high")) as session:
        with pytest.raises(BadInput, match="no model"):
            await session.ask(commands.Open())
        await session.ask(commands.UseModel(WITHOUT_EFFORT))
        await carry_out(session)
        assert any("takes no reasoning effort" in notice for notice in session.run.notices)
    assert models_called(signed_in) == {WITHOUT_EFFORT}
