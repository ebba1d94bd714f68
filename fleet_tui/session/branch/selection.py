"""Decides what stays out of the branch, and whose the rest is.

A file that holds nothing which must stay out goes in exactly as git would commit it. Only for the others are the
record's edits replayed. All paths here are from the top of the repository.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from fleet_tui.core.authorship import BY_PARENT, owners
from fleet_tui.core.branch import TAKEN_BACK, YOURS, Choices, LeftOut
from fleet_tui.core.edits import (
    BEFORE_THE_RUN,
    SUBMODULE,
    SWITCH,
    Edit,
    Origin,
    Version,
    from_folder,
    from_top,
    is_kept,
    mode_of,
)
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.session.branch import trees
from fleet_tui.session.branch.bases import Base
from fleet_tui.session.changes.checkout import NESTED, Checkout
from fleet_tui.session.changes.guarded import Entries
from fleet_tui.session.changes.separating import separated

UNRECORDED = -2
"""This is the number of a step that git reports and the record lacks, such as a change of the index alone."""


@dataclass
class Selection:
    start: Entries
    steps: dict[str, list[Edit]] = field(default_factory=dict)
    """It has each file's way from the start, in git's own versions. An edit's `agents` are here its owners."""
    final: Entries = field(default_factory=dict)
    """It has the files of `steps` as the last commit has them."""
    edits: set[int] = field(default_factory=set)
    """The branch will hold these edits of the record."""
    left_out: list[LeftOut] = field(default_factory=list)
    users: set[str] = field(default_factory=set)
    """These files have uncommitted work of the user's."""
    elsewhere: set[str] = field(default_factory=set)
    """In these files the working folder and the branch rest on different commits."""
    taken_back: list[str] = field(default_factory=list)
    """The base has work of these todos that the branch takes out again."""
    git_sees_all: bool = True
    """Apart from what is ignored, git's tree of the working folder has the files as they are there."""


class Selector:
    def __init__(self, run: Run, checkout: Checkout, base: Base, folder: trees.Snapshot, choices: Choices) -> None:
        self._run = run
        self._history = run.history
        self._checkout = checkout
        self._git = checkout.git
        self._base = base
        self._folder = folder
        self._choices = choices
        self._own = set(choices.own)
        self._result = Selection(self._git.entries(base.commit))
        self._chosen: list[Edit] = []
        self._kept_out: dict[str, LeftOut] = {}
        """It has the files in which something stays out."""

    def select(self) -> Selection:
        result = self._result
        changed = trees.differing(result.start, self._folder.entries)
        result.elsewhere = self._elsewhere()
        self._sort_edits()
        self._sort_the_users_files(changed)
        mixed = self._mixed_files()
        by_path: dict[str, list[Edit]] = defaultdict(list)
        for edit in self._chosen:
            by_path[edit.path].append(edit)
        self._give_unrecorded_changes(changed - mixed - by_path.keys(), by_path)
        passing = self._passing_files(by_path.keys() - changed - mixed, by_path)
        shared = {path for path in changed - mixed if len({tuple(edit.agents) for edit in by_path[path]}) > 1}
        replayed = self._replayed((changed & mixed & by_path.keys()) | shared | passing, mixed, passing)
        for path in changed - mixed:
            whole = replace(by_path[path][-1], before=self._start_of(path), after=self._in_folder(path))
            whole.inferred = any(edit.inferred for edit in by_path[path])
            result.steps[path] = replayed.get(path) or [whole]
            result.final[path] = self._in_folder(path)
        for path in replayed.keys() - result.steps.keys():
            result.steps[path] = replayed[path]
            result.final[path] = self._start_of(path) if path in passing else replayed[path][-1].after
        self._name_what_stays_out(changed, by_path)
        result.git_sees_all = self._git_sees_all()
        return result

    def _git_sees_all(self) -> bool:
        if self._folder.nested or any(one.reason == "lost" for one in self._result.left_out):
            return False
        touched = self._history.dirty | {edit.path for edit in self._history.standing}
        if not self._folder.unwatched.isdisjoint(map(self._from_top, touched)):
            return False
        return not any(map(self._checkout.is_in_a_submodule, touched))

    def _start_of(self, path: str) -> Version:
        return self._result.start.get(path, "")

    def _in_folder(self, path: str) -> Version:
        return self._folder.entries.get(path, "")

    def _from_top(self, path: str) -> str:
        return from_top(self._history.prefix, path)

    def _from_folder(self, path: str) -> str:
        return from_folder(self._history.prefix, path)

    def _elsewhere(self) -> set[str]:
        earlier = self._base.adds_to or self._base.replaces
        if self._base.commit == self._history.head:
            return set()
        entries = self._git.entries
        if earlier is None:
            return trees.differing(self._result.start, entries(self._history.head))
        moved_on = trees.differing(entries(earlier.start), entries(self._history.head))
        if self._base.adds_to:
            moved_on |= trees.differing(entries(earlier.tip), self._result.start)
        return moved_on

    # Whose each change is

    def _sort_edits(self) -> None:
        """Put each edit that the base lacks among the chosen ones, or note why it stays out."""
        history = self._history
        committed = self._base.adds_to.edits if self._base.adds_to else frozenset()
        for edit in reversed(history.edits.values()):
            if edit.number not in committed:
                continue
            if history.stands(edit):
                self._result.edits.add(edit.number)
            else:
                self._choose(Edit(UNRECORDED, edit.path, edit.after, edit.before, []), [TAKEN_BACK])
                self._result.taken_back += owners(self._run, edit.agents)
        fixes = self._fixes()
        chosen_before = self._base.replaces.edits if self._base.replaces else frozenset()
        for edit in history.standing:
            if edit.number in committed:
                continue
            if edit.agents:
                left_out = self._why_not(edit)
            elif edit.number in chosen_before or edit.number in fixes or edit.path in self._own:
                left_out = None
            else:
                why = "changed by you or by a check" if edit.inferred else "yours"
                left_out = LeftOut(edit.path, "yours", why, can_be_taken=True)
            if not edit.agents:
                self._result.users.add(self._from_top(edit.path))
            if left_out:
                self._kept_out.setdefault(self._from_top(edit.path), left_out)
            else:
                self._choose(edit, self._owners_of(edit))

    def _fixes(self) -> set[int]:
        """Return the user's edits that go in as fixes: those that change or move a file after an agent wrote it."""
        agents_files = set()
        moved_to: dict[str, str] = {}
        fixes = set()
        for edit in self._history.standing if self._choices.fixes else ():
            if edit.agents:
                if not self._why_not(edit):
                    agents_files.add(edit.path)
                continue
            if edit.origin and edit.origin.path in agents_files and not self._checkout.version_of(edit.origin.path):
                moved_to.setdefault(edit.origin.path, edit.path)
                agents_files.add(moved_to[edit.origin.path])
            if edit.path in agents_files and edit.path not in self._choices.unfixed:
                fixes.add(edit.number)
        return fixes

    def _why_not(self, edit: Edit) -> LeftOut | None:
        if SWITCH in edit.agents:
            return LeftOut(edit.path, "switch", "changed by a switch of branch")
        todos = owners(self._run, edit.agents)
        if not any(self._run.is_finished(owner) or owner not in self._run.plan.todos for owner in todos):
            return LeftOut(edit.path, "unfinished", f"{listing(todos)} is not done", todos)
        if edit.path in self._choices.dropped:
            return LeftOut(edit.path, "dropped", "dropped by you")
        return None

    def _owners_of(self, edit: Edit) -> list[str]:
        if not edit.agents:
            return [YOURS]
        found = [name if name in self._run.plan.todos else BY_PARENT for name in owners(self._run, edit.agents)]
        return list(dict.fromkeys(found))

    def _choose(self, edit: Edit, edit_owners: list[str]) -> None:
        origin = None
        if edit.origin and edit.path not in self._own:
            origin = Origin(self._from_top(edit.origin.path), edit.origin.version)
        self._chosen.append(replace(edit, path=self._from_top(edit.path), agents=edit_owners, origin=origin))

    def _sort_the_users_files(self, changed: set[str]) -> None:
        """Deal with what the user had not committed when the run began, and with what git ignored then."""
        history = self._history
        taken = self._own | set(self._base.replaces.choices.own if self._base.replaces else ())
        named = {edit.origin.path for edit in self._chosen if edit.origin}
        for path in changed | named | {edit.path for edit in self._chosen}:
            name = self._from_folder(path)
            was_ignored = name in self._checkout.ignored and name not in history.by_path
            if not (name in history.dirty or f"{name}/" in history.dirty or was_ignored or self._user_moved(path)):
                if path in changed and name in self._choices.dropped:
                    self._kept_out.setdefault(path, LeftOut(name, "dropped", "dropped by you"))
                continue
            self._result.users.add(path)
            if name not in taken:
                self._kept_out.setdefault(path, LeftOut(name, "yours", "yours", can_be_taken=True))
            else:
                at_the_start = history.whole(name)[0] if name in history.by_path else ""
                self._chosen.insert(0, Edit(BEFORE_THE_RUN, path, "", at_the_start, [YOURS]))
        for path in self._folder.nested & changed:
            if not self._start_of(path):
                self._kept_out.setdefault(path, LeftOut(self._from_folder(path), "lost", NESTED))

    def _user_moved(self, path: str) -> bool:
        """Tell whether this is a submodule in which the user has changed files, as a move to another commit does."""
        if mode_of(self._in_folder(path)) != SUBMODULE:
            return False
        return any(
            not edit.agents and self._from_top(edit.path).startswith(f"{path}/") for edit in self._history.standing
        )

    def _mixed_files(self) -> set[str]:
        """Return the files in which something stays out, and their copies."""
        mixed = self._kept_out.keys() | self._result.elsewhere
        for edit in self._chosen:
            if edit.origin and edit.origin.path in mixed:
                mixed.add(edit.path)
            else:
                edit.origin = None
        return mixed

    def _give_unrecorded_changes(self, paths: set[str], by_path: dict[str, list[Edit]]) -> None:
        """Give what only git knows of to whoever last changed git's own files, or else worked last."""
        by_agents = [edit for edit in self._chosen if edit.agents not in ([YOURS], [TAKEN_BACK])]
        of_git = [edit for edit in by_agents if edit.path.rpartition("/")[2].startswith(".git")]
        likeliest = (of_git or by_agents)[-1].agents if by_agents else [BY_PARENT]
        for path in paths:
            by_path[path] = [Edit(UNRECORDED, path, "", "", likeliest, inferred=True)]

    def _passing_files(self, unchanged: set[str], by_path: dict[str, list[Edit]]) -> set[str]:
        """Return the files that end as they began, but that one todo changed and another changed back."""
        passing = set()
        for path in unchanged:
            edits = by_path[path]
            if edits[0].before == edits[-1].after and len({tuple(edit.agents) for edit in edits}) > 1:
                passing.add(path)
        untracked = [path for path in passing if not self._start_of(path)]
        return passing - self._git.ignored_among(untracked) - self._folder.unwatched

    # Replaying

    def _replayed(self, paths: set[str], mixed: set[str], passing: set[str]) -> dict[str, list[Edit]]:
        """Return the steps of these files, as far as they can be had."""
        sources = set()
        for edit in reversed(self._chosen):
            if edit.origin and (edit.path in paths or edit.path in sources):
                sources.add(edit.origin.path)
        edits = self._in_gits_versions([edit for edit in self._chosen if edit.path in paths or edit.path in sources])
        # The user may have committed some of the agents' work already.
        in_the_base = {edit.path: place for place, edit in enumerate(edits) if edit.after == self._start_of(edit.path)}
        needed = []
        for place, edit in enumerate(edits):
            if place > in_the_base.get(edit.path, -1) or edit.path in sources or edit.path in passing:
                needed.append(edit)
        starts = {path: self._start_of(path) for path in paths | sources}
        result = separated(self._git, needed, lambda _: True, starts)
        too_large = {edit.path for edit in needed if not (is_kept(edit.before) and is_kept(edit.after))}
        for path in (result.stuck | too_large) & mixed & paths:
            self._kept_out[path] = self._inseparable(path)
        return {path: steps for path, steps in result.edits.items() if path in paths - too_large}

    def _in_gits_versions(self, edits: list[Edit]) -> list[Edit]:
        raw = {(edit.path, version) for edit in edits for version in (edit.before, edit.after)}
        raw |= {(edit.origin.path, edit.origin.version) for edit in edits if edit.origin}
        stored = [(path, version) for path, version in raw if version and is_kept(version)]
        added = trees.as_git_adds(self._git, self._checkout.private, stored, self._result.start | self._folder.entries)
        converted = []
        for edit in edits:
            before = added.get((edit.path, edit.before), edit.before)
            after = added.get((edit.path, edit.after), edit.after)
            if edit.number == BEFORE_THE_RUN:
                before = self._start_of(edit.path)
            origin = edit.origin and edit.origin._replace(version=added.get(edit.origin, edit.origin.version))
            converted.append(replace(edit, before=before, after=after, origin=origin))
        return converted

    def _inseparable(self, path: str) -> LeftOut:
        name = self._from_folder(path)
        edits = [edit for edit in self._chosen if edit.path == path]
        if all(edit.agents == [YOURS] for edit in edits):
            return LeftOut(name, "yours", "yours", can_be_taken=True)
        sources = [edit.origin.path for edit in edits if edit.origin]
        in_the_way = [self._kept_out[one] for one in (path, *sources) if one in self._kept_out]
        is_users = all(one.reason == "yours" for one in in_the_way) and path not in self._result.elsewhere
        what = "your own edits" if is_users else "changes that stay out"
        return LeftOut(name, "lost", f"it cannot be separated from {what}", _todos_of(edits), can_be_taken=is_users)

    # What is left

    def _name_what_stays_out(self, changed: set[str], by_path: dict[str, list[Edit]]) -> None:
        result = self._result
        for path in sorted(changed):
            if result.final.get(path, self._start_of(path)) == self._in_folder(path):
                result.elsewhere.discard(path)
            elif path in self._kept_out:
                result.left_out.append(self._kept_out[path])
            elif path not in result.elsewhere:  # It is a copy, without the user's lines of the original.
                result.left_out.append(LeftOut(self._from_folder(path), "yours", "yours", can_be_taken=True))
        result.elsewhere &= changed
        result.left_out += self._refused_by_git({path: by_path[path] for path in by_path.keys() - changed})
        lost = {self._from_top(one.path) for one in result.left_out if one.reason == "lost"}
        result.edits |= {edit.number for edit in self._chosen if edit.number >= 0 and edit.path not in lost}

    def _refused_by_git(self, unchanged: dict[str, list[Edit]]) -> list[LeftOut]:
        """Return the agents' changes that are in the folder, and that git does not see although it ignores none."""
        unseen = {}
        for path, edits in unchanged.items():
            if not edits or edits[0].before == edits[-1].after or all(edit.agents == [YOURS] for edit in edits):
                continue
            is_there = bool(self._checkout.version_of(self._from_folder(path)))
            if self._checkout.is_in_a_submodule(self._from_folder(path)):
                unseen[path] = "it is inside a submodule"
            elif path in self._folder.unwatched:
                unseen[path] = "git has been told not to look at it (skip-worktree or assume-unchanged)"
            elif is_there and not self._in_folder(path):
                unseen[path] = "git does not add it"
        wanted = unseen.keys() - self._git.ignored_among(path for path in unseen if not self._in_folder(path))
        return [
            LeftOut(self._from_folder(path), "lost", unseen[path], _todos_of(unchanged[path]))
            for path in sorted(wanted)
        ]


def _todos_of(edits: list[Edit]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(owner for edit in edits for owner in edit.agents if not owner.startswith("(")))
