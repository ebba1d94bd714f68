"""What a pause, a stalled call and an absence look like, and what their keys send."""

import pytest

from fleet_tui.core import commands as c
from fleet_tui.core.account import Account
from fleet_tui.core.notes import CallStalled, Paused, Presence
from fleet_tui.core.pause import BY_THE_USER, RATE_LIMIT, SIGN_IN, time_of_day
from tests.screens.scenes import approved, fleet_of, happen, live, showing, under_review
from tests.support.record import diamond

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_header_says_why_the_run_is_paused_and_counts_down(size):
    record = fleet_of(2)
    until = record.now + 601
    async with showing(live(record.note(Paused(RATE_LIMIT, until, True))), size) as ui:
        await ui.see("in 10:00", "C tries now", "X stops")
        assert f"Paused: rate limit · goes on at {time_of_day(until)}" in ui.lines[0].text
        happen(ui, record, lambda r: r.say("Still here.", "w00"))
        await ui.see("in 9:59")
        await ui.press("C")
        assert ui.commands == [c.Continue()]
        happen(ui, record, lambda r: r.note(Paused("")))
        await ui.gone("Paused")


@pytest.mark.parametrize(("billing", "is_offered"), [("premium requests", True), ("own provider", False)])
async def test_another_model_is_offered_only_where_there_is_a_list(billing, is_offered):
    run = live(fleet_of(1).note(Paused(RATE_LIMIT)), account=Account("someone", billing, "large"))
    async with showing(run) as ui:
        await ui.see("C tries now")
        assert ("M another model" in ui.text) == is_offered


async def test_a_refused_sign_in_waits_with_no_countdown_and_can_be_stopped():
    async with showing(live(fleet_of(1).note(Paused(SIGN_IN)))) as ui:
        await ui.see("Paused: sign-in refused", "C tries again")
        assert "goes on at" not in ui.text
        await ui.press("X", "y")
        assert ui.commands == [c.StopAll()]


async def test_one_key_pauses_the_fleet_and_lets_it_go_on():
    record = fleet_of(2)
    async with showing(live(record)) as ui:
        await ui.press("H")
        happen(ui, record, lambda r: r.note(Paused(BY_THE_USER)))
        await ui.see("Paused: you paused it", "Each agent stops before its next tool call.")
        await ui.press("H")
        assert ui.commands == [c.PauseAll(), c.Continue()]


@pytest.mark.parametrize("stalled", ["w00", "w01"])
async def test_a_stalled_call_is_restarted_whichever_todo_is_selected(stalled):
    record = fleet_of(2).emit("assistant.turn_start", stalled).note(CallStalled(f"call_{stalled}"))
    async with showing(live(record)) as ui:
        await ui.see("R restarts it")
        await ui.press("R")
        await ui.see(f"Restarted {stalled}.")
        assert ui.commands == [c.RestartStalled(f"call_{stalled}")]


@pytest.mark.parametrize(("keys", "programs"), [("", ()), ("x", ("pytest",)), ("x x", ())])
async def test_the_plans_dialog_allows_the_programs_of_the_checks_only_if_that_is_ticked(keys, programs):
    record = diamond().sql("UPDATE todos SET description = 'Check: `pytest -q`' WHERE id = 'api'")
    async with showing(live(under_review(record))) as ui:
        await ui.see("x [ ] allow pytest")
        await ui.press(*keys.split())
        await ui.see("x [x] allow pytest" if programs else "x [ ] allow pytest")
        await ui.press("enter")
        await ui.until(lambda: ui.commands)
        assert [command.programs for command in ui.commands] == [programs]


async def test_whoever_comes_back_reads_what_happened_once():
    record = approved(diamond()).work("schema").note(Presence(True)).work("api")
    record.note(Paused(RATE_LIMIT)).note(Paused("")).start("docs").ask("docs", kind="shell", fullCommandText="make")
    async with showing(live(record), (80, 24)) as ui:
        await ui.see("While you were away", "Done: api.", "It was paused 1 time", "It needs you: 1 request")
        await ui.press("j")
        await ui.gone("While you were away")
        await ui.see("docs asks: shell make")
        assert ui.commands == [c.NotePresence(is_away=False)]
