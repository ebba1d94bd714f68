"""Proposes a name for a branch that the user has not named."""

from itertools import count

from fleet_tui.core.branch_name import name_from
from fleet_tui.core.state import Run
from fleet_tui.session.changes.git import answer, current_branch
from fleet_tui.session.options import Options


def proposed_name(run: Run, options: Options) -> str:
    """Return the name of the run's own branch, or else a name that no branch has."""
    if run.branch:
        return run.branch.name
    if options.switch and options.commit and options.commit == current_branch(run.cwd):
        return options.commit
    branches = answer(run.cwd, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads").splitlines()
    name = options.commit or f"fleet/{name_from(run.heading)}"
    if any(name.startswith(f"{branch}/") for branch in branches):
        name = name.replace("/", "-")  # Git cannot have both `fleet` and `fleet/x`.
    if _is_free(name, branches):
        return name
    numbered = (f"{name}-{number}" for number in count(2))
    return next(candidate for candidate in numbered if _is_free(candidate, branches))


def _is_free(name: str, branches: list[str]) -> bool:
    return not any(branch == name or branch.startswith(f"{name}/") for branch in branches)
