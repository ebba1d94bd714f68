"""Tells a model call that failed through no fault of the work from one that the provider found wrong."""

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime

from fleet_tui.core import pause
from fleet_tui.core.agents import CallFailure
from fleet_tui.core.problems import Problem
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line

_CAUSES = {
    401: "the sign-in or the key was refused",
    402: "the quota has run out",
    403: "the account was refused",
    429: "the rate limit was reached",
}
_RETRIES_USED_UP = "Failed to get response from the AI model"
_RESET_SPAN = re.compile(r"reset in (?:(?P<hours>\d{1,4}) hours? ?)?(?:(?P<minutes>\d{1,4}) minutes?)?")
_RESET_DATE = re.compile(r"reset on (\w+ \d+, \d+ at \d+:\d+\s[AP]M)")


def outage_cause(status: int | None, message: str) -> str:
    """Word why a model call failed, if the sign-in, the quota or the provider is to blame. Otherwise return nothing."""
    if status in _CAUSES:
        return _CAUSES[status]
    if status is not None and status >= 500:
        return "the provider failed"
    if status is None and _RETRIES_USED_UP in message:
        return "the provider did not answer"
    return ""


def reason_to_wait(failure: CallFailure, *, is_proven: bool) -> str:
    """Return the reason for a pause, or nothing if waiting cannot help. An address or a key may never have worked."""
    if failure.status == 429:
        return pause.RATE_LIMIT
    if failure.status == 402:
        return pause.QUOTA
    if failure.status is not None and failure.status >= 500:
        return pause.SERVER_ERROR
    if not is_proven:
        return ""
    if failure.status == 401:
        return pause.SIGN_IN
    return pause.NO_CONNECTION if failure.is_transport or failure.status == 408 else ""


def reset_in(message: str, failed_at: float) -> float:
    """Return when a limit ends, or 0. The runtime gives a long `Retry-After` only in its words, and rounds it up."""
    if span := _RESET_SPAN.search(message):
        seconds = 3600 * int(span["hours"] or 0) + 60 * int(span["minutes"] or 0)
        return failed_at + seconds if seconds else 0
    if date := _RESET_DATE.search(message):
        with contextlib.suppress(ValueError):
            return datetime.strptime(date[1], "%B %d, %Y at %I:%M %p").timestamp() + 60
    return 0


def worker_outage(run: Run, problems: Iterable[Problem]) -> str:
    """Return a sentence about the first worker that an outage has ended, and whose work nobody has taken up."""
    for problem in problems:
        worker = run.workers.get(problem.worker or "")
        if problem.kind == "worker_failed" and worker and worker.outage:
            name = one_line(worker.name, 80)
            return f"The worker {name} failed because {worker.outage}: {one_line(worker.error, 400)}"
    return ""
