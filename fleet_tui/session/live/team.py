"""Records what the user has chosen and approved for the workers: their models, their todos, and a reviewer."""

from collections.abc import Iterable

from fleet_tui.core import notes
from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Todo
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.team import Team, model_in
from fleet_tui.core.worker_models import why_not
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.options import Options


def refuse_unusable(connection: Connection, team: Team) -> None:
    """The runtime would start a worker on another model in silence, or fail in the middle of the run."""
    flags = {"worker-model": team.worker_model, "escalate": team.escalate, "review-model": team.review_model}
    for flag, model in flags.items():
        if model and (cause := why_not(connection.run, model)):
            raise BadInput(f"--{flag}: {cause}")


def refuse_unusable_models(connection: Connection, todos: Iterable[Todo]) -> None:
    for todo in todos:
        model = model_in(todo.description)
        if model and (cause := why_not(connection.run, model)):
            raise BadInput(f"The todo {todo.id} cannot run on the model that it names. {cause}")


def flagged(options: Options) -> Team:
    return Team(options.worker_model, options.escalate, options.review, options.review_model)


async def choose(connection: Connection, team: Team) -> None:
    """What is done by the time that reviews are turned on is not reviewed."""
    run = connection.run
    options = connection.options
    is_recorded = bool(options.resume or run.prompted_at)  # Otherwise it went to a session that has been given up.
    if team == run.team and (is_recorded or team == Team()):
        return
    unreviewed = [todo for todo in run.plan.todos if run.plan.status(todo) == "done" and not run.needs_review(todo)]
    await connection.record(notes.TeamChosen(*team, done_unreviewed=unreviewed if team.reviews else []))


async def approve_todos(connection: Connection, todos: Iterable[Todo]) -> None:
    mask = Secrets(connection.options.env).mask_known
    if wordings := {todo.id: (mask(todo.title), mask(todo.description)) for todo in todos}:
        await connection.record(notes.TodosApproved(wordings))


async def keep_remarks(connection: Connection, text: str) -> None:
    if text:
        await connection.record(notes.PlanRemarked(Secrets(connection.options.env).mask(text)))
