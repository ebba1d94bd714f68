"""The recorded changes to the working folder: each from one version of a file to the next, and who made it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Version = str
"""A file's mode and its blob's id, as in `100644:e69d…`. It is empty where there is no file."""
REGULAR = "100644"
EXECUTABLE = "100755"
LINK = "120000"
SUBMODULE = "160000"
LARGE = "large"
"""This stands in place of the mode if the file changed, but is too large for its content to be kept."""
YOU = "(you)"
"""This stands among an edit's agents if the user took a change back, or put it back."""
SWITCH = "(a switch of branch)"
"""This stands among an edit's agents if git changed the file because HEAD moved."""
BEFORE_THE_RUN = -1
"""This stands among the numbers of edits for what the user had not committed when the run began."""


def mode_of(version: Version) -> str:
    return version.partition(":")[0]


def blob_of(version: Version) -> str:
    return version.partition(":")[2]


def is_kept(version: Version) -> bool:
    """Return whether the file was small enough for its content to be stored."""
    return not version.startswith(LARGE)


def from_top(prefix: str, path: str) -> str:
    """Turn a path from the working folder, which lies at `prefix`, into one from the top of the repository."""
    while path.startswith("../") and prefix:
        path = path.removeprefix("../")
        prefix = prefix[: prefix.rfind("/", 0, -1) + 1]
    return prefix + path


def from_folder(prefix: str, path: str) -> str:
    """Turn a path from the top of the repository into one from the working folder."""
    way_up = ""
    while not path.startswith(prefix):
        way_up += "../"
        prefix = prefix[: prefix.rfind("/", 0, -1) + 1]
    return way_up + path.removeprefix(prefix)


class Origin(NamedTuple):
    """A file was moved or copied from this one."""

    path: str
    version: Version


class LineComment(NamedTuple):
    """The user wrote this on a line of the diff."""

    todos: tuple[str, ...]
    path: str
    line: int
    quoted: str
    """This is the diff's line, with its sign."""
    text: str


class HeadMove(NamedTuple):
    agents: tuple[str, ...]
    what: str


class Unrecorded(NamedTuple):
    agents: tuple[str, ...]
    why: str


@dataclass(slots=True)
class Edit:
    """Changes that the same agents made to one file, with nobody else's between them."""

    number: int
    path: str
    before: Version
    after: Version
    agents: list[str]
    """There are several if it is not known which made it, and none if it was made outside any tool."""
    added: int = 0
    removed: int = 0
    wipe: bool = False
    """It destroyed uncommitted work of others."""
    reverts: list[int] = field(default_factory=list)
    """The edits that it undoes. Such an edit is nobody's work."""
    wiped: list[int] = field(default_factory=list)
    """These edits were lost to it. A wipe that names none has wiped all that came before it."""
    inferred: bool = False
    """It was found after a command or a check, so the user may have saved the file meanwhile."""
    origin: Origin | None = None
    permissions: int = 0
    """The file had these before, if that is known."""


@dataclass
class History:
    scope: str = ""
    """It is `all` in a repository, `tools` elsewhere (commands' changes are not seen), or empty with no recording."""
    prefix: str = ""
    """The working folder's path in its repository."""
    head: str = ""
    """A new branch starts here: at the commit that the run began on, or the one that the user has moved to since."""
    last_head: str = ""
    """HEAD was last seen at this commit, whoever moved it."""
    left_as: str = ""
    """This is the digest of all files as the last start left them, if it had checks and ended in good order."""
    trusted: list[str] | None = None
    """These are the digests of the hooks and git settings that were there before any agent worked."""
    dirty: set[str] = field(default_factory=set)
    """The files with uncommitted work of the user's, from before the run."""
    committed: dict[str, Version] = field(default_factory=dict)
    """It has those of them that an edit names, as they are without that work."""
    edits: dict[int, Edit] = field(default_factory=dict)
    by_path: dict[str, list[Edit]] = field(default_factory=dict)
    undone: set[int] = field(default_factory=set)
    ticks: set[int] = field(default_factory=set)
    """These edits are fleet-tui's own, in a task file."""
    totals: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Lines added and removed in each file that now differs from how it began."""
    nets: dict[tuple[int, ...], tuple[int, int] | None] = field(default_factory=dict)
    """It has the same for several edits of one file taken together, or None if they cancel out."""
    sealed: int = -1
    """Something rests on the edits up to this number, so a later change is not joined to any of them."""
    moves: list[HeadMove] = field(default_factory=list)
    unrecorded: dict[str, Unrecorded] = field(default_factory=dict)
    """Agents have changed these paths in ways that the record cannot hold. The empty path stands for all."""
    comments: list[LineComment] = field(default_factory=list)
    """The user has sent these."""
    commented_versions: dict[str, Version] = field(default_factory=dict)
    """The changed files had these versions when the last comments were sent."""
    wipes: int = 0
    version: int = 0

    def add(self, edit: Edit) -> None:
        """Record an edit. One whose number is known already replaces the earlier record of it."""
        same_file = self.by_path.setdefault(edit.path, [])
        if edit.number in self.edits:
            for place, earlier in enumerate(same_file):
                if earlier.number == edit.number:
                    same_file[place] = edit
        else:
            same_file.append(edit)
            self._toggle_reverted(edit)
        self.edits[edit.number] = edit
        if edit.wipe:
            self.wipes += 1
        if edit.origin:
            self.sealed = max(self.sealed, edit.number)
        self.version += 1

    def _toggle_reverted(self, edit: Edit) -> None:
        """Undo the earlier edits that this one reverts. To undo a revert brings back what that had undone."""
        for number in edit.reverts:
            if number >= edit.number or number not in self.edits:
                continue
            if number in self.undone:
                self.undone.remove(number)
            else:
                self.undone.add(number)
            self._toggle_reverted(self.edits[number])

    def stands(self, edit: Edit) -> bool:
        """Tell whether an edit is somebody's work, and has not been undone."""
        return edit.before != edit.after and not edit.reverts and edit.number not in self.undone

    @property
    def standing(self) -> list[Edit]:
        return [edit for edit in self.edits.values() if self.stands(edit)]

    def whole(self, path: str) -> tuple[Version, Version]:
        """Return a file's version before its first edit, and after its last."""
        edits = self.by_path[path]
        return edits[0].before, edits[-1].after

    def since_the_comments(self, path: str) -> tuple[Version, Version]:
        """Return a file's version when the last comments were sent, and its version now."""
        first, last = self.whole(path)
        return self.commented_versions.get(path, first), last

    @property
    def changed_since_the_comments(self) -> list[str]:
        if not self.comments:
            return []
        steps = {path: self.since_the_comments(path) for path in sorted(self.by_path)}
        return [path for path, (then, now) in steps.items() if then != now]

    def holds_users_lines(self, path: str) -> bool:
        """Tell whether a file may have lines that no agent wrote and that are in no commit."""
        return path in self.dirty or any(edit.origin or not edit.agents for edit in self.by_path.get(path, ()))


def grouped_by_path(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    by_path: dict[str, list[Edit]] = {}
    for edit in edits:
        by_path.setdefault(edit.path, []).append(edit)
    return by_path
