"""A branch that has been worked out and not yet made."""

from collections.abc import Sequence
from dataclasses import replace

from fleet_tui.core import notes
from fleet_tui.core.branch import TAKEN_BACK, BranchCommit, BranchFile, Choices, Draft, LeftOut, left_out_lines
from fleet_tui.core.commit_messages import message_for, message_for_taking_back
from fleet_tui.core.edits import from_folder, from_top
from fleet_tui.core.errors import Failure
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, listing
from fleet_tui.core.tools import is_own_file
from fleet_tui.session.branch import writing
from fleet_tui.session.branch.bases import base_for
from fleet_tui.session.branch.selection import Selector
from fleet_tui.session.branch.splitting import Owners, Splitter, Unit, units_of
from fleet_tui.session.branch.trees import Snapshot
from fleet_tui.session.changes.checkout import Checkout

MOST_RECORDED = 200
"""The record of a branch names at most this many of the files that stay out."""


class Proposal:
    def __init__(
        self, run: Run, checkout: Checkout, folder: Snapshot, name: str, choices: Choices, *, switches: bool
    ) -> None:
        self.run = run
        self.name = name
        self.choices = choices
        self.folder = folder
        self.git = checkout.git
        self.submodules = checkout.submodules
        self._checkout = checkout
        self.base = base_for(run, name, switches=switches)
        self.selection = Selector(run, checkout, self.base, folder, choices).select()
        self.splitter = Splitter(self.git, self.base.commit, self.selection)
        self.units = units_of(run, self.selection)
        self.tree = self.tree_of(frozenset(owner for unit in self.units for owner in unit))
        self._ignored_work = self._written_but_ignored()

    def is_the_folders(self, tree: str) -> bool:
        """Tell whether the tree has the very files on which a check in the working folder runs."""
        return tree == self.folder.tree and self.selection.git_sees_all

    def tree_of(self, owners: Owners) -> str:
        tree = self.splitter.tree_of(owners)
        if tree is None:
            raise Failure(f"The changes of {listing(sorted(owners))} do not fit together.")
        return tree

    def trees(self, commits: Sequence[BranchCommit]) -> list[str]:
        """Return the base's tree, and then that of each commit."""
        return self._trees([commit.owners for commit in commits])

    def _trees(self, units: Sequence[Unit]) -> list[str]:
        placed: Owners = frozenset()
        trees = [self.tree_of(placed)]
        for unit in units:
            placed = placed.union(unit)
            trees.append(self.tree_of(placed))
        return trees

    def commits(self, units: Sequence[Unit], *, credits_copilot: bool) -> tuple[BranchCommit, ...]:
        """Return a commit for each unit. One that comes to nothing is counted with its neighbour."""
        trees = self._trees(units)
        commits: list[BranchCommit] = []
        idle: Unit = ()
        for unit, before, after in zip(units, trees, trees[1:], strict=False):
            if before == after:
                idle += unit
                continue
            sizes = self.splitter.writer.sizes(before, after)
            files = tuple(self._file(path, size, unit) for path, size in sizes.items())
            message = self._message(unit, credits_copilot=credits_copilot)
            added = sum(file.added for file in files)
            removed = sum(file.removed for file in files)
            commits.append(BranchCommit(unit + idle, message, added, removed, files))
            idle = ()
        if commits:
            commits[-1] = commits[-1]._replace(owners=commits[-1].owners + idle)
        return tuple(commits)

    def _message(self, unit: Unit, *, credits_copilot: bool) -> str:
        if chosen := clean(self.choices.messages.get(unit[0], "")).strip():
            return chosen
        if unit == (TAKEN_BACK,):
            return message_for_taking_back(self.selection.taken_back)
        return message_for(self.run, unit, credits_copilot=credits_copilot)

    def _file(self, path: str, size: tuple[int, int], unit: Unit) -> BranchFile:
        steps = self.selection.steps.get(path, ())
        is_inferred = any(step.inferred for step in steps if step.agents[0] in unit)
        return BranchFile(from_folder(self.run.history.prefix, path), *size, is_inferred)

    def draft(self, commits: tuple[BranchCommit, ...], remarks: Sequence[str]) -> Draft:
        remarks = (*remarks, *self._gaps(commits), *self._ignored_work, *self._untrusted_filters())
        left_out = tuple(self.selection.left_out)
        is_checked_out = self.base.is_checked_out
        return Draft(self.name, self.base.name, self.tree, self.choices, commits, left_out, (), remarks, is_checked_out)

    def _gaps(self, commits: Sequence[BranchCommit]) -> list[str]:
        """Return a remark if the branch lacks a todo that its own todos depend on."""
        plan = self.run.plan
        earlier = self.base.adds_to.listing if self.base.adds_to else ()
        committed = {owner for commit in (*earlier, *commits) for owner in commit.owners}
        gaps = [todo.id for todo in plan.todos.values() if todo.status != "done" and todo.id not in committed]
        dependents = [todo for todo in plan.graph.behind(gaps) if todo in committed]
        if not dependents:
            return []
        needed = [gap for gap in gaps if committed.intersection(plan.graph.behind([gap]))]
        return [
            f"The branch may not work: it has {listing(dependents, 8)}, built on {listing(needed, 8)}, which it lacks."
        ]

    def _written_but_ignored(self) -> list[str]:
        """Return a remark on what agents wrote with a file tool and git ignores. Checks see it, and no clone will."""
        prefix = self.run.history.prefix
        unrecorded = {path for agent in self.run.agents for path in agent.tried} - self.run.history.by_path.keys()
        written = {from_top(prefix, path) for path in unrecorded}
        absent = [path for path in written - self.folder.entries.keys() if is_own_file(path, str(self.git.root))]
        ignored = [path for path in self.git.ignored_among(absent) if (self.git.root / path).is_file()]
        names = sorted(from_folder(prefix, path) for path in ignored)
        return [f"Agents wrote {listing(names, 8)}, which git ignores, so a clone will lack that."] if names else []

    def _untrusted_filters(self) -> list[str]:
        new = [words for digest, words in self.git.powers.items() if digest not in self.git.trusted]
        filters = sorted({words for words in new if " filter." in words or " gpg." in words})
        if not filters:
            return []
        return [f"What was set after the run began was not used for the branch: {listing(filters)}."]

    def make(self, draft: Draft, *, switches: bool) -> notes.BranchMade:
        """Write the draft's commits, move the branch to them, and switch to it if asked."""
        base = self.base
        remarks = list(draft.remarks)
        index = None
        if switches or base.is_checked_out:
            try:
                index = writing.index_for_switching(self._checkout, self.tree, self.selection, self.folder)
            except Failure as reason:
                if base.is_checked_out:
                    raise Failure(f"{self.name} is checked out, and was left as it is: {reason}.") from reason
                remarks.append(f"The checkout was not switched to it: {reason}.")
        trees = self.trees(draft.commits)[1:]
        commits = [(tree, commit.message) for tree, commit in zip(trees, draft.commits, strict=True)]
        tip = writing.write_commits(
            self.git, base.commit, commits, signs=self.git.is_on("commit.gpgsign", default=False)
        )
        if tip != base.old_tip:
            writing.publish(self.git, self.name, tip, base.commit, base.old_tip)
        if index is not None:
            writing.switch(self.git, self.name, index)
        return self._note(replace(draft, remarks=tuple(remarks), is_checked_out=index is not None), tip)

    def _note(self, draft: Draft, tip: str) -> notes.BranchMade:
        base = self.base
        new_commits = [commit._replace(files=()) for commit in draft.commits]
        note = notes.BranchMade(self.name, tip, len(new_commits), list(draft.remarks), base.commit, base.name)
        note.listing = new_commits
        note.left_out = _most_telling(draft.left_out)
        note.remarks += left_out_lines(draft.left_out)
        note.findings = list(draft.findings)
        note.edits = sorted(self.selection.edits)
        note.choices = self.choices
        note.is_checked_out = draft.is_checked_out
        note.is_all_ours = True
        if earlier := base.adds_to or base.replaces:
            note.choices = replace(self.choices, own=tuple(dict.fromkeys(earlier.choices.own + self.choices.own)))
        if base.adds_to and base.adds_to.name == self.name:
            earlier = base.adds_to
            note.commits += earlier.commits
            note.start = earlier.start
            note.base = earlier.base
            note.listing = [*earlier.listing, *new_commits]
            note.findings += [finding for finding in earlier.findings if finding.commit]
            note.is_all_ours = earlier.is_all_ours and base.commit == earlier.tip
        return note


def _most_telling(left_out: Sequence[LeftOut]) -> list[LeftOut]:
    return sorted(left_out, key=lambda one: (one.reason != "lost", one.reason == "yours"))[:MOST_RECORDED]
