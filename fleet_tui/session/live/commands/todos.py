"""The commands on todos and their checks."""

from fleet_tui.core import commands, messages, notes, updates
from fleet_tui.core.change import Change, marking
from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.verification import inputs
from fleet_tui.session.live import team
from fleet_tui.session.live.commands.changes import restore
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.parts import Parts


async def _edit(parts: Parts, message: str, change: Change, *, accepts: bool = True) -> Change:
    """Make an edit of the user's, and return what really changed."""
    if parts.run.carrying_out:
        for old, new in change.altered:
            typed = set(commands_in(new.description)) - set(commands_in(old.description))
            parts.steps.consent_to(typed)
        written = [*change.added, *(new for old, new in change.altered if new._replace(status=old.status) != old)]
        team.refuse_unusable_models(parts.connection, written)
        await team.approve_todos(parts.connection, written)
    with parts.ending.reconsidering():
        real = await parts.supervisor.edit(change, accepts=accepts)
    await _tell_of(parts, message, real)
    return real


async def _tell_of(parts: Parts, message: str, change: Change) -> None:
    if change and not parts.run.reviewable:  # Under review, the edits are told with the decision.
        await parts.conversation.tell(message, messages.todos_edited(change))


def _require_todo(parts: Parts, todo: str) -> None:
    if todo not in parts.run.plan.todos:
        raise Failure(f"There is no todo {todo} any more.")


def _refuse_if_dropped(parts: Parts, todo: str) -> None:
    if parts.run.is_dropped(todo):
        raise Failure(f"You took {todo} back. Retry it, or undo that.")


async def carry_on(parts: Parts, message: str, todos: list[str], text: str) -> None:
    """Set the todos back to pending, and have the parent go on."""
    for todo in filter(parts.run.is_dropped, todos):
        await parts.connection.record(notes.TakenBack(todo, "", [], retried=True))
    await parts.supervisor.edit(marking(parts.run.plan, "pending", *todos))
    await parts.conversation.set_to_work(message, text)


@handle.register
async def _edit_todos(command: commands.EditTodos, parts: Parts) -> None:
    for old, new in command.change.altered:
        if old.status != new.status:
            _refuse_if_dropped(parts, old.id)
    if real := await _edit(parts, command.id, command.change):
        parts.connection.emit(updates.TodosEdited(real))


@handle.register
async def _undo_edit(command: commands.UndoEdit, parts: Parts) -> Change:
    run = parts.run
    if run.undoable_take_back is not None:
        await restore(parts, command.id, run.undoable_take_back)
        return Change()
    if not run.edits:
        raise Failure("There is nothing to undo.")
    real = await _edit(parts, command.id, run.edits[-1].inverse(), accepts=False)
    parts.connection.emit(updates.EditUndone())
    return real


@handle.register
async def _retry(command: commands.Retry, parts: Parts) -> None:
    _require_todo(parts, command.todo)
    why = (
        "The user took its changes back." if parts.run.is_dropped(command.todo) else facts(parts.run).why(command.todo)
    )
    text = messages.retry(command.todo, why, command.note)
    await carry_on(parts, command.id, [command.todo], text)


@handle.register
async def _reopen(command: commands.Reopen, parts: Parts) -> None:
    todos = dict.fromkeys(todo for comment in command.comments for todo in comment.todos)
    still_there = [todo for todo in todos if todo in parts.run.plan.todos]
    await parts.connection.record(notes.CommentsSent(list(command.comments)))
    await carry_on(parts, command.id, still_there, messages.reopen(command.comments))


@handle.register
async def _run_check(command: commands.RunCheck, parts: Parts) -> None:
    _require_todo(parts, command.todo)
    _refuse_if_dropped(parts, command.todo)
    await parts.connection.revive_tools()
    await parts.recording.begin()
    await parts.recording.look_at_all()
    with parts.ending.reconsidering():
        await parts.supervisor.tell(inputs.CheckAsked(command.todo))


@handle.register
async def _stop_check(command: commands.StopCheck, parts: Parts) -> None:
    await parts.supervisor.tell(inputs.StopAsked(command.todo))


@handle.register
async def _accept(command: commands.Accept, parts: Parts) -> None:
    _require_todo(parts, command.todo)
    _refuse_if_dropped(parts, command.todo)
    was_done = parts.run.plan.status(command.todo) == "done"
    change = marking(parts.run.plan, "done", command.todo)
    with parts.ending.reconsidering():
        await parts.supervisor.tell(inputs.AcceptAsked(command.todo))
    if not was_done:
        await _tell_of(parts, command.id, change)


@handle.register
async def _dismiss(command: commands.Dismiss, parts: Parts) -> None:
    await parts.connection.record(notes.ProblemDismissed(command.kind, command.message))
