"""A branch as it is about to be made, and as it was made. All paths are from the working folder."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fleet_tui.core.text import listing

YOURS = "(yours)"
"""This owns the commit with the user's own edits."""
TAKEN_BACK = "(taken back)"
"""This owns the commit that takes out of the branch what the user took back after it was committed."""

Verdict = Literal["", "checking", "passed", "failed", "unknown"]
"""It is empty where there is nothing to run or the user has skipped it, and `unknown` where it could not be run."""
Reason = Literal["yours", "dropped", "unfinished", "switch", "lost"]
"""A change is `lost` if it is a done todo's, and cannot go on the branch all the same."""


@dataclass(frozen=True)
class Choices:
    """This is what the user has decided about a branch."""

    messages: dict[str, str] = field(default_factory=dict)
    """They are kept under the first of a commit's owners."""
    dropped: tuple[str, ...] = ()
    """The agents' changes to these files stay out."""
    own: tuple[str, ...] = ()
    """All of the user's own edits to these files go in."""
    fixes: bool = False
    """What the user has changed during the run in the agents' files goes in."""
    unfixed: tuple[str, ...] = ()
    """These files are excepted from `fixes`."""


class BranchFile(NamedTuple):
    path: str
    added: int
    removed: int
    inferred: bool = False


class BranchCommit(NamedTuple):
    owners: tuple[str, ...]
    """They are todos, or names in brackets."""
    message: str
    added: int
    removed: int
    files: tuple[BranchFile, ...] = ()
    """The record of a branch leaves them out."""
    verdict: Verdict = ""
    how: str = ""
    """It names what passed, as in `check, hooks`, or what runs now, or says why the commit did not pass."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class LeftOut(NamedTuple):
    path: str
    reason: Reason
    why: str
    todos: tuple[str, ...] = ()
    can_be_taken: bool = False
    """It goes in if the user adds it to `Choices.own`."""


class Finding(NamedTuple):
    """This is how one check or hook went on the branch."""

    command: str
    todos: tuple[str, ...]
    verdict: Verdict
    why: str = ""
    """For one that did not pass, it is a whole sentence."""
    was_run: bool = True
    """It is False if the verdict comes from the working folder, which held the very same files."""
    commit: str = ""
    """It is the subject of the commit, or empty for the branch as a whole."""
    fails_in_folder: bool = False


@dataclass(frozen=True)
class Draft:
    name: str
    base: str
    """It says what the commits go on top of: a branch's name, or else the start of a commit's id."""
    tree: str
    choices: Choices
    commits: tuple[BranchCommit, ...]
    left_out: tuple[LeftOut, ...] = ()
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()
    is_checked_out: bool = False
    running: str = ""
    """It says what is being checked now."""
    running_since: float = 0
    """That began then, by the wall clock."""
    is_settled: bool = False
    """Its checks have all ended, or been skipped."""
    is_skipped: bool = False
    """The user has stopped its checks, and no more of them will run."""


@dataclass(frozen=True)
class Branch:
    name: str
    tip: str
    commits: int
    """fleet-tui has made this many on it."""
    remarks: tuple[str, ...]
    start: str = ""
    """The first of them was made on top of this commit."""
    base: str = ""
    listing: tuple[BranchCommit, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    findings: tuple[Finding, ...] = ()
    edits: frozenset[int] = frozenset()
    choices: Choices = field(default_factory=Choices)
    is_checked_out: bool = False
    is_all_ours: bool = False
    """It has no commit of the user's between those of fleet-tui."""
    files: int = 0
    """It was made of this version of the files."""
    at: float = 0

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.findings)


def verdict_of(findings: tuple[Finding, ...]) -> Verdict:
    verdicts = {finding.verdict for finding in findings}
    worst_first: tuple[Verdict, ...] = ("failed", "checking", "unknown", "", "passed")
    return next((verdict for verdict in worst_first if verdict in verdicts), "")


def how_it_was_checked(findings: tuple[Finding, ...]) -> str:
    """Say in one sentence what is known of the branch's last commit."""
    whole = tuple(finding for finding in findings if not finding.commit)
    if not whole:
        return "No check was run on it."
    verdict = verdict_of(whole)
    if verdict == "passed" and not any(finding.was_run for finding in whole):
        return "Its files are exactly those that passed the checks."
    return {
        "passed": "Its checks were run on the branch itself, and passed.",
        "failed": "It fails its checks.",
        "checking": "It is being checked.",
        "unknown": "It could not be checked here.",
        "": "Its checks were skipped.",
    }[verdict]


def left_out_lines(left_out: Iterable[LeftOut]) -> list[str]:
    """Return a sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for one in left_out:
        by_reason.setdefault(one.why, []).append(one.path)
    return [f"Left out: {listing(paths, 8)} ({why})." for why, paths in by_reason.items()]
