"""A fleet's own worktree, and how its branch would merge into the user's."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet_tui.core.text import listing

KEPT_LINES = 2000
ANOTHER_FLEET = "Another fleet is working in this folder"


class Worktree(NamedTuple):
    name: str
    """Its branch has this name too."""
    path: str
    checkout: str
    """This is the top of the user's own checkout."""
    prefix: str
    """The working folder lies at this path below the top of both."""
    start: str
    """It was made from this commit."""
    start_branch: str
    copied: tuple[str, ...] = ()
    """The task file and its documents were not committed, so these copies were made. Their paths are from the top."""

    @property
    def cwd(self) -> str:
        return f"{self.path}/{self.prefix}".rstrip("/")

    @property
    def checkout_cwd(self) -> str:
        return f"{self.checkout}/{self.prefix}".rstrip("/")


class Outlook(NamedTuple):
    """This is what merging the fleet's branch would do."""

    into: str
    """It is the name of the user's branch, or the start of a commit's id."""
    commit: str
    """That branch stood here."""
    tip: str
    """The fleet's branch stood here."""
    conflicts: tuple[str, ...] | None
    """It is None if git could not tell."""
    is_merged: bool = False

    @property
    def sentence(self) -> str:
        place = f"{self.into}, as of {self.commit[:7]}"
        if self.is_merged:
            return f"It has been merged into {self.into}."
        if self.conflicts is None:
            return f"git could not tell whether it merges into {place}."
        if self.conflicts:
            return f"It would conflict with {place}, in {listing(self.conflicts, 8)}."
        return f"It merges without a conflict into {place}."


@dataclass
class SetupOutput:
    """These are the last lines that `--setup` has printed."""

    lines: deque[str] = field(default_factory=lambda: deque(maxlen=KEPT_LINES))
    count: int = 0

    def add(self, lines: list[str]) -> None:
        self.lines.extend(lines)
        self.count += len(lines)

    def after(self, seen: int) -> list[tuple[int, str]]:
        """Return the lines that follow the first `seen`, each with its number."""
        numbered = enumerate(self.lines, self.count - len(self.lines))
        return [(number, line) for number, line in numbered if number >= seen]


def paths_into(folder: str) -> re.Pattern[str]:
    """Return a pattern for the folder's path in a text. It does not match a neighbour such as `folder.worktrees`."""
    return re.compile(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])")
