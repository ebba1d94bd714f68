"""Problems with workers that failed, were stopped, never started, or called broken work done."""

import re
from collections.abc import Iterator

from fleet_tui.core.agents import Agent, Refusal
from fleet_tui.core.links import Brief
from fleet_tui.core.problems.problem import Problem, Scene
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line


def failed(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    failures = [worker for worker in run.workers.values() if worker.state == "failed"]
    for worker in scene.in_plan_order([worker for worker in failures if not scene.will_be_replaced(worker)]):
        if worker.link.todos or not _was_given_again(run, worker.brief, worker.ended or 0, worker):
            message = f"The worker {worker.name} failed: {one_line(worker.error, 600)}"
            yield from _ended_early(scene, worker, "worker_failed", message)


def over_budget(scene: Scene) -> Iterator[Problem]:
    if scene.run.halt == "tokens":
        yield Problem("over_budget", None, None, scene.run.halt_reason)
    for worker in scene.in_plan_order([worker for worker in scene.run.workers.values() if worker.over_budget]):
        message = f"The worker {worker.name} was stopped at its budget, with {worker.over_budget}."
        yield from _ended_early(scene, worker, "over_budget", message)


def looping(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    if run.parent.loop:
        yield Problem("looping", None, None, f"The parent was stopped, having made {run.parent.loop}")
    for worker in scene.in_plan_order([worker for worker in run.workers.values() if worker.loop]):
        message = f"The worker {worker.name} was stopped, having made {worker.loop}"
        yield from _ended_early(scene, worker, "looping", message)


def stalled(scene: Scene) -> Iterator[Problem]:
    for agent in scene.run.agents:
        if agent.is_stalled:
            message = f"The model call of {agent.label} has been silent for five minutes or more."
            yield Problem("stalled", next(iter(agent.link.todos), None), agent.id or None, message)


def _ended_early(scene: Scene, worker: Agent, kind: str, message: str) -> Iterator[Problem]:
    """The problem is with the todos that the worker has left undone, or with the worker if it had none."""
    if left := _left_undone(scene, worker):
        yield Problem(kind, left[0], worker.id, message, also=tuple(left[1:]))
    elif not worker.link.todos:
        yield Problem(kind, None, worker.id, message)


def _left_undone(scene: Scene, worker: Agent) -> list[str]:
    """Return the worker's todos that nobody has taken over or finished since it ended."""
    run = scene.run
    left = []
    for todo in worker.link.todos:
        was_done_later = run.plan.status(todo) == "done" and run.status_at.get(todo, 0) > (worker.ended or 0)
        if scene.last_worker(todo) is worker and not (was_done_later or run.is_dropped(todo)):
            left.append(todo)
    return left


def _was_given_again(run: Run, brief: Brief, since: float, besides: Agent | None = None) -> bool:
    """Say whether a later worker has the same prompt or name, perhaps with a suffix such as `-2` or `-retry`."""
    name = re.escape(brief.name or brief.description)
    same_name = re.compile(rf"(?:retry[-_ ])?{name}(?:[-_ (]+(?:v?\d+|retry|again)\)?)*")
    for worker in run.workers.values():
        if worker.started < since or worker is besides:
            continue
        if same_name.fullmatch(worker.name) or (brief.prompt and worker.brief.prompt == brief.prompt):
            return True
    return False


def unverified(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for todo in run.plan.todos.values():
        worker = scene.last_worker(todo.id) if todo.status == "done" else None
        if worker is None or not worker.link.certain:
            continue
        setback = worker.setback
        if setback is None or run.check_state(todo.id) == "accepted":
            continue
        message = f"It is marked done, but its worker's {_what_failed(worker)} did not succeed: {setback.message}"
        if worker.state != "running" and worker.reply:
            message += f". The worker said: “{one_line(worker.reply, 160)}”"
        yield Problem("unverified", todo.id, worker.id, message, setback.place)


def _what_failed(worker: Agent) -> str:
    if worker.bad_write:
        return "last write"
    return "last command" if worker.setback == worker.bad_command else "own check"


def refused(scene: Scene) -> Iterator[Problem]:
    latest = {refusal.link.todos or refusal.brief.name: refusal for refusal in scene.run.refusals}
    for refusal in latest.values():
        name = refusal.brief.name or refusal.brief.description or "a task"
        message = f"The runtime started no worker for {name}: {refusal.setback.message}"
        problem = Problem("dispatch_refused", None, refusal.agent or None, message, refusal.setback.place)
        if not refusal.link.todos and not _was_given_again(scene.run, refusal.brief, refusal.at):
            yield problem
        for todo in refusal.link.todos:
            if _still_lacks_a_worker(scene, todo, refusal):
                yield problem._replace(todo=todo)


def _still_lacks_a_worker(scene: Scene, todo: str, refusal: Refusal) -> bool:
    if scene.run.plan.status(todo) in ("done", "missing") or scene.run.is_dropped(todo):
        return False
    return not any(worker.ended is None or worker.ended >= refusal.at for worker in scene.attempts.get(todo, ()))
