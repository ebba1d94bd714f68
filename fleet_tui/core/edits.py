"""The recorded changes to the working folder: each from one version of a file to the next, and who made it."""

from dataclasses import dataclass, field

Version = str
"""A file's mode and its blob's id, as in `100644:e69d…`. It is empty where there is no file."""
LARGE = "large"
"""This stands in place of the mode if the file changed, but is too large for its content to be kept."""
YOU = "(you)"
"""This stands among an edit's agents if the user took a change back, or put it back."""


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
    """A git command took back what was there."""
    reverts: list[int] = field(default_factory=list)
    """The edits that it undoes. Such an edit is nobody's work."""


@dataclass
class History:
    scope: str = ""
    """It is `all` in a repository, `tools` elsewhere (commands' changes are not seen), or empty with no recording."""
    prefix: str = ""
    """The working folder's path in its repository."""
    head: str = ""
    """The commit that the run began on."""
    dirty: set[str] = field(default_factory=set)
    """The files with uncommitted work of the user's, from before the run."""
    edits: dict[int, Edit] = field(default_factory=dict)
    by_path: dict[str, list[Edit]] = field(default_factory=dict)
    undone: set[int] = field(default_factory=set)
    totals: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Lines added and removed in each file that now differs from how it began."""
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
