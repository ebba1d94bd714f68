"""What the plan's dialog says about how the fleet will run."""

import pytest

from fleet_tui.core import commands as c
from fleet_tui.core.account import ModelOffer
from fleet_tui.core.checks import CommandResult
from fleet_tui.core.records import Rights
from fleet_tui.ui.rows import text_of
from tests.screens.scenes import ACCOUNT, billing, live, showing, under_review
from tests.support.record import diamond

pytestmark = pytest.mark.anyio


def described(record, **descriptions):
    for todo, text in descriptions.items():
        record.sql(f"UPDATE todos SET description = '{text}' WHERE id = '{todo}'")
    return record


async def test_the_place_is_changed_there_as_by_its_own_key():
    async with showing(live(under_review(), prompted_at=0, settled=True)) as ui:
        source = ui.app.session.source
        source.traits = source.traits._replace(offers_worktree=True)
        await ui.see("Approve the plan?")
        await ui.press("S", "enter")
        await ui.until(lambda: ui.commands == [c.ChoosePlace("worktree")])


@pytest.mark.parametrize("saved", [("write", "shell(pytest)"), ("*",)])
async def test_what_is_allowed_ahead_is_not_offered_again(saved):
    record = under_review(described(diamond(), api="Check: `pytest tests/api`"))
    async with showing(live(record, rights=Rights(saved))) as ui:
        await ui.see("Approve the plan?")
        assert "[ ]" not in ui.text
        await ui.press("w")
        await ui.see("Edits are allowed already.")
        await ui.press("S")
        await ui.see("Edits     [x] Allowed before", "Programs  [x] Allowed before")
        assert ".git/" not in ui.text


async def test_a_todos_model_is_chosen_from_the_accounts_and_can_be_taken_away():
    record = under_review(described(diamond(), schema="Model: `large`"))
    async with showing(live(record, offers=(ModelOffer("large", 3),))) as ui:
        await ui.see("Approve the plan?")
        await ui.press("m")
        await ui.see("that of the other workers", "enter choose")
        await ui.press("up", "enter")
        await ui.until(lambda: ui.commands)
        ((_, new),) = ui.commands[0].change.altered
        assert new.description == ""


async def test_with_no_list_of_models_a_todos_model_is_typed():
    async with showing(live(under_review())) as ui:
        await ui.see("Approve the plan?")
        await ui.press("m", *"mine", "enter")
        await ui.until(lambda: ui.commands)
        ((_, new),) = ui.commands[0].change.altered
        assert new.description.endswith("Model: `mine`")


async def test_a_short_line_still_tells_that_the_plan_names_another_model():
    record = under_review(described(diamond(), api="Model: `large`"))
    async with showing(live(record, account=ACCOUNT, wants_worktree=True), size=(80, 24)) as ui:
        ui.app.fleet.worker_model = "a-model-with-a-name-that-is-far-too-long"
        await ui.press("j")
        await ui.see("… +1 · asks to edit · no checks · no review")


async def test_the_runs_final_check_is_named_though_no_todo_has_one():
    async with showing(live(under_review(), final_check="tox")) as ui:
        await ui.see("asks to edit · final check · no review")
        await ui.press("S")
        await ui.see("final check is `tox`")


async def test_the_runs_final_check_is_named_beside_the_todos_own():
    record = under_review(described(diamond(), api="Check: `pytest`"))
    async with showing(live(record, final_check="tox"), size=(80, 24)) as ui:
        await ui.see("1/5 checks + final · no review")


@pytest.mark.parametrize(
    ("rights", "summed_up"),
    [
        (Rights(denied=("write",)), "edits denied"),
        (Rights(("*",), denied=("write",)), "edits denied"),
        (Rights(("*",), denied=("shell(rm)",)), "most allowed"),
    ],
)
async def test_what_is_denied_is_not_said_to_be_allowed(rights, summed_up):
    async with showing(live(under_review(), rights=rights), size=(80, 24)) as ui:
        await ui.see(summed_up, f"denied: {rights.denied[0]}")
        assert "Everything" not in ui.text
        await ui.press("S")
        await ui.see(f"Always denied: {rights.denied[0]}.")


async def test_no_message_hides_the_line_that_sums_up_what_is_approved():
    async with showing(live(under_review()), size=(80, 24)) as ui:
        await ui.see("Approve the plan?")
        ui.app.say("Read as a checklist.", "news")
        await ui.see("Read as a checklist.", "asks to edit · no checks")


async def test_the_dialog_says_how_the_checks_did_also_when_its_advice_is_about_something_else():
    record = under_review(described(diamond().plan(extra="gone"), api="Check: `test -f a`", docs="Check: `test -f b`"))
    trials = {command: CommandResult(command, 1, "") for command in ("test -f a", "test -f b")}
    async with showing(live(record, trials=trials), size=(80, 24)) as ui:
        await ui.see("Tried the checks: 2 fail for now.", "Advice: extra depends on gone")


async def test_at_80x24_nothing_in_the_graph_is_cut_but_a_name():
    async with showing(live(under_review(billing())), size=(80, 24)) as ui:
        await ui.see("longest chain 6")
        await ui.settle()
        rows = [text_of(row) for row in ui.app.screen.todos.rows]
        assert not any(" …" in row for row in rows)
        assert "…" not in rows[-1]


async def test_the_graph_stays_as_high_as_the_plan_when_the_prompt_takes_rows():
    async with showing(live(under_review()), size=(80, 24)) as ui:
        await ui.see("Approve the plan?")
        await ui.settle()
        review = ui.app.screen
        await ui.press("r")
        await ui.see("what should change?")
        await ui.until(lambda: review.todos.size.height == review.plan.size.height)


async def test_a_choice_is_not_shown_as_a_warning():
    async with showing(live(under_review(), prompted_at=0, settled=True)) as ui:
        source = ui.app.session.source
        source.traits = source.traits._replace(offers_worktree=True)
        ui.app.wake()
        await ui.see("▸ ctrl+t [ ] work in a worktree")
