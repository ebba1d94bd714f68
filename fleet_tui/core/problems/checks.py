"""Problems with checks."""

from collections.abc import Iterator

from fleet_tui.core.checks import SETTLED, gist
from fleet_tui.core.problems.problem import Problem, Scene
from fleet_tui.core.text import listing, one_line, plural

MOST_LINES = 4


def of_todos(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    if not run.checks:
        return
    for todo in run.plan.todos:
        if todo in run.checks and not run.is_dropped(todo) and (found := _kind_and_message(scene, todo)):
            kind, message = found
            check = run.checks[todo]
            yield Problem(kind, todo, check.agent or None, message, check.place)


def _kind_and_message(scene: Scene, todo: str) -> tuple[str, str] | None:
    check = scene.run.checks[todo]
    status = scene.run.plan.status(todo)
    was_given_up = check.state == "sent back" and (status == "blocked" or not scene.running)
    has_failed = status != "done" and (was_given_up or (check.state == "failed" and status == "blocked"))
    if check.was_last_reviewed and (has_failed or (status == "done" and check.state == "regressed")):
        return "review_failed", f"Its reviewer {check.result.how} ({plural(check.review.rounds, 'round')})"
    if has_failed:
        return "check_failed", f"Its check {check.result.how} ({plural(check.runs, 'run')})"
    if status != "done":
        return None
    if lines := check.weakened_lines:
        shown = "; ".join(lines[:MOST_LINES]) + ("; …" if len(lines) > MOST_LINES else "")
        return "check_weakened", f"Its check failed, and passed once its tests or its script were changed. {shown}"
    if check.state == "regressed":
        others = listing(check.blamed, 12) or "others"
        return "regressed", f"Its check had passed. After changes by {others}, {check.result.how}"
    if not scene.running and scene.run.missed_the_final_round(todo):
        return "unverified", "Its check passed, but has not run since the agents' last changes."
    if scene.running or not (check.required or check.state) or scene.run.check_state(todo) in SETTLED:
        return None
    how = "has not passed"
    if check.state == "cut off":
        how = "was not allowed to run" if check.command in check.declined else "was cut off"
    return "unverified", f"It is marked done, but its check {how}."


def removed(scene: Scene) -> Iterator[Problem]:
    """A todo with a check is put back when an agent removes it. This finds those for which that has failed."""
    for todo, removal in scene.run.removed.items():
        if removal.had_check and todo not in scene.run.plan.todos and not scene.running:
            message = f"An agent removed the todo {todo}, which has a check, and it could not be put back."
            yield Problem("unverified", None, None, message)


def of_the_run(scene: Scene) -> Iterator[Problem]:
    check = scene.run.check
    if not (check and check.failed):
        return
    how = "could not be run" if check.exit_code is None else f"failed with exit code {check.exit_code}"
    message = f"`{one_line(check.command, 200)}` {how}"
    if said := gist(check.output):
        message += f": {said}"
    yield Problem("check_failed", None, None, message)
