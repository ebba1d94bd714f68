"""The recorded changes to the working folder: each from one version of a file to the next, and who made it."""

from dataclasses import dataclass, field

Version = str
"""A file's mode and its blob's id, as in `100644:e69d…`. Empty where there is no file."""
LARGE = "large"
"""In place of the mode: the file changed, but is past the limit of size, and its content was not kept."""
YOU = "(you)"
"""Among the agents: a taking back, or a putting back."""


@dataclass(slots=True)
class Edit:
    """Changes that the same agents made to one file, with nobody else's between them."""

    number: int
    path: str
    before: Version
    after: Version
    agents: list[str]
    """More than one where it is not known which. None for a change that was made outside any tool."""
    added: int = 0
    removed: int = 0
    wipe: bool = False
    """A git command took back what was there."""
    reverts: list[int] = field(default_factory=list)
    """The edits that it undoes. Such an edit is nobody's work."""


@dataclass
class History:
    scope: str = ""
    """`all`; `tools` outside a repository, where commands' changes are not seen; empty where nothing is recorded."""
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
        """One with a known number continues that edit."""
        earlier = self.by_path.setdefault(edit.path, [])
        if edit.number in self.edits:
            earlier[:] = [edit if one.number == edit.number else one for one in earlier]
        else:
            earlier.append(edit)
            self._toggle(edit.reverts, below=edit.number)
        self.edits[edit.number] = edit
        self.wipes += edit.wipe
        self.version += 1

    def _toggle(self, numbers: list[int], below: int) -> None:
        for number in (number for number in numbers if number < below and number in self.edits):
            self.undone ^= {number}
            self._toggle(self.edits[number].reverts, number)

    def stands(self, edit: Edit) -> bool:
        return edit.before != edit.after and not edit.reverts and edit.number not in self.undone

    @property
    def standing(self) -> list[Edit]:
        return list(filter(self.stands, self.edits.values()))

    def whole(self, path: str) -> tuple[Version, Version]:
        return self.by_path[path][0].before, self.by_path[path][-1].after
