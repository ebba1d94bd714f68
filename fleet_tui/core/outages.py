"""Tells a model call that failed through no fault of the work from one that the provider found wrong."""

from collections.abc import Iterable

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


def outage_cause(status: int | None, message: str) -> str:
    """Word why a model call failed, if the sign-in, the quota or the provider is to blame. Otherwise return nothing."""
    if status in _CAUSES:
        return _CAUSES[status]
    if status is not None and status >= 500:
        return "the provider failed"
    if status is None and _RETRIES_USED_UP in message:
        return "the provider did not answer"
    return ""


def worker_outage(run: Run, problems: Iterable[Problem]) -> str:
    """Return a sentence about the first worker that an outage has ended, and whose work nobody has taken up."""
    for problem in problems:
        worker = run.workers.get(problem.worker or "")
        if problem.kind == "worker_failed" and worker and worker.outage:
            name = one_line(worker.name, 80)
            return f"The worker {name} failed because {worker.outage}: {one_line(worker.error, 400)}"
    return ""
