"""Driving an app as a user would: by keys, and by what the screen shows."""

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


def wait(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never happened\n{describe()}"
        time.sleep(0.02)
    return result


async def until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never happened\n{describe()}"
        await anyio.sleep(0.02)
    return result


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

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
            await anyio.sleep(min(0.01 + waited / 4, 0.2))  # each look draws the whole screen
        return result

    async def see(self, *texts):
        def shown():
            screen = self.text
            return all(text in screen for text in texts)

        await self.until(shown)

    async def gone(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys):
        """All at once, as from a fast typist; return when the last has been handled."""
        for key in keys:
            character = key if len(key) == 1 else {"enter": "\r", "tab": "\t", "space": " "}.get(key)
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))
        await self.handled()

    async def handled(self):
        arrived = []
        self.app.call_later(arrived.append, True)
        await self.until(lambda: (arrived and not self.app.keyboard.busy) or self.app.asked_to_exit)

    async def settle(self):
        """Let the app follow the run, lay itself out and paint, until nothing changes any more."""
        before = None
        while before != self.text:
            before, self.app.keyboard.last_used = self.text, 0
            self.app.call_later(self.app.tick)
            await self.pilot.pause()
            await self.pilot.pause()

    async def enter(self, text):
        await self.press(*text, "enter")

    def place(self, text):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        return cell_len(line[: line.index(text)]), y

    async def mouse(self, *steps):
        """Pairs of a kind of event and its place, as the terminal reports them."""
        for kind, (x, y) in steps:
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
        await self.pilot.pause()
        await self.handled()

    async def click(self, where, times=1):
        at = self.place(where) if isinstance(where, str) else where
        await self.mouse(*[(events.MouseDown, at), (events.MouseUp, at)] * times)

    async def drag(self, start, end):
        for step in (events.MouseDown, start), (events.MouseMove, end), (events.MouseUp, end):
            await self.mouse(step)

    async def paste(self, text, brackets=True):
        keys = list(XTermParser().feed(text))
        self.app.post_message(events.Paste(text) if brackets else Burst(keys))
        await self.handled()

    @property
    def commands(self):
        """What a recording session has been sent."""
        return self.app.session.source.commands

    async def approve(self, action="autopilot_fleet"):
        await self.see("How to continue")
        await self.press(str(["exit_only", "interactive", "autopilot", "autopilot_fleet"].index(action) + 1), "enter")
        if action.startswith("autopilot"):  # until then the conversation shows, where keys mean other things
            await self.until(lambda: not isinstance(self.app.screen, Talk | Review))


def ignore_the_sdks_own_slips():
    loop = asyncio.get_running_loop()
    usual = loop.get_exception_handler() or type(loop).default_exception_handler

    def handle(_, what):
        if not is_a_slip_of_the_sdk(what):
            usual(loop, what)

    loop.set_exception_handler(handle)


@contextlib.asynccontextmanager
async def driving(source, goal="", size=(160, 45), look=None, now=None, send=True):
    app = FleetApp(Session(source), look or Look(), goal, send=send)
    app.fleet.now = now or app.fleet.now
    ignore_the_sdks_own_slips()
    async with anyio.create_task_group() as tasks:
        async with app.run_test(size=size) as pilot:
            tasks.start_soon(app.session.serve)
            yield Driver(app, pilot)
        tasks.cancel_scope.cancel()
    if app.crash:
        raise app.crash
