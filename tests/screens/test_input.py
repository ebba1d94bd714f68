"""Typing, pasting and the mouse."""

import pytest
from textual import events

from fleet_tui.core import commands as c
from fleet_tui.core import updates
from fleet_tui.core.plan import Todo
from tests.screens.scenes import SCENES, asked, busy, fleet_of, live, showing, under_review

pytestmark = pytest.mark.anyio


async def test_wide_spaces_and_joiners_are_sent_as_typed():
    text = "請求\u3000書 a\xa0b \u0645\u06cc\u200c\u0631\u0648\u0645 👩\u200d💻"
    async with showing(SCENES["goal"].make_run()) as ui:
        await ui.enter(text)
        await ui.until(lambda: ui.commands)
        assert ui.commands == [c.Send(text)]


@pytest.mark.parametrize("key", ["shift+enter", "shift+\r", "ctrl+о"])
async def test_these_start_a_new_line(key):
    async with showing(SCENES["goal"].make_run()) as ui:
        await ui.press("a", key, "b", "enter")
        await ui.until(lambda: ui.commands)
        assert ui.commands == [c.Send("a\nb")]


async def test_ctrl_c_asks_before_it_drops_a_draft_and_the_draft_is_handed_out():
    async with showing(SCENES["goal"].make_run()) as ui:
        await ui.press(*"half a goal", "ctrl+c")
        await ui.see("Quit?")
        await ui.press("escape", "s", "ctrl+с", "ctrl+c")
        assert ui.app.asked_to_exit
        assert ui.app.left_unsent == ["half a goals"]


async def test_a_paste_without_brackets_stays_in_the_prompt():
    async with showing(SCENES["goal"].make_run()) as ui:
        await ui.paste("one\rtwo\r\tthree\r", brackets=False)
        await ui.settle()
        assert ui.app.screen.composer.text == "one\ntwo\n\tthree\n"
        assert ui.commands == []


async def test_no_click_or_paste_approves_the_plan():
    async with showing(live(under_review())) as ui:
        await ui.see("How to continue", "enter approve")
        for word in ("What can run together", "Expose the API", "exit_only"):
            await ui.click(word, times=2)
        await ui.see("▸ 1  exit_only", "enter approve")
        await ui.click("enter approve")
        await ui.see("Only a key that you press approves")
        await ui.paste("4\r2", brackets=False)
        await ui.settle()
        assert ui.commands == []


async def test_no_click_on_the_footer_answers_or_allows():
    record = asked().ask(None, kind="shell", fullCommandText="ls")
    async with showing(live(record)) as ui:
        await ui.press("escape", "a", "9", "j")
        await ui.see("y allow")
        await ui.click("y allow")
        await ui.see("Only a key that you press approves")
        await ui.press("k")
        await ui.see("enter answer")
        assert ui.commands == []
        assert "choose" not in ui.text


async def test_the_footers_key_under_the_mouse_is_lit_and_the_gap_beside_it_is_no_key():
    def lit():
        backgrounds = [segment.style.bgcolor for segment in ui.lines[-1]]
        return "".join(segment.text for segment in ui.lines[-1] if segment.style.bgcolor != backgrounds[0])

    async with showing(live(busy())) as ui:
        await ui.see("? help")
        x, y = ui.place("? help")
        for on_the_key, beside_it in (x, x - 1), (x + 5, x + 6):
            await ui.mouse((events.MouseMove, (on_the_key, y)))
            await ui.until(lambda: lit() == "? help")
            await ui.mouse((events.MouseMove, (beside_it, y)))
            await ui.until(lambda: lit() == "")


async def test_the_mouse_clicks_scrolls_and_selects():
    async with showing(live(busy())) as ui:
        await ui.see("1/5 done", "? help", "Adding the route")
        await ui.click("e2e")
        await ui.see("e2e · waiting")
        x, y = ui.place("Adding the route")
        await ui.drag((x, y), (x + 15, y))
        assert ui.app.clipboard == "Adding the route"
        await ui.click("? help")
        await ui.see("Help", "In this pane")
        await ui.mouse((events.MouseScrollDown, (9, 9)), (events.MouseScrollDown, (9, 9)))
        await ui.gone("In this pane")


async def test_dragging_the_thumb_scrolls_and_leaves_the_clipboard_alone():
    record = fleet_of(1)
    for number in range(200):
        record.say(f"line {number}.", "w00")
    async with showing(live(record)) as ui:
        await ui.see("line 199.")
        await ui.press("1", "z")
        await ui.settle()
        x, y = ui.place("┃")
        await ui.drag((x, y), (x - 9, 0))
        await ui.see("line 0.")
        assert ui.app.clipboard == ""


async def test_a_draft_of_a_description_does_not_come_back_over_a_later_change():
    async with showing(live(under_review())) as ui:
        await ui.press("tab", "tab", "e", "tab", *" DRAFT", "escape", "e")
        await ui.see("DRAFT")
        await ui.press("escape")
        changed = ui.run.plan.todos["schema"]._replace(description="Check: `make later`")
        ui.app.session.source.emit(updates.TodosRead(ui.run.plan.updated([changed])))
        await ui.press("e")
        await ui.see("Title of schema", "make later")
        assert "DRAFT" not in ui.app.screen.fields.by_name["description"].text


async def test_the_graph_makes_room_for_advice_that_comes_while_it_has_the_focus():
    async with showing(live(under_review()), size=(80, 24)) as ui:
        await ui.press("tab", "tab")
        plan = ui.run.plan
        ui.app.session.source.emit(updates.TodosRead(plan.updated([Todo("bare", "Bare")])))
        await ui.see("Advice", "longest chain")
