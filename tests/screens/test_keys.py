"""How the screens behave under keys, the mouse, resizes and odd terminals."""

import pytest
from rich.cells import cell_len

from fleet_tui.ui.look import Look
from tests.screens.scenes import (
    SCENES,
    approved,
    busy,
    ended,
    fleet_of,
    happen,
    live,
    planning,
    revised,
    showing,
    under_review,
)
from tests.support.record import Record, diamond, troubled

pytestmark = pytest.mark.anyio
LIKE_ANOTHER_SCENE = {
    "planning",
    "review",
    "review_put_off",
    "revision_diff",
    "plan_saved",
    "interactive",
    "dashboard",
    "real_size",
    "real_size_review",
    "message",
    "incomplete",
    "branch_failed",
    "failed_check",
    "runtime_died",
}
"""These scenes have no kind of screen or pane that the others lack."""


async def test_the_dialog_never_opens_over_a_half_typed_message():
    record = planning()
    async with showing(live(record)) as ui:
        await ui.press(*"wait")
        happen(ui, record, under_review)
        await ui.see("The plan waits for your decision")
        await ui.settle()
        assert "How to continue" not in ui.text
        await ui.press(*["backspace"] * 4)
        ui.app.tick()
        await ui.press(*"no")
        assert ui.app.screen.composer.text == "no"
        await ui.press("backspace", "backspace")
        await ui.see("How to continue")


async def test_enter_approves_only_from_the_actions():
    async with showing(live(under_review())) as ui:
        await ui.see("How to continue")
        await ui.press("tab", "enter", "tab", "enter")
        await ui.see("schema · ready")
        await ui.press("escape", "2")
        await ui.see("▸ 2  interactive", "▸ How to continue")
        assert ui.commands == []


async def test_nothing_typed_is_lost_by_escape_a_resize_or_a_revision():
    record = under_review()
    async with showing(live(record)) as ui:
        await ui.see("How to continue")
        await ui.press("tab", "j")
        await ui.press("c", *"kept comment", "enter")
        await ui.press("r", *"half a thought", "escape")
        await ui.press("+", *"half a todo", "escape", "escape")
        await ui.pilot.resize_terminal(80, 24)
        happen(ui, record, lambda r: under_review(r.emit("exit_plan_mode.completed"), "# Another plan\n"))
        await ui.see("revision 2", "text that has since changed: #", "Ship the orders API", "✎ kept comment")
        await ui.press("r")
        await ui.see("half a thought")
        await ui.press("escape", "+")
        await ui.see("half a todo")


async def test_a_comment_is_changed_and_removed():
    async with showing(live(under_review())) as ui:
        await ui.see("How to continue")
        await ui.press("c", "a", "enter", "c", "b", "enter")
        await ui.see("✎ ab")
        await ui.press("c", "backspace", "backspace", "enter")
        await ui.gone("✎")


async def test_a_comment_on_the_pointer_to_a_long_list_of_checks_is_about_the_checks():
    record = under_review().plan(**{f"extra-{number}": "" for number in range(20)})
    async with showing(live(record.sql("UPDATE todos SET description = 'Check: `make ' || id || '`'"))) as ui:
        await ui.see("checks are listed below the plan")
        await ui.press("c")
        await ui.see("Comment on “The checks”")


async def test_one_key_turns_advice_into_feedback():
    async with showing(live(revised())) as ui:
        await ui.see("notes depends on nope, which is missing")
        await ui.press("f")
        feedback = ui.app.screen.prompt.text
        assert feedback == "notes depends on nope, which is not a todo. Add it, or drop the dependency."


async def test_a_plan_of_2000_lines_and_200_todos_stays_readable_at_80x24():
    needs = {f"t{n}": f"t{n - 10}" if n >= 10 else "" for n in range(200)}
    text = "".join(f"- Step {n}\n" for n in range(2000))
    async with showing(live(under_review(Record().plan(**needs), text)), size=(80, 24)) as ui:
        await ui.see("Step 0", "0/200 done", "10 at once · longest chain 20", "autopilot_fleet")
        await ui.press("tab", "G", "tab", "G")
        await ui.see("▸ • Step 1999", "t199 ")


async def test_the_prompt_takes_pasted_lines_and_has_a_history():
    async with showing(live(busy())) as ui:
        await ui.see("1/5 done")
        await ui.press("m")
        await ui.paste("one\r\ntwo \x1b[2J")
        await ui.press("enter", "0", "m", "up")
        assert ui.app.screen.prompt.text == "one\ntwo ␛[2J"


async def test_a_log_follows_until_scrolled_and_search_reaches_its_oldest_line():
    record = fleet_of(1)
    for number in range(5000):
        record.say(f"line {number} " + "padding " * 30, "w00")
    async with showing(live(record)) as ui:
        await ui.see("line 4999")
        await ui.press("1", "z")
        await ui.settle()
        await ui.press("k")
        happen(ui, record, lambda r: r.say("newest", "w00"))
        await ui.see("G follows")
        assert "newest" not in ui.text
        await ui.press("/", *"LINE 17 ", "enter")
        await ui.see("line 17 padding")
        await ui.press("G", "y")
        await ui.see("newest")
        assert ui.app.clipboard.startswith("line 0 ")


async def test_todos_are_filtered_by_state_or_text_and_an_id_is_copied():
    async with showing(ended(troubled()), size=(80, 24)) as ui:
        await ui.see("Incomplete")
        await ui.press("/", *"blocked", "enter", "y")
        await ui.see("Build the staging")
        assert "Build the keys" not in ui.text
        assert ui.app.clipboard == "staging"
        await ui.press("escape", "/", *"about keys", "enter")
        await ui.see("Build the keys")


async def test_a_problem_leads_to_its_place_in_the_log():
    record = troubled()
    for _ in range(50):
        record.say("later talk", "keys")
    async with showing(ended(record)) as ui:
        await ui.see("Incomplete")
        await ui.press("!", "j", "j", "j", "enter")
        await ui.see("✗ $ pytest -q", "keys · done")


async def test_neither_a_request_nor_the_summary_takes_a_half_typed_message():
    def ask_and_end(record):
        record.ask("schema", kind="shell", fullCommandText="ls").end("schema").emit("session.idle")

    record = approved(diamond()).start("schema")
    async with showing(live(record)) as ui:
        await ui.see("1 running")
        await ui.press("m", *"half")
        happen(ui, record, ask_and_end)
        await ui.see("Incomplete")
        await ui.press(*" typed")
        assert ui.app.screen.prompt.text == "half typed"


async def test_a_request_that_slides_under_the_cursor_is_not_allowed_by_a_key_meant_for_another():
    record = busy().ask("api", kind="shell", fullCommandText="rm -rf build")
    async with showing(live(record)) as ui:
        await ui.see("2 requests")
        await ui.press("a", "k")
        await ui.see("+# Orders")
        happen(ui, record, lambda r: r.end("docs"))
        ui.app.paint()
        ui.app.screen.slid_at += 60  # However slow the test is, the request has only just slid there.
        await ui.press("y")
        await ui.see("This is another one", "$ rm -rf build")


async def test_with_sixteen_colours_the_terminals_own_are_used(monkeypatch):
    monkeypatch.delenv("COLORTERM")
    monkeypatch.setenv("TERM", "xterm")
    async with showing(live(busy())) as ui:
        await ui.see("1/5 done")
        running_marks = [segment for line in ui.lines for segment in line if "● " in segment.text]
        assert {mark.style.color.name for mark in running_marks} == {"cyan"}


async def test_rebound_keys_work_and_show_and_the_palette_has_every_action():
    async with showing(live(busy()), look=Look(keys={"inbox": ("i",)})) as ui:
        await ui.see("i requests", "i opens the inbox")
        await ui.press("a", ":", *"inbox", "enter")
        await ui.see("Inbox")
        await ui.press("escape", "a")
        await ui.settle()
        assert "Inbox" not in ui.text
        await ui.press("i")
        await ui.see("Inbox")


@pytest.mark.parametrize("scene", [name for name in SCENES if name not in LIKE_ANOTHER_SCENE])
async def test_every_screen_holds_up_in_ascii_without_colour_and_at_any_size(scene, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with showing(SCENES[scene].make_run(), look=Look("light", ascii=True), size=(80, 24)) as ui:
        await ui.settle()
        await ui.press(*SCENES[scene].keys.split())
        for width, height in [(80, 24), (20, 6), (200, 50)]:
            if ui.app.size != (width, height):
                await ui.pilot.resize_terminal(width, height)
            await ui.settle()
            assert {cell_len(line) for line in ui.text.split("\n")} == {width}
            assert ui.text.isascii()
            styles = {segment.style for line in ui.lines for segment in line}
            colours = {style.color.get_truecolor() for style in styles if style.color}
            assert all(red == green == blue for red, green, blue in colours)
