"""Shows the user a branch before it is made, has it checked, and makes it."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import anyio

from fleet_tui.core import updates
from fleet_tui.core.branch import YOURS, Choices, Draft, left_out_lines
from fleet_tui.core.checks import CommandResult
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.branch import trees
from fleet_tui.session.branch.checking import Errand, Examination, Rules, Skipped, Trials
from fleet_tui.session.branch.proposal import Proposal
from fleet_tui.session.live.branch_names import proposed_name
from fleet_tui.session.live.last_checks import LastChecks
from fleet_tui.session.live.merge_watch import MergeWatch
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.shell_step import ShellSteps
from fleet_tui.session.threads import off_the_loop

TICKS = "Tick the tasks that are done"
HAS_CHANGED = "Files have changed since the preview was made, so no branch was made. Look at it again."


class Order(NamedTuple):
    name: str
    choices: Choices
    checks_commits: bool = False
    skips_checks: bool = False


class Shipping:
    def __init__(
        self, connection: Connection, recording: Recording, steps: ShellSteps, last_checks: LastChecks
    ) -> None:
        self._connection = connection
        self._run = connection.run
        self._options = connection.options
        self._recording = recording
        self._steps = steps
        self._last_checks = last_checks
        self._trials = Trials(self._run_errand, self._options.env)
        self.merge_watch = MergeWatch(connection)
        self._turn = anyio.Lock()
        self._to_check: tuple[Examination, Order] | None = None
        """This preview has been shown, and its checks are still to run."""
        self._is_stopped = False

    def stop(self) -> None:
        """Skip the checks that are still to run."""
        self._is_stopped = True
        self._connection.notify()

    def close(self) -> None:
        self._trials.put_away()

    # The preview

    async def preview(self, order: Order) -> None:
        """Show the branch, and have its checks run in the background."""
        self.stop()
        async with self._turn:
            self._is_stopped = order.skips_checks
            self._to_check = None
            if not order.name:
                order = order._replace(name=await off_the_loop(lambda: proposed_name(self._run, self._options)))
            draft = self._run.draft
            if draft and (draft.name, draft.choices) == (order.name, order.choices) and not order.skips_checks:
                await off_the_loop(self._trials.put_away)  # The user asks again, so what failed gets another try.
            _, examination = await self._lay_out(order, self._show, switches=True)
            self._to_check = (examination, order)
            self._connection.notify()

    async def close_preview(self) -> None:
        self.stop()
        async with self._turn:
            self._to_check = None
            await off_the_loop(self._trials.put_away)
            self._connection.emit(updates.DraftChanged(None))

    async def watch(self) -> None:
        while True:
            await self._connection.wait_until(lambda: self._to_check)
            async with self._turn:
                if self._to_check:
                    examination, order = self._to_check
                    self._to_check = None
                    await self._check_the_preview(examination, order)

    async def _check_the_preview(self, examination: Examination, order: Order) -> None:
        try:
            if await self._renew_the_folders_verdicts(examination.shown):
                _, examination = await self._lay_out(order, self._show, switches=True)
            await examination.check(each_commit=order.checks_commits)
        except RuntimeFault:
            raise
        except Failure as failure:
            draft = examination.shown
            remarks = (*draft.remarks, f"It could not be checked: {failure}")
            self._show(replace(draft, remarks=remarks, running="", is_settled=True))

    async def _renew_the_folders_verdicts(self, draft: Draft) -> bool:
        """The user may have changed files since the checks ran. Return whether any ran again."""
        run = self._run
        has_old_passes = any(map(run.has_expired, run.plan.todos))
        has_old_check = bool(self._options.check) and not run.current_verdict_of_check
        if self._is_stopped or facts(run).running or not (has_old_passes or has_old_check):
            return False
        self._show(replace(draft, running="the checks, on the files as they are now", running_since=time.time()))
        self._last_checks.stopped = False
        await self._last_checks.of_todos()
        if has_old_check and not (self._is_stopped or self._last_checks.stopped):
            await self._last_checks.of_the_run()
        return True

    def _show(self, draft: Draft) -> None:
        self._connection.emit(updates.DraftChanged(replace(draft, is_skipped=self._is_stopped)))

    # Making it

    async def make_as_previewed(self, order: Order, tree: str, *, switches: bool) -> None:
        """Make the branch once its checks have ended, if it still has the tree that the user saw."""
        if switches and facts(self._run).running and not facts(self._run).checking:
            raise Failure("The fleet is still at work, so the checkout cannot be switched.")
        if order.skips_checks:
            self.stop()
        async with self._turn:
            self._to_check = None
            self._is_stopped = self._is_stopped or order.skips_checks
            proposal, examination = await self._lay_out(order, _show_nothing, switches=switches)
            if tree and proposal.tree != tree:
                _, examination = await self._lay_out(order, self._show, switches=True)
                self._to_check = (examination, order)
                self._connection.notify()
                raise Failure(HAS_CHANGED)
            await examination.check(each_commit=order.checks_commits)
            await self._make(proposal, examination.shown, switches=switches)
            self._connection.emit(updates.DraftChanged(None))

    async def make_as_flagged(self) -> None:
        """Make the branch of `--commit`. Nobody has seen it, so nothing of the user's goes in."""
        options = self._options
        earlier = self._run.branch.choices if self._run.branch else Choices()
        order = Order(
            options.commit, self._with_ticks(Choices(earlier.messages, earlier.dropped)), options.check_commits
        )
        self.stop()
        async with self._turn:
            self._is_stopped = self._last_checks.stopped
            proposal, examination = await self._lay_out(order, _show_nothing, switches=options.switch)
            if proposal.base.is_checked_out and not options.switch:
                if not examination.draft.commits:
                    return
                raise Failure(f"{order.name} is checked out, so it was left as it is. Add to it with B or --switch.")
            await examination.check(each_commit=order.checks_commits)
            await self._make(proposal, examination.shown, switches=options.switch)

    def _with_ticks(self, choices: Choices) -> Choices:
        """A task file that is ticked in a worktree reaches the user only through the branch."""
        run = self._run
        tasks = self._options.tasks
        if not (run.worktree and run.ticks and tasks) or tasks.original:
            return choices
        paths = tuple(Path(os.path.relpath(path, run.cwd)).as_posix() for path in tasks.paths)
        return replace(choices, own=paths, messages={**choices.messages, YOURS: TICKS})

    async def _make(self, proposal: Proposal, draft: Draft, *, switches: bool) -> None:
        try:
            if not (draft.commits or (proposal.base.old_tip and self._run.branch)):
                raise Failure(
                    " ".join(["No done todo has changes that can go on it.", *left_out_lines(draft.left_out)])
                )
            async with self._recording.standing_still():
                note = await off_the_loop(lambda: proposal.make(draft, switches=switches))
                await self._connection.record(note)
        finally:
            await off_the_loop(self._trials.put_away)
        await self._recording.look_at_all()
        await self.merge_watch.look()

    # What both need

    @property
    def _rules(self) -> Rules:
        options = self._options
        return Rules(options.check, options.check_each, Secrets(options.env), self._connection.credits_copilot)

    async def _lay_out(
        self, order: Order, show: Callable[[Draft], None], *, switches: bool
    ) -> tuple[Proposal, Examination]:
        """Git reads the folder first, so that the record knows of every change that git has seen."""
        run = self._run
        async with self._recording.standing_still() as checkout:
            if not checkout.sees_all:
                raise Failure(f"{run.cwd} is not in a git repository, so no branch can be made.")
            folder = await off_the_loop(lambda: trees.snapshot(checkout.git))
        async with self._recording.standing_still():
            proposal = await off_the_loop(
                lambda: Proposal(run, checkout, folder, order.name, order.choices, switches=switches)
            )
        examination = Examination(proposal, self._rules, self._trials, show)
        await examination.lay_out()
        return proposal, examination

    async def _run_errand(self, errand: Errand) -> CommandResult:
        if self._is_stopped or self._connection.closing:
            raise Skipped
        result = await self._steps.run_on_the_branch(errand, lambda: self._is_stopped)
        if result is None:
            raise Skipped
        return result


def _show_nothing(_: Draft) -> None:
    pass
