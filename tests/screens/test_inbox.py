"""When the inbox stays open, when it closes, and what becomes of the keys that were meant for it."""

from types import SimpleNamespace

import pytest
from textual import events

from fleet_tui.core import commands as c
from fleet_tui.ui.screens.inbox import Inbox
from tests.screens.scenes import busy, fleet_of, happen, live, showing
from tests.support.record import CWD

pytestmark = pytest.mark.anyio


def begin_patch(record, *files):
    """Let the first worker start a patch that adds the files, and return the call's id."""
    parts = "".join(f"*** Add File: {file}\n+new\n" for file in files)
    return record.begin("apply_patch", "w00", input=f"*** Begin Patch\n{parts}*** End Patch\n")


def ask_to_write(record, file, call):
    return record.ask("w00", kind="write", fileName=f"{CWD}/{file}", toolCallId=call)


async def allow(ui, subject):
    await ui.see("Inbox", subject)
    await ui.press("y")
    await ui.until(lambda: not ui.run.requests)
    await ui.settle()


async def test_the_inbox_stays_open_between_the_files_of_a_patch_and_closes_after_it():
    record = fleet_of(1)
    call = begin_patch(record, "first.py", "second.py")
    async with showing(live(ask_to_write(record, "first.py", call))) as ui:
        await ui.press("a")
        await allow(ui, "first.py")
        assert isinstance(ui.app.screen, Inbox)
        happen(ui, record, lambda r: ask_to_write(r, "second.py", call))
        await allow(ui, "write second.py")
        assert [type(command) for command in ui.commands] == [c.Allow, c.Allow]
        happen(ui, record, lambda r: r.emit("tool.execution_complete", "w00", toolCallId=call, success=True))
        await ui.gone("Inbox")


async def test_the_inbox_waits_for_a_patch_that_was_not_answered_last_until_its_worker_ends():
    record = fleet_of(2)
    ask_to_write(record, "first.py", begin_patch(record, "first.py", "second.py"))
    async with showing(live(record.ask("w01", kind="shell", fullCommandText="make"))) as ui:
        await ui.press("a", "y")
        await allow(ui, "$ make")
        assert isinstance(ui.app.screen, Inbox)
        happen(ui, record, lambda r: r.end("w00", error="500 overloaded"))
        await ui.gone("Inbox")


async def test_the_inbox_does_not_wait_for_a_patch_of_one_file():
    record = fleet_of(1)
    async with showing(live(ask_to_write(record, "only.py", begin_patch(record, "only.py")))) as ui:
        await ui.press("a")
        await allow(ui, "only.py")
        await ui.gone("Inbox")


async def test_the_inbox_opens_on_the_selected_todo_closes_when_empty_and_drops_a_key_too_many():
    async with showing(live(busy().ask("client", kind="shell", fullCommandText="make models"))) as ui:
        await ui.press("/", *"client", "enter", "escape")
        await ui.see("client asks: shell make models")
        await ui.press("a")
        await ui.see("▸ ? client", "Todos", "$ make models")
        await ui.press("y", "y")
        await ui.gone("Inbox")
        await ui.press("y", "n")
        assert len(ui.commands) == 2
        assert ui.app.clipboard == ""
        await ui.press("k", "y")
        assert ui.app.clipboard == "api"


async def test_a_screen_does_not_close_by_itself_under_a_key_that_is_on_its_way(monkeypatch):
    async with showing(live(busy())) as ui:
        await ui.press("a")
        await ui.see("Inbox")
        look_up = ui.app._check_bindings

        async def answered_elsewhere_meanwhile(key, priority=False):
            ui.run.requests.clear()
            ui.app.tick()
            return await look_up(key, priority)

        monkeypatch.setattr(ui.app, "_check_bindings", answered_elsewhere_meanwhile)
        await ui.press("y")
        await ui.gone("Inbox")
        assert ui.app.clipboard == ""


async def test_a_key_too_many_is_dropped_however_late_it_is_handled(monkeypatch):
    async with showing(live(busy())) as ui:
        await ui.see("api")
        keyboard = ui.app.keyboard
        now = 0.0
        monkeypatch.setattr("fleet_tui.ui.keyboard.time", SimpleNamespace(monotonic=lambda: now))
        keyboard.ignore({"y"})
        keyboard.put(events.Key("y", "y"), by_hand=True)
        now += 60
        await ui.handled()
        assert ui.app.clipboard == ""
        await ui.press("y")
        assert ui.app.clipboard
