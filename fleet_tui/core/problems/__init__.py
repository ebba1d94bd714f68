"""Finds what has gone wrong. Problems are derived and never stored, so each is gone once it is fixed."""

from collections.abc import Callable, Iterator

from fleet_tui.core.problems import branch, checks, files, todos, workers
from fleet_tui.core.problems.problem import FAILING, FAILING_A_BRANCH, REMEDIES, Problem, Scene

__all__ = ["FAILING", "FAILING_A_BRANCH", "FINDERS", "REMEDIES", "Problem", "Scene", "find"]

FINDERS: list[Callable[[Scene], Iterator[Problem]]] = [
    checks.of_todos,
    checks.removed,
    workers.over_budget,
    workers.looping,
    workers.stalled,
    files.work_lost,
    todos.blocked,
    workers.failed,
    todos.orphaned,
    workers.unverified,
    files.collisions,
    todos.broken_plan,
    workers.refused,
    checks.of_the_run,
    branch.failed,
    branch.not_recorded,
    branch.head_moved,
]


def find(scene: Scene) -> list[Problem]:
    found = [problem for finder in FINDERS for problem in finder(scene)]
    found += todos.stranded(scene, found)
    dismissed = scene.run.dismissed
    return [problem for problem in found if not (problem.is_warning and (problem.kind, problem.message) in dismissed)]
