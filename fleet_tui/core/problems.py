"""What has gone wrong. Problems are derived from the state, never stored, so each is gone once it is fixed."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fleet_tui.core import tools
from fleet_tui.core.authorship import losses
from fleet_tui.core.checks import SETTLED
from fleet_tui.core.links import Brief
from fleet_tui.core.plan import ring
from fleet_tui.core.state import Agent, Run
from fleet_tui.core.text import joined, listing, one_line, plural, terminal_output
from fleet_tui.core.tool_rows import tests_result


class Problem(NamedTuple):
    kind: str
    todo: str | None
    worker: str | None
    message: str
    place: int | None = None
    """Its place in the worker's log, or in the parent's if it has no worker."""
    also: tuple[str, ...] = ()
    """Further todos that it concerns."""

    @property
    def holds_up(self) -> tuple[str, ...]:
        """The todos that cannot finish while it lasts."""
        stops = self.kind not in ("file_collision", "unverified", "regressed", "work_lost") and self.todo is not None
        return (self.todo or "", *self.also) if stops else ()

    @property
    def key(self) -> tuple[object, ...]:
        """What stays the same while the problem lasts."""
        detail = self.message if self.kind in ("missing_dependency", "cycle") else self.place
        return self.kind, self.todo, self.worker, detail


class Scene(NamedTuple):
    run: Run
    attempts: dict[str, list[Agent]]
    running: bool


REMEDIES = {
    "blocked": "Remove the cause, then retry the todo with a note, or mark it done.",
    "worker_failed": "Retry the todo; a new worker starts with your note.",
    "orphaned": "Read the worker's log, then retry the todo, or mark it done if the work is there.",
    "unverified": "Check the result yourself; retry the todo if it is wrong.",
    "check_failed": "Retry the todo, or fix the cause and run the check again; or hand it to the parent.",
    "regressed": "Hand it to the parent, or fix it yourself and run the check again.",
    "work_lost": "Put the edits back; fleet-tui has kept them.",
    "over_budget": "Retry the todo with a note that narrows it, or split it.",
    "stranded": "Fix the todo that it waits for, or remove the dependency.",
    "file_collision": "Read the file's diff; ask the parent to reconcile it if a change was lost.",
    "cycle": "Edit one of these todos and remove a dependency.",
    "missing_dependency": "Add the missing todo, or edit this one and remove the dependency.",
    "dispatch_refused": "Retry the todo when a worker is free, or tell the parent which type to use.",
}


TAKEN_BACK = "You took its changes back."
FAILING = ("unverified", "check_failed", "regressed", "over_budget", "work_lost")
"""With one of these, work that is all marked done does not count as a success."""


def find(scene: Scene) -> list[Problem]:
    found = [problem for finder in FINDERS for problem in finder(scene)]
    return found + list(_stranded(scene, found))


def _in_plan_order(run: Run, workers: list[Agent]) -> list[Agent]:
    """Of workers that start together, the runtime may announce one first and record the other first."""
    places = {todo: place for place, todo in enumerate(run.plan.todos)} if len(workers) > 1 else {}
    return sorted(workers, key=lambda w: (min((places.get(todo, 0) for todo in w.link.todos), default=-1), w.name))


def _owner(scene: Scene, todo: str) -> Agent | None:
    return next(reversed(scene.attempts.get(todo, ())), None)


def _blocked(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for todo in run.plan.todos.values():
        if todo.status == "blocked":
            last, reason = _owner(scene, todo.id), todo.description
            # What a worker said before the block may be about its work, and not yet about why it gave up.
            if last and last.replied_at > run.status_at.get(todo.id, 0):
                reason = joined(todo.description if todo.id in run.explained else "", last.reply)
            elif last and last.state != "running" and todo.id not in run.explained:
                reason = last.reply or reason
            reason = TAKEN_BACK if todo.id in run.taken_back else reason
            reason = reason if len(reason) <= 1200 else f"{reason[:500]} … {reason[-700:]}"
            yield Problem("blocked", todo.id, last.id if last else None, one_line(reason) or "No reason was given.")


def _failed(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for worker in _in_plan_order(run, [worker for worker in run.workers.values() if worker.state == "failed"]):
        message = f"The worker {worker.name} failed: {one_line(worker.error, 600)}"
        todos = worker.link.todos
        left = [todo for todo in todos if scene.attempts[todo][-1] is worker and not _done_after(run, todo, worker)]
        if left:
            yield Problem("worker_failed", left[0], worker.id, message, also=tuple(left[1:]))
        elif not todos and not _given_again(run, worker.brief, worker.ended or 0, worker):
            yield Problem("worker_failed", None, worker.id, message)


def _done_after(run: Run, todo: str, worker: Agent) -> bool:
    return run.plan.status(todo) == "done" and run.status_at.get(todo, 0) > (worker.ended or 0)


def _given_again(run: Run, brief: Brief, since: float, besides: Agent | None = None) -> bool:
    """A later worker has the same prompt or the same name, perhaps with a suffix such as `-2` or `-retry`."""
    name = re.compile(
        rf"(?:retry[-_ ])?{re.escape(brief.name or brief.description)}(?:[-_ (]+(?:v?\d+|retry|again)\)?)*"
    )
    later = (w for w in run.workers.values() if w.started >= since and w is not besides)
    return any(name.fullmatch(w.name) or (brief.prompt and w.brief.prompt == brief.prompt) for w in later)


def _orphaned(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    active = [worker for worker in run.workers.values() if worker.state == "running"]
    all_accounted_for = bool(active) and all(worker.link.todos for worker in active)
    for todo in run.plan.todos.values():
        if todo.status != "in_progress" or (
            todo.id in run.checks and run.checks[todo.id].state in ("checking", "not passed")
        ):
            continue
        attempts = scene.attempts.get(todo.id, [])
        if not attempts:
            # Until it ends its reply, the parent may be doing this one itself; so may a worker with no known todo.
            rested = run.rested_at > run.status_at.get(todo.id, 0) and not run.parent.in_turn
            if not scene.running or (rested and all_accounted_for):
                yield Problem("orphaned", todo.id, None, "It is in progress, but nobody is working on it.")
            continue
        ended = max(math.inf if worker.ended is None else worker.ended for worker in attempts)
        last = attempts[-1]
        left_behind = run.moved_on_at > max(ended, run.status_at.get(todo.id, 0)) or last.state == "interrupted"
        if ended < math.inf and (left_behind or not scene.running):
            how = {"completed": "ended without marking it", "cancelled": "was stopped", "failed": "failed"}
            message = f"It is still in progress, but its worker {how.get(last.state, 'was interrupted')}."
            yield Problem("orphaned", todo.id, last.id, message)


def _unverified(scene: Scene) -> Iterator[Problem]:
    for todo in filter(scene.attempts.__contains__, scene.run.plan.todos):
        last = _owner(scene, todo)
        setback = last and last.link.certain and scene.run.plan.status(todo) == "done" and last.setback
        if last and setback and not (todo in scene.run.checks and scene.run.checks[todo].state == "accepted"):
            what = "last write" if last.bad_write else "last command" if setback == last.bad_command else "own check"
            message = f"It is marked done, but its worker's {what} did not succeed: {setback.message}"
            claim = f" The worker said: “{one_line(last.reply, 160)}”" * (last.state != "running" and bool(last.reply))
            yield Problem("unverified", todo, last.id, f"{message}.{claim}" if claim else message, setback.place)


def _checks(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for todo in filter(run.checks.__contains__, run.plan.todos if run.checks else ()):
        check, status = run.checks[todo], run.plan.status(todo)
        given_up = check.state == "sent back" and (status == "blocked" or not scene.running)
        if status != "done" and (given_up or (check.state == "failed" and status == "blocked")):
            message = f"Its check {check.how} ({plural(check.runs, 'run')})"
            yield Problem("check_failed", todo, check.agent or None, message, check.place)
        elif status == "done" and check.state == "regressed":
            message = f"Its check had passed. After changes by {listing(check.blamed, 12) or 'others'}, {check.how}"
            yield Problem("regressed", todo, check.agent or None, message, check.place)
        elif status == "done" and check.state not in SETTLED and (check.required or check.state) and not scene.running:
            how = "was cut off" if check.state == "cut off" else "has not passed"
            yield Problem(
                "unverified", todo, check.agent or None, f"It is marked done, but its check {how}.", check.place
            )


def work_lost(scene: Scene) -> Iterator[Problem]:
    for (todo, agent), wipes in losses(scene.run).items():
        whose = f"the changes of {todo}" if todo else "your own edits"
        paths = listing(dict.fromkeys(edit.path for edit in wipes), 8)
        yield Problem(
            "work_lost",
            todo,
            agent or None,
            f"A git command of {scene.run.agent(agent).label} took back {whose} in {paths}.",
        )


def _over_budget(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for worker in _in_plan_order(run, [worker for worker in run.workers.values() if worker.over_budget]):
        todos = worker.link.todos
        left = [todo for todo in todos if scene.attempts[todo][-1] is worker and not _done_after(run, todo, worker)]
        if left or not todos:
            message = f"The worker {worker.name} was stopped at its budget, with {worker.over_budget}."
            yield Problem("over_budget", next(iter(left), None), worker.id, message, also=tuple(left[1:]))


def _check_failed(scene: Scene) -> Iterator[Problem]:
    if (check := scene.run.check) and check.failed:
        how = "could not be run" if check.exit_code is None else f"failed with exit code {check.exit_code}"
        said = tests_result(check.output) or one_line(terminal_output(check.output[-2000:]).rpartition("\n")[2], 200)
        yield Problem("check_failed", None, None, f"`{one_line(check.command, 200)}` {how}" + f": {said}" * bool(said))


def _collisions(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    writers: dict[str, dict[Agent, str]] = defaultdict(dict)
    for worker in run.workers.values():
        for path in worker.tried:
            writers[tools.identity(path, run.cwd)][worker] = path
    for _, spellings in sorted(writers.items()):
        together = _in_plan_order(run, _overlapping(list(spellings))) if len(spellings) > 1 else []
        if not together:
            continue
        path = spellings[together[-1]]
        over = max(math.inf if worker.ended is None else worker.ended for worker in together)
        if run.parent.wrote_at.get(path, 0) > over:
            continue
        todos = [todo for worker in together for todo in worker.link.todos]
        message = f"{listing(w.label for w in together)} ran at the same time and wrote, or tried to write, {path}"
        last = together[-1]
        todo = next(iter(last.link.todos), None)
        yield Problem("file_collision", todo, last.id, message, last.tried[path], tuple(t for t in todos if t != todo))


def _spells(worker: Agent) -> Iterator[tuple[float, float, Agent]]:
    edges = [worker.started, *(at for rest in worker.rests for at in rest), worker.ended or math.inf]
    return ((start, end, worker) for start, end in zip(edges[::2], edges[1::2], strict=True))


def _overlapping(workers: list[Agent]) -> list[Agent]:
    """Those of these workers that ran beside another of them, other than the one that started it."""
    together: dict[Agent, None] = {}
    active: list[tuple[float, Agent]] = []
    for start, end, worker in sorted((spell for one in workers for spell in _spells(one)), key=lambda spell: spell[0]):
        active = [(until, other) for until, other in active if until > start]
        if beside := [other for _, other in active if other.id != worker.started_by]:
            together.update(dict.fromkeys([*beside, worker]))
        active.append((end, worker))
    return list(together)


def broken_plan(scene: Scene) -> Iterator[Problem]:
    plan = scene.run.plan
    for cycle in plan.graph.walk.cycles:
        if all(plan.status(todo) != "done" for todo in cycle):
            yield Problem("cycle", cycle[0], None, f"These wait for each other: {ring(cycle)}", also=tuple(cycle[1:]))
    for todo, needed in plan.graph.missing:
        if plan.status(todo) != "done":
            yield Problem("missing_dependency", todo, None, f"It depends on {needed}, which is not a todo.")


def _refused(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for refusal in {(r.link.todos or r.brief.name): r for r in run.refusals}.values():
        name = refusal.brief.name or refusal.brief.description
        message = f"The runtime started no worker for {name or 'a task'}: {refusal.setback.message}"
        left = [
            todo
            for todo in refusal.link.todos
            if run.plan.status(todo) not in ("done", "missing")
            and not any(w.ended is None or w.ended >= refusal.at for w in scene.attempts.get(todo, ()))
        ]
        unlinked = not (refusal.link.todos or _given_again(run, refusal.brief, refusal.at))
        for todo in [None] if unlinked else left:
            yield Problem("dispatch_refused", todo, refusal.agent or None, message, refusal.setback.place)


def _stranded(scene: Scene, found: list[Problem]) -> Iterator[Problem]:
    plan = scene.run.plan
    cause = {p.todo: p for p in found if p.todo is not None and p.kind in ("blocked", "orphaned")}
    queue = list(cause)
    for todo in queue:
        for after in plan.graph.needed_by[todo]:
            if after not in cause and plan.status(after) != "done":
                root = cause[after] = cause[todo]
                queue.append(after)
                if plan.status(after) == "pending":
                    yield Problem("stranded", after, None, f"It waits for {root.todo}, which is {root.kind}.")


FINDERS: list[Callable[[Scene], Iterator[Problem]]] = [
    _checks,
    _over_budget,
    work_lost,
    _blocked,
    _failed,
    _orphaned,
    _unverified,
    _collisions,
    broken_plan,
    _refused,
    _check_failed,
]
