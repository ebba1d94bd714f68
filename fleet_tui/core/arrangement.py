"""Sums up how a fleet will run, once its plan is approved."""

from collections.abc import Collection
from typing import NamedTuple

from fleet_tui.core.account import premium_requests
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.team import Team
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.core.worker_models import multiplier_of, named_models, with_multiplier


class Wording(NamedTuple):
    short: str
    whole: str


def _to_do(run: Run) -> list[str]:
    return [todo.id for todo in facts(run).goal_plan.todos.values() if todo.status != "done"]


def place(run: Run) -> Wording:
    if run.worktree:
        return Wording("in a worktree", f"In the worktree {one_line(run.worktree.path)}, on a branch of its own.")
    if run.wants_worktree:
        return Wording("in a worktree", "In a new worktree, on a branch of its own. This folder is left to you.")
    return Wording("here", f"In the folder {one_line(run.cwd)}.")


def models(run: Run, team: Team) -> Wording:
    model = team.worker_model or run.current_model or "the parent's model"
    others = [name for name in named_models(run) if name != model]
    sentences = [f"Workers run on {with_multiplier(model, run.offers)}."]
    if others:
        sentences.append(f"Some todos name {listing(with_multiplier(name, run.offers) for name in others)}.")
    if team.escalate:
        sentences.append(f"A todo that fails gets one more worker, on {with_multiplier(team.escalate, run.offers)}.")
    short = f"{model} +{len(others)}" if others else model
    return Wording(one_line(short), one_line(" ".join(sentences)))


def rights(run: Run, allowed: Collection[str]) -> str:
    denied = run.rights.denied
    if "write" in denied:
        return "edits denied"
    if "*" in allowed:
        return "most allowed" if denied else "all allowed"
    if "write" not in allowed:
        return "asks to edit"
    return "may edit and run" if "shell" in allowed and "shell" not in denied else "may edit"


def denials(run: Run) -> str:
    if not run.rights.denied:
        return ""
    return one_line(f"Always denied: {listing(run.rights.denied, 30)}.")


def checks(run: Run) -> Wording:
    todos = _to_do(run)
    checked = [todo for todo in todos if run.commands_of(todo)]
    if checked:
        short = f"{len(checked)}/{len(todos)} {'checks + final' if run.final_check else 'with checks'}"
        whole = f"{len(checked)} of {plural(len(todos), 'todo')} must pass a check."
    else:
        short = "final check" if run.final_check else "no checks"
        whole = "No todo has a check, so each counts as done when its worker says so."
    if run.final_check:
        whole += f" The run's final check is `{one_line(run.final_check)}`."
    return Wording(short, whole)


def review(run: Run, team: Team) -> Wording:
    cost = cost_of_reviews(run, team)
    if team.reviews:
        return Wording("reviewed", f"A reviewer reads each todo's diff. {cost}")
    return Wording("no review", f"Off. A reviewer would read each todo's diff. {cost}")


def cost_of_reviews(run: Run, team: Team) -> str:
    count = len(_to_do(run))
    model = team.review_model or run.current_model
    multiplier = multiplier_of(model, run.offers)
    billing = run.account.billing if run.account else None
    if billing == "premium requests" and multiplier is not None:
        cost = f"{premium_requests(count * multiplier)} on {model}"
    elif billing == "AI credits":
        cost = f"the credits for {plural(count, 'review')} on {model}"
    else:
        cost = f"the tokens for {plural(count, 'review')}"
    return one_line(f"That costs {cost}, and more if it objects.")
