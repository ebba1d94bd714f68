"""Every screen, small and large. After a deliberate change: `pytest tests/screens --snapshot-update -n0`."""

from datetime import datetime

import pytest

from fleet_tui.session.listing import Listing
from fleet_tui.session.session import Session
from fleet_tui.ui.app import FleetApp
from fleet_tui.ui.look import Look
from fleet_tui.ui.session_list import SessionList
from tests.screens.scenes import SCENES
from tests.support.driver import Driver
from tests.support.record import Recording

ONLY_SMALL = {
    "models",
    "trust",
    "review_put_off",
    "revision_diff",
    "plan_editor",
    "plan_saved",
    "message",
    "problems",
    "branch_failed",
    "summary",
    "failed_check",
    "runtime_died",
    "help",
    "palette",
}
"""With more room, these scenes only stretch, or are laid out as another scene is."""
SMALL = [pytest.param(scene, (80, 24), id=f"{scene}-80x24") for scene in SCENES]
LARGE = [pytest.param(scene, (160, 45), id=f"{scene}-160x45") for scene in SCENES if scene not in ONLY_SMALL]


@pytest.mark.parametrize(("scene", "size"), SMALL + LARGE)
def test_screen(snap_compare, scene, size):
    run = SCENES[scene].make_run()
    app = FleetApp(Session(Recording(run)), Look())
    app.fleet.now = lambda: run.at + 12

    async def lead_there(pilot):
        driver = Driver(app, pilot)
        await driver.handled()
        await driver.settle()
        for key in SCENES[scene].keys.split():
            await driver.press(key)
            await driver.settle()

    assert snap_compare(app, terminal_size=size, run_before=lead_there)


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])
def test_picker(snap_compare, size):
    async def listings():
        noon = datetime(2026, 6, 1, 12).timestamp()
        return [
            Listing("a", "Ship the orders API", "/work/shop", noon, "running", 1, 5, 2, True, 1, 31_000, "owner"),
            Listing("c", "Fix the flaky test", "/work/site", noon, "running", held_by="other"),
            Listing("b", "Replace the old parser", "/work/some/deep/folder/compiler", noon - 86400, "complete", 3, 3),
        ]

    app = SessionList("Watch", listings, Look())
    assert snap_compare(app, terminal_size=size, run_before=lambda pilot: Driver(app, pilot).see("compiler"))
