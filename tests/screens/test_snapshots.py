"""Every screen at both sizes. After a deliberate change: `pytest tests/screens --snapshot-update -n0`."""

import pytest

from fleet_tui.ui.app import FleetApp
from fleet_tui.ui.look import Look
from tests.screens.scenes import SCENES
from tests.support.driver import Driver
from tests.support.record import Still


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, scene, size):
    make, keys = SCENES[scene]
    run = make()
    app = FleetApp(Still(run), Look())
    app.now = lambda: run.at + 12

    async def lead_there(pilot):
        driver = Driver(app, pilot)
        for key in [None, *keys.split()]:
            await driver.press(*filter(None, [key]))
            await driver.settle()

    assert snap_compare(app, terminal_size=size, run_before=lead_there)
