"""Remake the pictures from the real app on the real runtime: `uv run python -m screenshots.make`."""

import os
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from PIL import Image

from fleet_tui.cli import parse
from fleet_tui.commands import demo
from fleet_tui.demo import server
from fleet_tui.demo.story import GOAL
from fleet_tui.session.live.source import LiveSource
from fleet_tui.session.options import Options, rules
from fleet_tui.ui.look import Look
from screenshots.render import picture
from tests.support.driver import driving
from tests.support.model import Model, job, story

HERE = Path(__file__).parent
WIDTH = 124
SIZE = (WIDTH, 36)
FRAME_SECONDS = 0.4
TROUBLE = story(
    job("adapter", title="Write the gateway adapter", run="echo 12 passed"),
    job("staging", title="Try it against staging", outcome="blocked"),
    job("refunds", title="Port refunds", outcome="fail"),
    job("invoices", title="Port invoices", outcome="forget"),
    job("rollout", "adapter", "staging", title="Roll out"),
)
ASKING = story(
    job("schema", title="Add the orders table", run="sqlite3 shop.db < migrations/0042_orders.sql"),
    job("docs", title="Describe the orders API"),
    job("api", "schema", title="Serve the orders"),
)


def frame_of(ui):
    return [list(line) for line in ui.lines]


async def save(ui, name):
    await anyio.sleep(0.3)
    picture(frame_of(ui), WIDTH).save(HERE / f"{name}.png", optimize=True)


async def film_the_demo():
    frames = []

    async def film(ui):
        while True:
            frames.append(frame_of(ui))
            await anyio.sleep(FRAME_SECONDS)

    with demo.staged(parse(["demo"])) as source:
        async with driving(source, GOAL, SIZE, send=False) as ui, anyio.create_task_group() as tasks:
            await ui.until(lambda: ui.run.alive)
            await ui.settle()
            await save(ui, "goal")
            tasks.start_soon(film, ui)
            await anyio.sleep(1.5)
            await ui.press("enter")
            await ui.see("How to continue")
            await anyio.sleep(1.5)
            await ui.press("tab", *"jjjj", "c", *"Say what happens to half a cent.", "enter", "4")
            await save(ui, "review")
            await anyio.sleep(1.5)
            await ui.press("enter", "a")
            await ui.see("The check sent me back. It warns about rent")
            await save(ui, "dashboard")
            await ui.see("Paused: rate limit")
            await ui.see("Changes by todo")
            await anyio.sleep(1)
            await ui.press("g", *["space"] * 6)
            await ui.see("def read(path)")
            await ui.press("enter", *"j" * 10, "c")
            await ui.press(*"Name the file in the error.", "enter")
            await save(ui, "changes")
            await anyio.sleep(2)
            await ui.press("c", "ctrl+u", "enter", "B")
            await ui.see("12 commits", "check again")
            await ui.press(*"jjjj")
            await save(ui, "branch")
            await anyio.sleep(2)
            await ui.press("enter")
            await ui.see("has 12 commits")
            await anyio.sleep(3)
            tasks.cancel_scope.cancel()
    save_film(frames)


def save_film(frames):
    images = [picture(frame, WIDTH) for frame in frames]
    colours = Image.open(HERE / "dashboard.png").quantize(96)
    first, *rest = (image.quantize(palette=colours, dither=Image.Dither.NONE) for image in images)
    first.save(HERE / "demo.gif", save_all=True, append_images=rest, duration=FRAME_SECONDS * 1000, loop=0)


@asynccontextmanager
async def playing(script, size=SIZE, look=None, **allowed):
    """Run a story on the real runtime, and yield the screen's driver once the plan is approved."""
    model = Model()
    model.story = script
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as cwd, server.serving(model) as url:
        env = {name: value for name, value in os.environ.items() if not name.startswith("COPILOT_")}
        options = Options(cwd, env | server.environment(url, home), model="scripted", **allowed)
        async with driving(LiveSource(options), "Ship it", size, look) as ui:
            await ui.approve()
            yield ui


async def picture_trouble():
    async with playing(TROUBLE, look=Look("light"), allow_all=True) as ui:
        await ui.see("▸ Summary")
        await save(ui, "summary")


async def picture_a_request():
    async with playing(ASKING, (WIDTH, 24), allowed=rules(["write"])) as ui:
        await ui.see("1/3 done", "needs you")
        await ui.press("a")
        await save(ui, "request")


os.environ.pop("NO_COLOR", None)
os.environ["COLORTERM"] = "truecolor"
anyio.run(film_the_demo)
anyio.run(picture_trouble)
anyio.run(picture_a_request)
