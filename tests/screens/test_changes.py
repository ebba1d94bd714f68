"""The list of changed files, taking them back, and the work of a further goal."""

import pytest

from fleet_tui.core.commands import HaveRemoved, TakeBack, TakeBackTrial, TryTakeBack
from fleet_tui.ui.rows import text_of
from fleet_tui.ui.widgets.changes import Files
from tests.screens.scenes import approved, ended, followed_up, happen, live, recorded, showing
from tests.support.record import healthy

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    "folder", ["invoices/" * 9, "請求書/" * 4, "請求書/" * 20], ids=["ascii", "wide", "wide and long"]
)
async def test_a_path_that_is_too_wide_keeps_its_end(folder):
    async with showing(ended(recorded(folder)), size=(120, 35)) as ui:
        await ui.press("D")
        await ui.settle()
        rows = [text_of(row) for row in ui.app.screen.query_one(Files).rows]
        row = next(row for row in rows if "+12" in row)
        assert row.strip("│ ").startswith("…")
        assert "/schema.py " in row


async def test_the_dialog_and_the_summary_of_a_further_goal_show_its_own_work():
    record = followed_up(healthy().emit("exit_plan_mode.completed", approved=True, selectedAction="autopilot_fleet"))
    async with showing(live(record), size=(120, 35)) as ui:
        await ui.see("Approve the plan? · revision 1", "paging", "1 todo ·")
        assert "schema" not in ui.text
        happen(ui, record, lambda r: approved(r).work("paging").turn().emit("session.idle"))
        await ui.see("Complete: 1/1 done, 5 earlier", "Earlier goals", "Ship the orders API: schema")
        assert "client  " not in ui.text


@pytest.mark.parametrize(
    ("trial", "words", "key", "sent"),
    [
        (TakeBackTrial(deleted=("schema.py",)), "will be deleted", "y", TakeBack("schema")),
        (TakeBackTrial("api changed it."), "cannot be taken back. api changed it.", "a", HaveRemoved("schema")),
    ],
)
async def test_what_taking_back_would_do_is_known_before_the_question(trial, words, key, sent):
    async def answer(command):
        return trial if isinstance(command, TryTakeBack) else ""

    async with showing(ended(recorded())) as ui:
        ui.app.session.source.answer = answer
        await ui.press("D", "U")
        await ui.see(words, "Built on it: api.")
        await ui.press(key)
        await ui.until(lambda: ui.commands[-1] == sent)
