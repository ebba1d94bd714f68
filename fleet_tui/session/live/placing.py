"""Settles where a live session works: in the user's checkout, or in a worktree of its own."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

import anyio

from fleet_tui.core import updates
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.text import one_line
from fleet_tui.core.worktree import Worktree
from fleet_tui.session.changes.git import commit_of, current_branch, is_repository
from fleet_tui.session.options import Options
from fleet_tui.session.source import STARTING, Source
from fleet_tui.session.threads import off_the_loop
from fleet_tui.session.worktrees import imports, making, removing, setting_up, task_files

LAST_LINES = 8


class Placing:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._unused: Worktree | None = None
        """This process has made it, and removes it again unless a model is called."""
        self._loose_after_setup: list[str] = []

    async def settle(self, options: Options, name_from_goal: str) -> Options:
        """Make the worktree that is asked for, or find the session's own. Return the options for working there."""
        earlier = self._source.run.worktree
        if earlier:
            worktree = await off_the_loop(lambda: _found_again(earlier, options))
        elif not (options.worktree or name_from_goal):
            return options
        elif options.resume:
            raise BadInput("This session works in no worktree, and cannot be moved into one.")
        else:
            worktree = await self._make(options.worktree or name_from_goal, options)
        tasks = options.tasks and task_files.moved(worktree, options.tasks)
        warnings = imports.warnings(worktree, options.env)
        self._source.emit(updates.WorktreeEntered(worktree, tasks), *map(updates.Noted, warnings))
        self._source.emit(updates.Progressed(STARTING))
        return replace(
            options, cwd=worktree.cwd, worktree=worktree.name, commit=worktree.name, switch=True, tasks=tasks
        )

    async def _make(self, name: str, options: Options) -> Worktree:
        self._source.emit(updates.Progressed(f"Making the worktree {name}…"))
        worktree = await off_the_loop(lambda: making.planned(options.cwd, name))
        try:
            with anyio.CancelScope(shield=True):
                await off_the_loop(lambda: making.make(worktree))
                self._unused = worktree
            filled = await self._fill(worktree, options)
        except BaseException:
            with anyio.CancelScope(shield=True), contextlib.suppress(Failure):
                await off_the_loop(self._remove)
            raise
        return filled

    async def _fill(self, worktree: Worktree, options: Options) -> Worktree:
        copied = task_files.to_copy(worktree, options.tasks) if options.tasks else []
        await off_the_loop(lambda: making.copy_in(worktree, making.included(worktree.checkout) + copied))
        filled = worktree._replace(copied=tuple(copied))
        self._loose_after_setup = copied
        if options.setup:
            await self._set_up(filled, options)
            self._loose_after_setup = await off_the_loop(lambda: removing.loose_files(filled, None))
        behind = await off_the_loop(lambda: making.what_stays_behind(filled, making.uncommitted(filled.checkout)))
        self._source.emit(*map(updates.Noted, behind))
        return filled

    async def _set_up(self, worktree: Worktree, options: Options) -> None:
        source = self._source
        source.emit(updates.Progressed(f"Setting up the worktree {worktree.name}…"))
        printed_before = source.run.setup_output.count

        def show(lines: list[str]) -> None:
            source.emit(updates.SetupPrinted(lines))

        try:
            await setting_up.run(options.setup, worktree, options.env, show)
        except Failure as failure:
            if options.unattended or options.detached:  # Every line has been printed already.
                raise
            lines = [one_line(line, 200) for _, line in source.run.setup_output.after(printed_before)]
            raise Failure("\n".join([*lines[-LAST_LINES:], str(failure)])) from failure

    async def remove_if_unused(self) -> None:
        """Remove a worktree in which no model has worked, so that the same command can be given again."""
        worktree = self._unused
        if worktree is None or self._source.run.prompted_at:
            return
        with anyio.CancelScope(shield=True), contextlib.suppress(Failure):
            loose = await off_the_loop(lambda: removing.loose_files(worktree, None))
            if set(loose) <= set(self._loose_after_setup) and commit_of(worktree.path, "HEAD") == worktree.start:
                await off_the_loop(self._remove)

    def _remove(self) -> None:
        worktree = self._unused
        self._unused = None
        if worktree:
            removing.remove(worktree)
            making.delete_unused_branch(worktree)


def _found_again(worktree: Worktree, options: Options) -> Worktree:
    """`-C` can name the place that the worktree was moved to, but never leads the fleet into the user's checkout."""
    if options.worktree not in ("", worktree.name):
        raise BadInput(f"This session works in the worktree {worktree.name}, and cannot be moved to another.")
    if options.commit not in ("", worktree.name):
        raise BadInput(f"This session commits on the branch of its worktree, {worktree.name}. Leave out --commit.")
    if options.cwd and not os.path.lexists(worktree.path) and is_repository(options.cwd):
        top = options.cwd.removesuffix(f"/{worktree.prefix.rstrip('/')}")
        if Path(top, ".git").is_file() and current_branch(top) == worktree.name and top != worktree.checkout:
            worktree = worktree._replace(path=top)
    making.ensure_present(worktree)
    return worktree
