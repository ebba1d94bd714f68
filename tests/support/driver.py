"""Driving an app as a user would: by keys, and by what the screen shows."""

import asyncio
import contextlib
import os
import time

import anyio
from textual import events
from textual.keys import _character_to_key

from fleet_tui.session.session import Session
from fleet_tui.ui.app import FleetApp
from fleet_tui.ui.look import Look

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
        return self.app.source.run

    @property
    def lines(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.lines)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if self.app.crash:
                raise self.app.crash
            assert time.monotonic() < deadline, f"never happened; the screen shows:\n{self.text}"
            await anyio.sleep(0.02)
        return result

    async def see(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def gone(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys):
        """All at once, as from a fast typist; return when the last has been handled."""
        for key in keys:
            self.app.post_message(events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None))
        handled = []
        self.app.call_later(handled.append, True)
        await self.until(lambda: handled or self.app.return_code is not None)

    async def settle(self):
        """Let the app follow the run, lay itself out and paint, until nothing changes any more."""
        before = None
        while before != self.text:
            before, self.app.last_key = self.text, 0
            self.app.call_later(self.app.tick)
            await self.pilot.pause()
            await self.pilot.pause()

    async def enter(self, text):
        await self.press(*text, "enter")

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text), y))

    async def approve(self, action="autopilot_fleet"):
        await self.see("How to go on")
        await self.press(str(["exit_only", "interactive", "autopilot", "autopilot_fleet"].index(action) + 1), "enter")


def _ignore_the_sdks_own_slips():
    """The SDK raises into the loop for an abort whose reason it does not know, and for the answer to a cancelled call.

    The product ignores both.
    """
    loop = asyncio.get_running_loop()
    usual = loop.get_exception_handler() or type(loop).default_exception_handler

    def handle(_, what):
        late = isinstance(what.get("exception"), asyncio.InvalidStateError) and "Future.set_" in what["message"]
        if not (late or "valid AbortReason" in str(what.get("exception"))):
            usual(loop, what)

    loop.set_exception_handler(handle)


@contextlib.asynccontextmanager
async def driving(source, goal="", size=(160, 45), look=None, now=None, send=True):
    app = FleetApp(Session(source), look or Look(), goal, send=send)
    app.now = now or app.now
    _ignore_the_sdks_own_slips()
    async with anyio.create_task_group() as tasks:
        async with app.run_test(size=size) as pilot:
            tasks.start_soon(app.source.serve)
            yield Driver(app, pilot)
        tasks.cancel_scope.cancel()
    if app.crash:
        raise app.crash
