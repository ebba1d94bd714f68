"""Following and scrubbing through a session's folder, and picking one."""

import os

import anyio
import pytest

from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import Run
from fleet_tui.session.folder import source as folder_source
from fleet_tui.session.folder.catalog import listings
from fleet_tui.session.folder.files import Folder
from fleet_tui.session.folder.source import FolderSource
from fleet_tui.ui.look import Look
from fleet_tui.ui.session_list import SessionList
from fleet_tui.ui.views.marks import activity
from tests.support.driver import Driver, driving
from tests.support.record import diamond, healthy, troubled

pytestmark = pytest.mark.anyio


def watching(folder, live=False):
    if live:
        (folder / f"inuse.{os.getpid()}.lock").touch()
    return driving(FolderSource(Folder.at(folder), Secrets({})))


async def test_a_half_written_line_is_waited_for_and_is_damage_only_once_the_writer_is_gone(tmp_path):
    record = diamond().start("schema")
    log = record.save(tmp_path) / "events.jsonl"
    last = record.say("請求書 is whole", "schema").lines()[-1].encode()
    cut = last.index("求".encode()) + 1
    with log.open("ab", buffering=0) as file:
        file.write(last[:cut])
        async with watching(tmp_path, live=True) as ui:
            await ui.see("1 running")
            file.write(last[cut:] + last[:cut])
            await ui.see("請求書 is whole")
            assert "damaged" not in ui.text
            next(tmp_path.glob("inuse.*")).unlink()
            await ui.see("1 damaged line", "interrupted")


async def test_a_file_that_is_truncated_or_replaced_is_read_again(tmp_path):
    async with watching(healthy().save(tmp_path), live=True) as ui:
        await ui.see("5/5 done")
        diamond().save(tmp_path)
        await ui.see("0/5 done")
        (troubled().save(tmp_path / "new") / "events.jsonl").replace(tmp_path / "events.jsonl")
        await ui.see("2/6 done")
        assert ui.run.damaged_lines == []


async def test_a_log_is_read_again_after_junk_and_when_it_grows_with_no_lock(tmp_path):
    log = tmp_path / "events.jsonl"
    whole = "".join(healthy().lines())
    log.write_text("junk\n")
    async with watching(tmp_path) as ui:
        await ui.see("is not a Copilot session's log")
        log.write_text(whole[:1000])
        await ui.see("1 damaged line")
        log.write_text(whole)
        await ui.see("Complete: 5/5 done")
        assert ui.run.damaged_lines == []


async def test_a_long_log_shows_its_progress_and_nothing_of_its_past_as_if_it_were_now(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_source, "READING_SECONDS", 0)
    monkeypatch.setattr(folder_source, "PROGRESS_SECONDS", 0)
    source = FolderSource(Folder.at(healthy().save(tmp_path)), Secrets({}))
    shown = []
    source.subscribe_to_changes(lambda: shown.append((source.run.progress, len(source.run.workers))))
    async with driving(source) as ui:
        await ui.see("5/5 done")
    assert {workers for progress, workers in shown if progress.endswith("%")} == {0}


def test_an_agent_that_has_not_been_heard_from_has_no_clock():
    run = Run(alive=True, settled=False)
    assert [text for text, _ in activity(run, run.parent, now=1e9)] == ["starting"]


async def test_a_finished_session_is_scrubbed_through(tmp_path):
    async with watching(troubled().save(tmp_path)) as ui:
        await ui.see("Incomplete: 2/6 done")
        await ui.press("<")
        await ui.see("Moment 1 of", "0/6 done")
        await ui.press(".", ".")
        await ui.see("worker adapter started", "1 running")
        assert "settings.py" not in ui.text
        await ui.press(">")
        await ui.see("keys done", "2 problems")
        await ui.press(",")
        await ui.see("worker adapter completed")
        assert "problem" not in ui.text.split("\n")[0]
        await ui.press(*"." * 30)
        await ui.see("Incomplete: 2/6 done")
        await ui.press("R")
        await ui.see("This session is only watched")


async def test_the_picker_lists_newest_first_and_narrows(tmp_path):
    for age, (name, record) in enumerate([("new", troubled()), ("old", healthy())]):
        folder = record.save(tmp_path / name)
        (folder / "workspace.yaml").write_text(f"name: The {name} one\ncwd: /work/{name}-shop\n")
        for path in folder.iterdir():
            os.utime(path, (0, 10**9 - age))
    (tmp_path / "new" / f"inuse.{os.getpid()}.lock").touch()
    app = SessionList("Watch", lambda: anyio.to_thread.run_sync(listings, tmp_path), Look())
    async with app.run_test(size=(100, 24)) as pilot:
        ui = Driver(app, pilot)
        await ui.see("The old one")
        first, second = ui.text.split("\n")[2:4]
        for text in ("The new one", "/work/new-shop", "2/6", "read-only"):
            assert text in first
        assert "5/5" in second
        assert "complete" in second
        await ui.enter("old-shop")
    assert app.return_value == "old"
