"""How a check's verdict and the keys that deal with it are shown."""

import time

import pytest

from fleet_tui.core.checks import TodoCheck
from tests.screens.scenes import ended, recorded, showing

pytestmark = pytest.mark.anyio
SKIP = "tests/test_schema.py: + @pytest.mark.skip"


def with_a_weakened_and_a_failed_check():
    weakened = TodoCheck(("pytest",), state="passed", last_pass=("pytest",), weakened={"pytest": [SKIP]})
    failed = TodoCheck(("make",), state="failed", command="make", exit_code=1, runs=1)
    return ended(recorded().mark("api", "blocked"), checks={"schema": weakened, "api": failed})


async def test_a_weakened_check_shows_in_the_summarys_list_with_the_key_that_accepts_it():
    async with showing(with_a_weakened_and_a_failed_check(), size=(80, 24)) as ui:
        await ui.press("A", "tab", "g")
        await ui.see("schema  check weakened", "V accept")
        await ui.press("V")
        await ui.see("although its check was weakened", "@pytest.mark.skip")


async def test_the_keys_for_reading_the_changes_keep_their_place_when_a_check_has_failed():
    async with showing(with_a_weakened_and_a_failed_check(), size=(80, 24)) as ui:
        await ui.press("D")
        await ui.see("] next file", "c comment")


async def test_below_the_summary_the_verdict_and_its_key_take_one_row():
    async with showing(with_a_weakened_and_a_failed_check(), size=(80, 24)) as ui:
        await ui.press("A")
        await ui.see("▸ Summary")
        await ui.settle()
        banner = ui.text.split("\n")[-2]
        assert banner.startswith(" Incomplete")
        assert "F hands the failure to the parent" in banner


async def test_the_reason_why_a_key_is_off_does_not_hide_the_verdict_for_long():
    async with showing(ended(recorded())) as ui:
        await ui.press("V")
        flash = await ui.until(lambda: ui.app.flash)
        assert "no check that stands in its way" in flash.text
        assert flash.until < time.monotonic() + 10
