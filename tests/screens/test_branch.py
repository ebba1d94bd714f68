"""The preview of the branch."""

import contextlib
from dataclasses import replace

import anyio
import pytest

from fleet_tui.core import commands, updates
from fleet_tui.core.branch import Branch, BranchFile, Choices, LeftOut
from fleet_tui.core.errors import BadInput
from fleet_tui.ui.views.branch import verdict_lines
from tests.screens import drafts
from tests.screens.scenes import ended, happen, recorded, showing
from tests.support.model import HOSTILE

pytestmark = pytest.mark.anyio


class Engine:
    """Answers the preview's commands with a draft that has the name and the choices that were asked for."""

    def __init__(self, source, draft):
        self.source = source
        self.draft = draft
        self.may_answer = anyio.Event()
        self.may_answer.set()
        self._usual_answer = source.answer
        source.answer = self.answer

    def show(self, draft):
        self.draft = draft
        self.source.emit(updates.DraftChanged(draft))

    def sent(self, kind):
        return [command for command in self.source.commands if isinstance(command, kind)]

    async def answer(self, command):
        if isinstance(command, commands.PreviewBranch):
            await self.may_answer.wait()
            if command.branch == "taken":
                raise BadInput("The branch taken exists already.")
            draft = replace(self.draft, name=command.branch or self.draft.name, choices=command.choices)
            if command.skips_checks:
                draft = replace(draft, running="", is_settled=True, is_skipped=True)
            self.source.emit(updates.DraftChanged(draft))
        elif isinstance(command, commands.ClosePreview | commands.Commit):
            if isinstance(command, commands.Commit):
                self.source.run.branch = Branch(command.branch, "tip", 3, ())
            self.source.emit(updates.DraftChanged(None))
        return await self._usual_answer(command)


@contextlib.asynccontextmanager
async def previewing(draft, record=None, **state):
    async with showing(ended(record or recorded(), **state), size=(120, 35)) as ui:
        engine = Engine(ui.app.session.source, draft)
        await ui.press("A", "B")
        await ui.see("Branch fleet/orders")
        yield ui, engine


async def test_choices_show_at_once_are_sent_together_and_outlast_closing():
    async with previewing(drafts.draft(is_settled=True)) as (ui, engine):
        engine.may_answer = anyio.Event()
        await ui.press("j", "space", "j", "space")
        await ui.see("[ ] try_orders.py inferred", "[x] api.py")
        await ui.press("e", *" now", "ctrl+j", "ctrl+j", *"Why.", "enter")
        await ui.see("feat(api): serve the orders now")
        await ui.press("h", "j", "l", "j", "space", "k", "space")
        await ui.see("[x] notes.md", "[ ] schema.py")
        engine.may_answer.set()
        await ui.gone("Working out")
        message = "feat(api): serve the orders now\n\nWhy.\n\nThey are paged by id."
        chosen = Choices({"api": message}, ("try_orders.py",), ("notes.md",), fixes=True, unfixed=("schema.py",))
        assert [one.choices for one in engine.sent(commands.PreviewBranch)][2:] == [chosen]
        await ui.press("escape", "B")
        await ui.see("Branch fleet/orders")
        await ui.press("s")
        await ui.see("The branch fleet/orders has 3 commits", "▸ Summary")
        made = commands.Commit("fleet/orders", chosen, checks_commits=True, switches=True, tree="tree")
        assert (engine.sent(commands.Commit), len(engine.sent(commands.ClosePreview))) == ([made], 1)


async def test_the_cursor_follows_a_file_whose_commit_is_gone():
    async with previewing(drafts.draft(is_settled=True)) as (ui, engine):
        left_out = (*drafts.LEFT_OUT, LeftOut("schema.py", "dropped", "dropped by you"))
        engine.draft = replace(drafts.draft(drafts.API), left_out=left_out)
        await ui.press("space", "space")
        await ui.see("▸ − schema.py", "▸ [ ] schema.py")
        await ui.press("d")
        await ui.see("return sum(order.lines)")
        await ui.press("escape", "space")
        await ui.until(lambda: not ui.run.draft.choices.dropped)


async def test_a_refused_name_says_why_and_loses_nothing():
    async with previewing(drafts.draft(is_settled=True)) as (ui, _):
        await ui.press("space", "space", "r", "ctrl+u", *"taken", "enter")
        await ui.see("The branch taken exists already.", "Branch fleet/orders", "The branch's name")
        await ui.press("2", "enter")
        await ui.see("Branch taken2")
        assert ui.run.draft.choices.dropped == ("schema.py",)


async def test_enter_waits_for_the_checks_and_asks_if_one_has_failed():
    async with previewing(drafts.being_checked()) as (ui, engine):
        await ui.press("enter")
        await ui.see("It will be made once its checks end.")
        engine.show(drafts.failing())
        await ui.see("1 check failed. Make the branch all the same?")
        await ui.press("enter")
        assert not engine.sent(commands.Commit)
        await ui.press("enter", "y")
        await ui.see("has 3 commits")


async def test_a_branch_that_changes_while_it_waits_is_not_made_and_its_checks_can_be_skipped():
    async with previewing(drafts.being_checked()) as (ui, engine):
        await ui.press("enter")
        engine.show(replace(drafts.being_checked(), tree="another"))
        await ui.see("The branch has changed since you asked for it")
        await ui.press("enter", "c")
        await ui.see("has 3 commits")
        assert [(one.tree, one.skips_checks) for one in engine.sent(commands.Commit)] == [("another", True)]


async def test_neither_the_run_nor_another_screen_takes_the_preview_away():
    record = recorded()
    async with previewing(drafts.being_checked(), record) as (ui, engine):
        happen(ui, record, lambda r: r.start("docs").ask("docs", kind="shell", fullCommandText="ls"))
        await ui.see("a requests")
        await ui.press("a")
        await ui.see("Inbox")
        await ui.press("escape")
        happen(ui, record, lambda r: r.end("docs").emit("session.idle"))
        engine.show(replace(engine.draft, name="theirs", is_checked_out=True))
        await ui.see("Branch theirs", "this adds to the branch that you are on")
        engine.source.emit(updates.DraftChanged(None))
        await ui.until(lambda: ui.run.draft)
        assert (ui.run.draft.name, engine.sent(commands.ClosePreview)) == ("theirs", [])


async def test_with_nothing_new_it_can_still_be_switched_to():
    nothing_new = replace(drafts.draft(is_settled=True), base="fleet/orders", commits=())
    async with previewing(nothing_new, branch=Branch("fleet/orders", "tip", 3, ())) as (ui, engine):
        await ui.press("enter")
        await ui.see("fleet/orders has all of the work already.")
        await ui.press("s")
        await ui.see("has 3 commits")
        assert [one.switches for one in engine.sent(commands.Commit)] == [True]


async def test_thousands_of_files_and_hostile_names_are_only_text():
    files = [BranchFile(f"{number:04}{HOSTILE}", 1, 0) for number in range(5000)]
    async with previewing(drafts.draft(drafts.commit(HOSTILE, HOSTILE, *files))) as (ui, _):
        await ui.press("l", "G", "space")
        await ui.see("5,000 files", "[@click=app.quit]x[/]")
        await ui.until(lambda: ui.run.draft.choices.dropped == (files[-1].path,))
        assert "\x1b" not in ui.text


async def test_once_the_checks_have_ended_a_commit_without_one_does_not_seem_to_wait():
    async with showing(ended(recorded(), draft=drafts.failing())) as ui:
        await ui.press("B")
        await ui.until(lambda: any("Review fixes" in line and "not checked" in line for line in ui.text.split("\n")))


async def test_a_branch_that_is_up_to_date_says_so():
    draft = replace(drafts.draft(is_settled=True), base="fleet/orders", commits=(), left_out=())
    async with showing(ended(recorded(), draft=draft)) as ui:
        await ui.press("B")
        await ui.see("fleet/orders has all of the work already.")


async def test_a_preview_says_when_a_todo_that_it_leaves_out_has_finished():
    record = recorded()
    async with showing(ended(record, draft=drafts.draft(is_settled=True))) as ui:
        await ui.press("B")
        await ui.see("docs is not done")
        assert "Done since" not in ui.text
        happen(ui, record, lambda r: r.work("docs"))
        await ui.see("Done since this preview was made: docs.  c renews it")


def test_a_preview_without_commits_claims_no_pass():
    assert verdict_lines(drafts.draft(is_settled=True))
    assert verdict_lines(replace(drafts.draft(is_settled=True), commits=())) == []
