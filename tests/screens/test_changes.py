"""The list of changed files."""

import pytest

from fleet_tui.ui.rows import text_of
from fleet_tui.ui.widgets.changes import Files
from tests.screens.scenes import ended, recorded, showing

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    "folder", ["invoices/" * 9, "請求書/" * 4, "請求書/" * 20], ids=["ascii", "wide", "wide and long"]
)
async def test_a_path_that_is_too_wide_keeps_its_end(folder):
    async with showing(ended(recorded(folder)), size=(120, 35)) as ui:
        await ui.press("D")
        await ui.settle()
        rows = [text_of(row) for row in ui.app.screen.query_one(Files).rows]
        row = next(row for row in rows if "+12" in row)
        assert row.strip("│ ").startswith("…")
        assert "/schema.py " in row
