"""Drives an app as a user would: by keys, and by what the screen shows."""

import asyncio
import contextlib
import os
import time

import anyio
from rich.cells import cell_len
from textual import events
from textual._xterm_parser import XTermParser
from textual.keys import _character_to_key

from fleet_tui.commands.loop_errors import is_a_slip_of_the_sdk
from fleet_tui.session.session import Session
from fleet_tui.ui.app import FleetApp
from fleet_tui.ui.keyboard import Burst
from fleet_tui.ui.look import Look
from fleet_tui.ui.screens.review import Review
from fleet_tui.ui.screens.talk import Talk

PATIENCE = float(os.environ.get("TEST_PATIENCE", 45))
"""Seconds after which a wait fails. Lower it to see failures sooner."""
ACTIONS_IN_THE_MENU = ["exit_only", "interactive", "autopilot", "autopilot_fleet"]
TYPED_BY_NAMED_KEYS = {"enter": "\r", "tab": "\t", "space": " "}


def _next_pause(began, describe):
    """Fail if the wait has been too long. The pauses grow, because some conditions read files or every process."""
    waited = time.monotonic() - began
    assert waited < PATIENCE, f"never happened\n{describe()}"
    return min(0.02 + waited / 20, 0.1)


def wait(condition, describe=lambda: ""):
    """Block until the condition returns a true value, and return that."""
    began = time.monotonic()
    while not (result := condition()):
        time.sleep(_next_pause(began, describe))
    return result


async def until(condition, describe=lambda: ""):
    """Wait until the condition returns a true value, and return that."""
    began = time.monotonic()
    while not (result := condition()):
        await anyio.sleep(_next_pause(began, describe))
    return result


def key_event(key):
    """Return the event for a character, or for a key's name such as `enter`."""
    if len(key) == 1:
        return events.Key(_character_to_key(key), key)
    return events.Key(key, TYPED_BY_NAMED_KEYS.get(key))


def left_button_event(kind, x, y):
    return kind(None, x, y, delta_x=0, delta_y=0, button=1, shift=False, meta=False, ctrl=False, screen_x=x, screen_y=y)


class Driver:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot

    @property
    def run(self):
        return self.app.session.run

    @property
    def lines(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.lines)

    async def until(self, condition):
        began = time.monotonic()
        while not (result := condition()):
            if self.app.crash:
                raise self.app.crash
            waited = time.monotonic() - began
            assert waited < PATIENCE, f"never happened; the screen shows:\n{self.text}"
            await anyio.sleep(min(0.01 + waited / 4, 0.2))  # Each look draws the whole screen.
        return result

    async def see(self, *texts):
        def shown():
            screen = self.text
            return all(text in screen for text in texts)

        await self.until(shown)

    async def gone(self, text):
        await self.until(lambda: text not in self.text)

    async def dismiss(self, notice):
        """See this notice, and press a key that does nothing else. Left alone, it hides the banner for ten seconds."""
        await self.until(lambda: self.app.flash and notice in self.app.flash.text)
        await self.see(notice)
        await self.press("f12")

    async def press(self, *keys):
        """Send the keys all at once, as a fast typist would, and wait until the last has been handled."""
        for key in keys:
            self.app.post_message(key_event(key))
        await self.handled()

    async def handled(self):
        """Wait until the app has handled all input so far, or is ending."""
        arrived = []
        self.app.call_later(arrived.append, True)
        await self.until(lambda: (arrived and not self.app.keyboard.busy) or self.app.asked_to_exit)

    async def settle(self):
        """Let the app follow the run, lay itself out and paint, until nothing changes any more."""
        before = None
        while (shown := self.text) != before:
            before = shown
            self.app.keyboard.last_used = 0  # Dialogs need not wait for a pause in the typing.
            self.app.call_later(self.app.tick)
            await self.pilot.pause()
            await self.pilot.pause()

    async def enter(self, text):
        await self.press(*text, "enter")

    def place(self, text):
        """Return the cell at which the text first stands on the screen."""
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        return cell_len(line[: line.index(text)]), y

    async def mouse(self, *steps):
        """Send mouse events as the terminal reports them. Each step is a class of event and a cell."""
        for kind, (x, y) in steps:
            self.app.post_message(left_button_event(kind, x, y))
        await self.pilot.pause()
        await self.handled()

    async def click(self, where, times=1):
        at = self.place(where) if isinstance(where, str) else where
        steps = []
        for _ in range(times):
            steps += [(events.MouseDown, at), (events.MouseUp, at)]
        await self.mouse(*steps)

    async def drag(self, start, end):
        await self.mouse((events.MouseDown, start))
        await self.mouse((events.MouseMove, end))
        await self.mouse((events.MouseUp, end))

    async def paste(self, text, brackets=True):
        """Paste the text. Without `brackets` it comes as keys, as from a terminal that does not mark pastes."""
        if brackets:
            self.app.post_message(events.Paste(text))
        else:
            keys = list(XTermParser().feed(text))
            self.app.post_message(Burst(keys))
        await self.handled()

    @property
    def commands(self):
        """The commands that a recording session has been sent."""
        return self.app.session.source.commands

    async def approve(self, action="autopilot_fleet"):
        await self.see("How to continue")
        number = ACTIONS_IN_THE_MENU.index(action) + 1
        await self.press(str(number), "enter")
        if action.startswith("autopilot"):
            # Until the dashboard is up, the conversation shows, where keys mean other things.
            await self.until(lambda: not isinstance(self.app.screen, Talk | Review))


def ignore_the_sdks_own_slips():
    loop = asyncio.get_running_loop()
    usual_handler = loop.get_exception_handler() or type(loop).default_exception_handler

    def handle(_, context):
        if not is_a_slip_of_the_sdk(context):
            usual_handler(loop, context)

    loop.set_exception_handler(handle)


@contextlib.asynccontextmanager
async def driving(source, goal="", size=(160, 45), look=None, now=None, send=True):
    app = FleetApp(Session(source), look or Look(), goal, send=send)
    if now:
        app.fleet.now = now
    ignore_the_sdks_own_slips()
    async with anyio.create_task_group() as tasks:
        async with app.run_test(size=size) as pilot:
            tasks.start_soon(app.session.serve)
            yield Driver(app, pilot)
        tasks.cancel_scope.cancel()
    if app.crash:
        raise app.crash
