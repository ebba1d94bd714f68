"""The list of changed files, taking them back, and the work of a further goal."""

import pytest

from fleet_tui.core.commands import HaveRemoved, ReadDiff, TakeBack, TakeBackTrial, TryTakeBack
from fleet_tui.core.edits import Edit, LineComment
from fleet_tui.core.notes import CommentsSent, FilesChanged
from fleet_tui.ui import follower
from fleet_tui.ui.rows import text_of
from fleet_tui.ui.widgets.changes import Files
from tests.screens.scenes import approved, ended, followed_up, happen, live, recorded, showing
from tests.support.record import Record, healthy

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


async def test_the_summarys_keys_act_on_the_todo_that_its_list_shows():
    async with showing(ended(recorded())) as ui:
        await ui.press("A")
        await ui.see("▸ ✓ schema")
        await ui.press("tab", "j")
        await ui.see("▸ ✓ api")
        await ui.press("D")
        await ui.until(lambda: ui.commands == [ReadDiff("api.py", (1,))])
        await ui.press("escape", "U")
        await ui.see("Take back the changes of api?")


async def test_a_problem_is_shown_without_marks_and_leads_to_its_changes_and_back():
    record = recorded().mark("api", "blocked", "api").say("## Stuck\n\n- **No** `KEY` is set", "api")
    async with showing(ended(record)) as ui:
        await ui.press("k", "!")
        await ui.see("Stuck: • No KEY is set", "D shows the changes to api.py")
        await ui.press("D")
        await ui.until(lambda: ui.commands == [ReadDiff("api.py", (1,))])
        await ui.press("escape")
        await ui.see("D shows the changes to api.py")


async def test_a_sent_comment_stays_and_what_changed_since_can_be_seen_alone():
    comment = LineComment(("schema",), "schema.py", 2, "+    return sum(order.lines)", "Add the tax")
    record = recorded().note(CommentsSent([comment]))
    edit = Edit(2, "schema.py", "100644:0", "100644:2", ["call_schema"], 1)
    record.note(FilesChanged([edit], {"schema.py": (13, 0)}))
    async with showing(ended(record)) as ui:
        assert ui.run.history.since_the_comments("schema.py") == ("100644:0", "100644:2")
        await ui.press("D")
        await ui.see("✎ Add the tax (sent)", "Changed since your comments: 1 file.")
        await ui.press("d")
        await ui.until(lambda: ui.commands[-1] == ReadDiff("schema.py", (), since_comments=True))
        await ui.gone("api.py")


async def test_in_the_interactive_stage_the_summary_opens_when_the_last_todo_is_done(monkeypatch):
    monkeypatch.setattr(follower, "LONG_PAUSE", 0)
    record = approved(Record().plan(a="", b=""), "interactive")
    async with showing(live(record)) as ui:
        happen(ui, record, lambda r: r.mark("a", "done").turn().emit("session.idle"))
        await ui.see("Your turn.")
        happen(ui, record, lambda r: r.emit("user.message", content="Go on").emit("assistant.turn_start"))
        await ui.gone("Your turn.")
        happen(ui, record, lambda r: r.mark("b", "done").turn().emit("session.idle"))
        await ui.see("▸ Summary", "Complete: 2/2 done")


async def test_a_todo_that_only_shares_a_file_is_not_said_to_be_built_on_the_one_that_goes():
    record = recorded().work("client")
    edit = Edit(2, "api.py", "100644:1", "100644:2", ["call_client"], 1)
    async with showing(ended(record.note(FilesChanged([edit], {"api.py": (41, 0)})))) as ui:
        ui.app.fleet.selection.select_todo("api")
        await ui.press("U")
        await ui.see("Changed the same files later: client.")
        assert "Built on it" not in ui.text


async def test_a_todo_that_is_taken_back_stays_selected():
    record = recorded()
    async with showing(ended(record)) as ui:
        await ui.press("U")
        await ui.see("Take back the changes of schema?")
        await ui.press("y")
        happen(ui, record, lambda r: r.mark("api", "blocked"))
        await ui.see("1 problem")
        assert ui.app.fleet.selection.todo == "schema"
