"""Keeps the session's draft of the branch in step with what the user chooses, and never waits for it."""

import asyncio
from collections.abc import Hashable
from dataclasses import replace

from fleet_tui.core import branch_parts
from fleet_tui.core.branch import BranchCommit, Choices, Draft
from fleet_tui.core.branch_parts import PartFile
from fleet_tui.core.commands import ClosePreview, Commit, PreviewBranch, Result
from fleet_tui.core.facts import facts
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.fleet_view import FleetView

NAME_DRAFT = "branch"
"""A name that was typed and not taken is kept under this key."""


class Previewer:
    def __init__(self, app: BaseApp, fleet: FleetView) -> None:
        self._app = app
        self._fleet = fleet
        self.wish = self._first_wish()
        """This is the branch as the user wants it now. The draft may lag behind."""
        self.draft: Draft | None = None
        self.error = ""
        """It says why the branch could not be worked out."""
        self.needs_another_name = False
        """The name that the user typed has just been refused."""
        self.is_asking = False
        self.is_making = False
        self._is_closed = False
        self._ticks: dict[tuple[str, str], bool] = {}
        """These files were dropped or taken, and the draft does not show that yet."""
        self._asked_about: Hashable = None

    def _first_wish(self) -> PreviewBranch:
        run = self._fleet.run
        is_closing = any(isinstance(pending.command, ClosePreview) for pending in self._fleet.session.outbox)
        if run.draft and not is_closing:  # Another screen has it open.
            return PreviewBranch(run.draft.name, run.draft.choices, checks_commits=True)
        if self._fleet.branch_wish:
            return replace(self._fleet.branch_wish, skips_checks=False)
        earlier = run.branch.choices if run.branch else Choices()
        return PreviewBranch("", Choices(earlier.messages, earlier.dropped, fixes=True), checks_commits=True)

    # What the screen shows

    @property
    def is_current(self) -> bool:
        """Say whether the draft has all that the user has chosen."""
        return self.draft is not None and not self.is_asking and not self.error

    @property
    def skips_checks(self) -> bool:
        if self.draft and not self.is_asking:
            return self.draft.is_skipped
        return self.wish.skips_checks

    @property
    def is_checking(self) -> bool:
        """Say whether checks run, or are about to."""
        if self.error or self.skips_checks:
            return False
        return self.draft is None or self.is_asking or not self.draft.is_settled

    def is_in(self, file: PartFile) -> bool:
        return self._ticks.get((file.whose, file.path), file.is_in)

    def message_of(self, commit: BranchCommit) -> str:
        if self.is_asking:
            return self.wish.choices.messages.get(commit.owners[0]) or commit.message
        return commit.message

    def follow(self) -> None:
        """Take up the session's draft, which another screen may have changed or closed."""
        run = self._fleet.run
        if self._is_closed or self.is_asking or self.is_making or self.error:
            return
        has_new_work = not facts(run).running and self._state_of_the_work() != self._asked_about
        if run.draft is None or has_new_work:
            self.ask()
        elif run.draft is not self.draft:
            self.draft = run.draft
            self.wish = replace(self.wish, branch=run.draft.name, choices=run.draft.choices)

    def _state_of_the_work(self) -> Hashable:
        run = self._fleet.run
        last_change = max(run.files.by_agent.values(), default=0)
        branch = (run.branch.tip, run.branch.is_checked_out) if run.branch else None
        return last_change, run.plan.done, len(run.taken_back), branch

    # What the user chooses

    def rename(self, name: str) -> None:
        self._wish_for(replace(self.wish, branch=name, skips_checks=self.skips_checks))

    def skip_checks(self, skips: bool) -> None:
        self._wish_for(replace(self.wish, skips_checks=skips))

    def reword(self, commit: BranchCommit, message: str) -> None:
        """An empty message brings the proposed one back."""
        messages = dict(self.wish.choices.messages)
        messages.pop(commit.owners[0], None)
        if message:
            messages[commit.owners[0]] = message
        self._choose(replace(self.wish.choices, messages=messages))

    def toggle(self, file: PartFile) -> None:
        if self.is_in(file):
            choices = branch_parts.dropping(self._fleet.run, self.wish.choices, file)
        else:
            choices = branch_parts.taking(self.wish.choices, file)
        self._ticks[file.whose, file.path] = not self.is_in(file)
        self._choose(choices)

    def _choose(self, choices: Choices) -> None:
        self._wish_for(replace(self.wish, choices=choices, skips_checks=self.skips_checks))

    def _wish_for(self, wish: PreviewBranch) -> None:
        self.wish = wish
        if not self.is_asking:
            self.ask()

    # The commands

    def ask(self) -> None:
        """Have the branch worked out. What the user chooses meanwhile is sent in one go afterwards."""
        wish = self.wish
        self.is_asking = True
        self.error = ""
        self._asked_about = self._state_of_the_work()
        command = PreviewBranch(wish.branch, wish.choices, wish.checks_commits, wish.skips_checks)
        self._app.run_worker(self._await_answer(wish, self._fleet.session.send(command)))

    async def _await_answer(self, asked: PreviewBranch, sent: "asyncio.Task[Result[None]]") -> None:
        result = await sent
        self.is_asking = False
        if self._is_closed:
            return
        if result.exit_code:
            self._refused(asked, result.error)
        elif self._fleet.run.draft is None:
            self.error = "The preview was closed elsewhere."
        else:
            self.draft = self._fleet.run.draft
            if self.wish == asked:
                self._ticks.clear()
            else:
                self.ask()
        self.follow()
        self._app.wake()

    def _refused(self, asked: PreviewBranch, error: str) -> None:
        """Go back to the name or the files that last worked, and keep the rest."""
        draft = self.draft
        if draft and asked.branch and asked.branch != draft.name:
            self._app.drafts[NAME_DRAFT] = asked.branch
            if self.wish.branch == asked.branch:
                self.wish = replace(self.wish, branch=draft.name)
                self.needs_another_name = True
        elif draft and self._ticks:
            self._ticks.clear()
            self.wish = replace(self.wish, choices=replace(draft.choices, messages=self.wish.choices.messages))
        if self.wish == asked:
            self.error = error
        else:
            self._app.say(error, "bad")
            self.ask()

    def make(self, draft: Draft, *, switches: bool) -> "asyncio.Task[Result[None]]":
        """Have exactly this draft made."""
        self.is_making = True
        command = Commit(draft.name, draft.choices, checks_commits=True, skips_checks=draft.is_skipped)
        command.switches = switches or draft.is_checked_out
        command.tree = draft.tree
        return self._fleet.session.send(command)

    def was_made(self) -> None:
        """The next preview starts from the branch."""
        self._is_closed = True
        self._fleet.branch_wish = None
        self._app.drafts.pop(NAME_DRAFT, None)

    def was_not_made(self) -> None:
        self.is_making = False

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        name = self.draft.name if self.draft else ""  # The wish may have a name that is about to be refused.
        self._fleet.branch_wish = replace(self.wish, branch=name)
        self._fleet.session.send(ClosePreview())
