"""What a problem is, and what the user can do about each kind."""

from typing import NamedTuple

from fleet_tui.core.agents import Agent
from fleet_tui.core.state import Run

FAILING = (
    "unverified",
    "check_failed",
    "check_weakened",
    "review_failed",
    "regressed",
    "over_budget",
    "looping",
    "work_lost",
    "branch_failed",
)
"""With one of these, work that is all marked done does not count as a success."""
FAILING_A_BRANCH = (*FAILING, "not_recorded")
_HOLDING_NOTHING_UP = (
    "file_collision",
    "check_weakened",
    "unverified",
    "regressed",
    "work_lost",
    "branch_failed",
    "not_recorded",
    "head_moved",
    "stalled",
)
_TOLD_APART_BY_MESSAGE = ("missing_dependency", "cycle", "branch_failed", "not_recorded", "head_moved")
REMEDIES = {
    "blocked": "Remove the cause, then retry the todo with a note, or mark it done.",
    "worker_failed": "Retry the todo; a new worker starts with your note.",
    "orphaned": "Read the worker's log, then retry the todo, or mark it done if the work is there.",
    "unverified": "Check the result yourself; retry the todo if it is wrong.",
    "check_failed": "Retry the todo, or fix the cause and run the check again; or hand it to the parent.",
    "check_weakened": "Read those lines. Accept the todo if they are right, or hand it to the parent.",
    "review_failed": "Retry the todo, or fix the cause and have it checked again; or accept it.",
    "regressed": "Hand it to the parent, or fix it yourself and run the check again.",
    "work_lost": "Put the edits back; fleet-tui has kept them.",
    "branch_failed": "See what the branch leaves out. Take that in or fix the cause, and make the branch again.",
    "not_recorded": "Commit that file yourself, or take it in when you preview the branch.",
    "head_moved": "Look at what the agent did before your next git command, and then dismiss this.",
    "over_budget": "Retry the todo with a note that narrows it, or split it.",
    "looping": "Read the failure in its log. Remove the cause, and then retry the todo or continue.",
    "stalled": "Restart it, or go on waiting.",
    "stranded": "Fix the todo that it waits for, or remove the dependency.",
    "file_collision": "Read the file's diff. Ask the parent to reconcile it if a change was lost, or dismiss this.",
    "cycle": "Edit one of these todos and remove a dependency.",
    "missing_dependency": "Add the missing todo, or edit this one and remove the dependency.",
    "dispatch_refused": "Retry the todo when a worker is free, or tell the parent which type to use.",
}


class Problem(NamedTuple):
    kind: str
    todo: str | None
    worker: str | None
    message: str
    place: int | None = None
    """This is its place in the worker's log, or in the parent's if it has no worker."""
    also: tuple[str, ...] = ()
    """It concerns these further todos."""
    path: str = ""
    """It concerns this file."""

    @property
    def holds_up(self) -> tuple[str, ...]:
        """Return the todos that cannot finish while it lasts."""
        if self.todo is None or self.kind in _HOLDING_NOTHING_UP:
            return ()
        return (self.todo, *self.also)

    @property
    def is_warning(self) -> bool:
        """A warning holds nothing up and fails no run, so the user may dismiss it."""
        return self.kind not in FAILING_A_BRANCH and not self.holds_up

    @property
    def key(self) -> tuple[object, ...]:
        """Return what stays the same while the problem lasts."""
        detail = self.message if self.kind in _TOLD_APART_BY_MESSAGE else self.place
        return self.kind, self.todo, self.worker, detail


class Scene(NamedTuple):
    """A finder is shown this."""

    run: Run
    attempts: dict[str, list[Agent]]
    running: bool

    def last_worker(self, todo: str) -> Agent | None:
        workers = self.attempts.get(todo)
        return workers[-1] if workers else None

    def will_be_replaced(self, worker: Agent) -> bool:
        """What an outage does to a worker is no problem of its own while the run waits that out."""
        return worker.is_replaced or bool(self.run.pause and worker.outage)

    def in_plan_order(self, workers: list[Agent]) -> list[Agent]:
        """Of workers that start together, the runtime may announce one first and record the other first."""
        if len(workers) < 2:
            return workers
        places = {todo: place for place, todo in enumerate(self.run.plan.todos)}

        def place_and_name(worker: Agent) -> tuple[int, str]:
            return min((places.get(todo, 0) for todo in worker.link.todos), default=-1), worker.name

        return sorted(workers, key=place_and_name)
