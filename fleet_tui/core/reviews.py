"""What the record says of a todo's review."""

from dataclasses import dataclass
from typing import NamedTuple

from fleet_tui.core.pause import Pause
from fleet_tui.core.text import one_line

TOOL = "review"
LONGEST_FINDINGS = 4000


class ReviewResult(NamedTuple):
    approved: bool | None
    """It is None if the reviewer gave no verdict. `findings` then says why."""
    findings: str

    @property
    def how(self) -> str:
        """Say in one line how a review that did not approve has ended."""
        if self.approved is None:
            return f"gave no verdict: {one_line(self.findings, 300)}"
        return f"objects: {one_line(self.findings, 600)}"


@dataclass(slots=True)
class TodoReview:
    rounds: int = 0
    call: str = ""
    """It is set while a reviewer reads."""
    pause: Pause | None = None
    """The reviewer waits out this outage."""
    approved: bool | None = None
    findings: str = ""
    work: str = ""
    """This is the digest of the todo's changes as the reviewer was given them."""

    @property
    def result(self) -> ReviewResult:
        return ReviewResult(self.approved, self.findings)
