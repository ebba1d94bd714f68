"""Folds what is said of the place where the fleet works."""

from fleet_tui.core import notes, updates
from fleet_tui.core.fold.notes import take
from fleet_tui.core.fold.registry import updates_with
from fleet_tui.core.state import Run
from fleet_tui.core.worktree import ANOTHER_FLEET


@updates_with(updates.WorktreeWanted)
def _worktree_wanted(run: Run, update: updates.WorktreeWanted) -> None:
    run.wants_worktree = update.wanted


@updates_with(updates.PlaceAsked)
def _place_asked(run: Run, update: updates.PlaceAsked) -> None:
    run.other_fleet = update.other_fleet


@updates_with(updates.SetupPrinted)
def _setup_printed(run: Run, update: updates.SetupPrinted) -> None:
    run.setup_output.add(update.lines)


@updates_with(updates.WorktreeEntered)
def _worktree_entered(run: Run, update: updates.WorktreeEntered) -> None:
    run.worktree = update.worktree
    run.cwd = update.worktree.cwd
    run.notices = [notice for notice in run.notices if not notice.startswith(ANOTHER_FLEET)]
    if run.tasks:
        run.tasks = update.tasks


@take.register
def _worktree_made(note: notes.WorktreeMade, run: Run) -> None:
    run.worktree = note.worktree


@take.register
def _merge_judged(note: notes.MergeJudged, run: Run) -> None:
    run.outlook = note.outlook
