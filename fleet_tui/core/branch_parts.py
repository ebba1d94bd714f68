"""A draft as the user goes through it: its parts, their files, and what dropping or taking a file chooses."""

from dataclasses import replace
from typing import Literal, NamedTuple

from fleet_tui.core.authorship import OUTSIDE
from fleet_tui.core.branch import TAKEN_BACK, YOURS, BranchCommit, Choices, Draft, LeftOut
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run

Whose = Literal["agents", "user", ""]
"""It is empty for a change about which the user has no choice."""


class Part(NamedTuple):
    """This is a commit, or else all the files that are left out for one reason."""

    commit: BranchCommit | None = None
    left_out: tuple[LeftOut, ...] = ()

    @property
    def name(self) -> str:
        """It tells the part from the others, also in a later draft."""
        return self.commit.owners[0] if self.commit else self.left_out[0].why


class PartFile(NamedTuple):
    path: str
    whose: Whose
    is_in: bool
    added: int = 0
    removed: int = 0
    inferred: bool = False


def parts_of(draft: Draft) -> list[Part]:
    by_reason: dict[str, list[LeftOut]] = {}
    for one in draft.left_out:
        by_reason.setdefault(one.why, []).append(one)
    commits = [Part(commit) for commit in draft.commits]
    return commits + [Part(left_out=tuple(files)) for files in by_reason.values()]


def files_of(run: Run, draft: Draft, part: Part) -> list[PartFile]:
    """Return the part's files. Those of a commit include the ones that the user could add to it."""
    if part.commit is None:
        return [_left_out_file(one) for one in part.left_out]
    whose = _whose_commit(part.commit)
    files = [PartFile(one.path, whose, True, one.added, one.removed, one.inferred) for one in part.commit.files]
    if whose == "user":
        files += [_left_out_file(one) for one in draft.left_out if one.can_be_taken]
    elif whose == "agents":
        files += _dropped_from(run, draft, part.commit)
    return sorted(files, key=lambda file: file.path)


def _whose_commit(commit: BranchCommit) -> Whose:
    if commit.owners[0] == TAKEN_BACK:
        return ""
    return "user" if commit.owners[0] == YOURS else "agents"


def _left_out_file(one: LeftOut) -> PartFile:
    if one.reason == "dropped":
        return PartFile(one.path, "agents", False)
    return PartFile(one.path, "user" if one.can_be_taken else "", False)


def _dropped_from(run: Run, draft: Draft, commit: BranchCommit) -> list[PartFile]:
    dropped = set(draft.choices.dropped)
    found = {}
    for owner in commit.owners:
        for file in facts(run).work.get(owner, ()):
            if file.path in dropped:
                found[file.path] = PartFile(file.path, "agents", False, file.added, file.removed, file.inferred)
    return list(found.values())


def edits_of(run: Run, part: Part, file: PartFile) -> tuple[int, ...]:
    """Return the numbers of the recorded edits that the file stands for in this part."""
    work = facts(run).work
    if file.whose == "user":
        owners: tuple[str, ...] = (OUTSIDE,)
    elif part.commit:
        owners = part.commit.owners
    else:
        todos = next(one.todos for one in part.left_out if one.path == file.path)
        owners = todos or tuple(owner for owner in work if owner != OUTSIDE)
    files = [one for owner in owners for one in work.get(owner, ()) if one.path == file.path]
    return tuple(sorted({number for one in files for number in one.edits}))


def dropping(run: Run, choices: Choices, file: PartFile) -> Choices:
    path = file.path
    if file.whose == "agents":
        return replace(choices, dropped=_with(choices.dropped, path))
    choices = replace(choices, own=_without(choices.own, path))
    if any(edit.agents or edit.origin for edit in run.history.by_path.get(path, ())):
        return replace(choices, unfixed=_with(choices.unfixed, path))
    return choices


def taking(choices: Choices, file: PartFile) -> Choices:
    """A fix that was dropped comes back alone, without what the user had in that file before the run."""
    path = file.path
    if file.whose == "agents":
        return replace(choices, dropped=_without(choices.dropped, path))
    if path in choices.unfixed:
        return replace(choices, unfixed=_without(choices.unfixed, path))
    return replace(choices, own=_with(choices.own, path))


def _with(paths: tuple[str, ...], path: str) -> tuple[str, ...]:
    return paths if path in paths else (*paths, path)


def _without(paths: tuple[str, ...], path: str) -> tuple[str, ...]:
    return tuple(one for one in paths if one != path)
