"""What the plan's dialog says about how the fleet will run."""

import pytest

from fleet_tui.core import commands as c
from fleet_tui.core.account import ModelOffer
from fleet_tui.core.checks import CommandResult
from fleet_tui.core.state import Rights
from fleet_tui.ui.rows import text_of
from tests.screens.scenes import ACCOUNT, billing, live, showing, under_review
from tests.support.record import diamond

pytestmark = pytest.mark.anyio


def described(record, **descriptions):
    for todo, text in descriptions.items():
        record.sql(f"UPDATE todos SET description = '{text}' WHERE id = '{todo}'")
    return record


async def test_the_place_is_changed_there_as_by_its_own_key():
    async with showing(live(under_review(), prompted_at=0, settled=True)) as ui:
        source = ui.app.session.source
        source.traits = source.traits._replace(offers_worktree=True)
        await ui.see("Approve the plan?")
        await ui.press("S", "enter")
        await ui.until(lambda: ui.commands == [c.ChoosePlace("worktree")])


@pytest.mark.parametrize("saved", [("write", "shell(pytest)"), ("*",)])
async def test_what_is_allowed_ahead_is_not_offered_again(saved):
    record = under_review(described(diamond(), api="Check: `pytest tests/api`"))
    async with showing(live(record, rights=Rights(saved))) as ui:
        await ui.see("Approve the plan?")
        assert "[ ]" not in ui.text
        await ui.press("w")
        await ui.see("Edits are allowed already.")
        await ui.press("S")
        await ui.see("Edits     [x] Allowed before", "Programs  [x] Allowed before")
        assert ".git/" not in ui.text
