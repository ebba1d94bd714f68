"""Problems with the branch, and with what is to go on it."""

from collections.abc import Iterator

from fleet_tui.core.authorship import owners
from fleet_tui.core.problems.problem import Problem, Scene
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing


def _first_todo(run: Run, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in run.plan.todos), None)


def failed(scene: Scene) -> Iterator[Problem]:
    """A check that fails in the working folder too is a problem already."""
    branch = scene.run.branch
    if branch is None:
        return
    for finding in branch.findings:
        if finding.verdict == "failed" and not finding.fails_in_folder:
            where = f"the commit “{finding.commit}”" if finding.commit else f"the branch {branch.name}"
            yield Problem("branch_failed", _first_todo(scene.run, finding.todos), None, f"On {where}, {finding.why}")


def not_recorded(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    named = []
    for path, (agents, why) in run.history.unrecorded.items():
        if not path:
            yield Problem("not_recorded", None, None, f"Not all changes were recorded: {why}")
        elif agents:
            named.append(path.rstrip("/"))
            todo = _first_todo(run, owners(run, list(agents)))
            yield Problem("not_recorded", todo, agents[0] or None, f"{path} cannot go in a diff or on a branch: {why}.")
    lost: dict[tuple[str | None, str], list[str]] = {}
    for one in run.branch.left_out if run.branch else ():
        if one.reason == "lost" and not any(f"{one.path}/".startswith(f"{path}/") for path in named):
            lost.setdefault((_first_todo(run, one.todos), one.why), []).append(one.path)
    for (todo, why), paths in lost.items():
        yield Problem("not_recorded", todo, None, f"The branch lacks the change to {listing(paths, 8)}: {why}.")


def head_moved(scene: Scene) -> Iterator[Problem]:
    run = scene.run
    for agents, what in run.history.moves:
        who = listing(run.agent(agent).label for agent in agents)
        todo = _first_todo(run, owners(run, list(agents)))
        yield Problem("head_moved", todo, agents[0] or None, f"A command of {who} {what}.")
