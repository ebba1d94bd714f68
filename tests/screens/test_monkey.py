"""A seeded monkey presses keys, clicks, pastes and resizes at random."""

import os
import random

import anyio
import pytest

from fleet_tui.core import commands as c
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.inbox import Inbox
from fleet_tui.ui.widgets.menu import Menu
from tests.screens.scenes import SCENES, showing

pytestmark = pytest.mark.anyio
SEEDS = range(int(os.environ.get("TEST_MONKEYS", 1)))
STEPS = 90 if "TEST_MONKEYS" in os.environ else 40
KINDS_OF_STEP = ["key"] * 8 + ["click", "click", "double click", "drag", "paste", "resize", "escape"]
MONKEYS_KEYS = [key for binding in KEYS.values() for key in binding.keys.split() if key != "ctrl+z"]
PASTES = ["y\ry\r4\rx", "[@click=app.quit]x[/] \x1b[2J", "請求書\r\n" * 40]
SIZES = [(20, 6), (80, 24), (120, 35), (200, 50)]


def approvals(ui):
    trusting = [c.DecideTrust("session"), c.DecideTrust("user")]
    return [command for command in ui.commands if isinstance(command, c.Approve | c.Allow) or command in trusting]


def would_decide(ui, key):
    """Tell whether this key is meant to approve or to quit here. No click or paste is ever meant to."""
    if isinstance(ui.app.screen, Confirm):
        quits = key in ("y", "ctrl+c") and "Quit" in ui.text
        return quits or key in ("a", "d")
    screens = ui.app.screen_stack
    if any(isinstance(screen, Inbox) for screen in screens) and key in ("y", "Y", "enter"):
        return True
    return key == "enter" and any(isinstance(screen.focused, Menu) for screen in screens)


class Monkey:
    def __init__(self, ui, dice):
        self.ui = ui
        self.dice = dice

    def leave_some_commands_unanswered(self):
        source = self.ui.app.session.source
        answer_at_once = source.answer

        async def answer_now_or_never(command):
            if self.dice.random() < 0.3:
                await anyio.sleep_forever()
            return await answer_at_once(command)

        source.answer = answer_now_or_never

    def any_cell(self):
        """Return a cell at random. Half of them lie in the last rows, where the footer is."""
        width, height = self.ui.app.size
        x = self.dice.randrange(width)
        any_row = self.dice.randrange(height)
        low_row = height - 1 - self.dice.randrange(5)
        return x, self.dice.choice([any_row, low_row])

    async def press(self, key):
        if would_decide(self.ui, key):
            await self.ui.handled()
        else:
            await self.ui.press(key)

    async def step(self):
        """Do one thing, and wait until the app has handled it. An app that freezes therefore fails the test."""
        kind = self.dice.choice(KINDS_OF_STEP)
        if kind == "key":
            await self.press(self.dice.choice(MONKEYS_KEYS))
        elif kind == "escape":
            await self.press("escape")
        elif kind == "click":
            await self.ui.click(self.any_cell())
        elif kind == "double click":
            await self.ui.click(self.any_cell(), times=2)
        elif kind == "drag":
            await self.ui.drag(self.any_cell(), self.any_cell())
        elif kind == "paste":
            await self.ui.paste(self.dice.choice(PASTES), brackets=self.dice.random() < 0.5)
        else:
            await self.ui.pilot.resize_terminal(*self.dice.choice(SIZES))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scene", ["goal", "trust", "review_with_advice_and_a_comment", "inbox", "incomplete"])
async def test_a_monkey_crashes_freezes_and_approves_nothing(scene, seed, monkeypatch):
    async with showing(SCENES[scene].make_run()) as ui:
        await ui.settle()
        await ui.press(*SCENES[scene].keys.split())
        monkey = Monkey(ui, random.Random(f"{scene}{seed}"))
        monkey.leave_some_commands_unanswered()
        with monkeypatch.context() as patched:
            patched.setattr(ui.app, "exit", lambda *_, **__: None)
            for _ in range(STEPS):
                await monkey.step()
        assert approvals(ui) == []
        assert ui.app.crash is None
