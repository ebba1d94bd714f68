"""Problems with todos that cannot go on."""

from collections.abc import Iterator

from fleet_tui.core.agents import Agent
from fleet_tui.core.checks import UNDER_WAY
from fleet_tui.core.plan import Todo, ring
from fleet_tui.core.problems.problem import Problem, Scene
from fleet_tui.core.state import Run
from fleet_tui.core.text import as_prose, joined, one_line

LONGEST_REASON = 1200
_HOW_A_WORKER_LEFT = {"completed": "ended without marking it", "cancelled": "was stopped", "failed": "failed"}


def blocked(scene: Scene) -> Iterator[Problem]:
    for todo in scene.run.plan.todos.values():
        if todo.status == "blocked" and not scene.run.is_dropped(todo.id):
            if scene.run.check_state(todo.id) == "accepted":  # It is about to be marked done.
                continue
            worker = scene.last_worker(todo.id)
            reason = _why_blocked(scene.run, todo, worker)
            if len(reason) > LONGEST_REASON:
                reason = f"{reason[:500]} … {reason[-700:]}"
            message = one_line(as_prose(reason)) or "No reason was given."
            yield Problem("blocked", todo.id, worker.id if worker else None, message)


def _why_blocked(run: Run, todo: Todo, worker: Agent | None) -> str:
    if worker is None:
        return todo.description
    is_explained = todo.id in run.explained
    # What a worker said before the block may be about its work, and not yet about why it gave up.
    if worker.replied_at > run.status_at.get(todo.id, 0):
        return joined(todo.description, worker.reply) if is_explained else worker.reply
    if worker.state != "running" and worker.reply and not is_explained:
        return worker.reply
    return todo.description


def orphaned(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    active = [worker for worker in run.workers.values() if worker.state == "running"]
    all_have_a_todo = bool(active) and all(worker.link.todos for worker in active)
    for todo in run.plan.todos.values():
        if todo.status != "in_progress" or run.check_state(todo.id) in UNDER_WAY:
            continue
        claimed_at = run.status_at.get(todo.id, 0)
        attempts = scene.attempts.get(todo.id)
        if attempts:
            is_awaited = scene.running and scene.will_be_replaced(attempts[-1])
            if _was_left_behind(scene, attempts, claimed_at) and not is_awaited:
                why = _why_left(run, todo.id, attempts[-1])
                yield Problem("orphaned", todo.id, attempts[-1].id, f"It is still in progress, but {why}.")
            continue
        # Until it ends its reply, the parent may be doing this one itself; so may a worker with no known todo.
        parent_has_rested = run.rested_at > claimed_at and not run.parent.in_turn
        if not scene.running or (parent_has_rested and all_have_a_todo):
            yield Problem("orphaned", todo.id, None, "It is in progress, but nobody is working on it.")


def _why_left(run: Run, todo: str, worker: Agent) -> str:
    check = run.checks.get(todo)
    if check and check.state == "cut off" and check.agent == worker.id and worker.state == "completed":
        return f"its {'review' if check.was_last_reviewed else 'check'} was cut off"
    return f"its worker {_HOW_A_WORKER_LEFT.get(worker.state, 'was interrupted')}"


def _was_left_behind(scene: Scene, attempts: list[Agent], claimed_at: float) -> bool:
    ends = [worker.ended for worker in attempts if worker.ended is not None]
    if len(ends) < len(attempts):
        return False
    parent_has_moved_on = scene.run.moved_on_at > max(claimed_at, *ends)
    return parent_has_moved_on or attempts[-1].state == "interrupted" or not scene.running


def broken_plan(scene: Scene) -> Iterator[Problem]:
    plan = scene.run.plan
    for cycle in plan.graph.walk.cycles:
        if all(plan.status(todo) != "done" for todo in cycle):
            yield Problem("cycle", cycle[0], None, f"These wait for each other: {ring(cycle)}", also=tuple(cycle[1:]))
    for todo, needed in plan.graph.missing:
        if plan.status(todo) != "done" and not scene.run.is_dropped(todo):
            yield Problem("missing_dependency", todo, None, f"It depends on {needed}, which is not a todo.")


def stranded(scene: Scene, found: list[Problem]) -> list[Problem]:
    """Return a problem for each pending todo that waits behind one of those that were found."""
    plan = scene.run.plan
    causes = {one.todo: one for one in found if one.todo is not None and one.kind in ("blocked", "orphaned")}
    problems = []
    queue = list(causes)
    for todo in queue:
        root = causes[todo]
        for after in plan.graph.needed_by[todo]:
            if after in causes or plan.status(after) == "done" or scene.run.is_dropped(after):
                continue
            causes[after] = root
            queue.append(after)
            if plan.status(after) == "pending":
                problems.append(Problem("stranded", after, None, f"It waits for {root.todo}, which is {root.kind}."))
    return problems
