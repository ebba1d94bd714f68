"""Typing, pasting and the mouse."""

import os
import random

import anyio
import pytest
from textual import events

from fleet_tui.core import commands as c
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.inbox import Inbox
from fleet_tui.ui.widgets.menu import Menu
from tests.screens.scenes import SCENES, asked, busy, fleet_of, live, showing, under_review

pytestmark = pytest.mark.anyio


def approvals(ui):
    trusting = [c.DecideTrust("session"), c.DecideTrust("user")]
    return [command for command in ui.commands if isinstance(command, c.Approve | c.Allow) or command in trusting]


async def test_wide_spaces_and_joiners_are_sent_as_typed():
    text = "請求\u3000書 a\xa0b \u0645\u06cc\u200c\u0631\u0648\u0645 👩\u200d💻"
    async with showing(SCENES["goal"][0]()) as ui:
        await ui.enter(text)
        await ui.until(lambda: ui.commands)
        assert ui.commands == [c.Send(text)]


@pytest.mark.parametrize("key", ["shift+enter", "shift+\r", "ctrl+о"])
async def test_these_start_a_new_line(key):
    async with showing(SCENES["goal"][0]()) as ui:
        await ui.press("a", key, "b", "enter")
        await ui.until(lambda: ui.commands)
        assert ui.commands == [c.Send("a\nb")]


async def test_ctrl_c_asks_before_it_drops_a_draft_and_the_draft_is_handed_out():
    async with showing(SCENES["goal"][0]()) as ui:
        await ui.press(*"half a goal", "ctrl+c")
        await ui.see("Quit?")
        await ui.press("escape", "s", "ctrl+с", "ctrl+c")
        assert (ui.app.asked_to_exit, ui.app.left_unsent) == (True, ["half a goals"])


async def test_a_paste_without_brackets_stays_in_the_prompt():
    async with showing(SCENES["goal"][0]()) as ui:
        await ui.paste("one\rtwo\r\tthree\r", brackets=False)
        await ui.settle()
        assert (ui.app.screen.composer.text, ui.commands) == ("one\ntwo\n\tthree\n", [])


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
        assert (ui.commands, "choose" in ui.text) == ([], False)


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


PASTES = ["y\ry\r4\rx", "[@click=app.quit]x[/] \x1b[2J", "請求書\r\n" * 40]
MONKEYS_KEYS = [key for binding in KEYS.values() for key in binding.keys.split() if key != "ctrl+z"]


def would_decide(ui, key):
    """Where the user's own key approves or quits. The monkey's clicks and pastes have no such excuse."""
    screen = ui.app.screen
    if isinstance(screen, Confirm):
        return key in ("a", "d") or (key in ("y", "ctrl+c") and "Quit" in ui.text)
    in_the_inbox = any(isinstance(one, Inbox) for one in ui.app.screen_stack)
    approves = key == "enter" and any(isinstance(one.focused, Menu) for one in ui.app.screen_stack)
    return approves or (in_the_inbox and key in ("y", "Y", "enter"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_MONKEYS", 1))))
@pytest.mark.parametrize("scene", ["goal", "trust", "review_with_advice_and_a_comment", "inbox", "incomplete"])
async def test_a_monkey_crashes_freezes_and_approves_nothing(scene, seed, monkeypatch):
    dice, (make, keys) = random.Random(f"{scene}{seed}"), SCENES[scene]

    async def now_or_never(command):
        await anyio.sleep_forever() if dice.random() < 0.3 else None
        return await at_once(command)

    def anywhere():
        width, height = ui.app.size
        return dice.randrange(width), dice.choice([dice.randrange(height), height - 1 - dice.randrange(5)])

    async with showing(make()) as ui:
        await ui.settle()
        await ui.press(*keys.split())
        source, quits = ui.app.session.source, []
        at_once, source.answer = source.answer, now_or_never
        with monkeypatch.context() as patched:
            patched.setattr(ui.app, "exit", lambda *_, **__: quits.append(ui.text))
            for _ in range(90):  # each step waits until it has been handled, so a freeze fails the test
                step = dice.choice(["key"] * 8 + ["click", "click", "double", "drag", "paste", "resize", "escape"])
                if step in ("key", "escape"):
                    key = dice.choice(MONKEYS_KEYS) if step == "key" else step
                    await ui.press(*[key] * (not would_decide(ui, key)))
                elif step in ("click", "double"):
                    await ui.click(anywhere(), 1 + (step == "double"))
                elif step == "drag":
                    await ui.drag(anywhere(), anywhere())
                elif step == "paste":
                    await ui.paste(dice.choice(PASTES), brackets=dice.random() < 0.5)
                else:
                    await ui.pilot.resize_terminal(*dice.choice([(20, 6), (80, 24), (120, 35), (200, 50)]))
        assert (approvals(ui), ui.app.crash) == ([], None)
