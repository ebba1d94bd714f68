"""The commands on what the agents have changed."""

from fleet_tui.core import commands, messages, notes
from fleet_tui.core.change import Change, free_id, marking
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.core.text import one_line
from fleet_tui.session.live import keeping
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import lookups
from fleet_tui.session.live.shipping import Order


async def _after_reverting(parts: Parts, message: str, news: str) -> None:
    await parts.conversation.tell(message, news)
    if facts(parts.run).has_checks or parts.options.check or parts.options.commit:
        parts.ending.ask_for_another()


async def _mark(parts: Parts, todo: str, status: str, *, accepts: bool = False) -> None:
    if todo in parts.run.plan.todos:
        await parts.supervisor.edit(marking(parts.run.plan, status, todo), accepts=accepts)


def _refuse_if_busy(parts: Parts, todo: str) -> None:
    if any(worker.state == "running" for worker in facts(parts.run).attempts.get(todo, ())):
        raise Failure(f"{todo} is still being worked on. Stop its worker first.")


@handle.register
async def _try_take_back(command: commands.TryTakeBack, parts: Parts) -> commands.TakeBackTrial:
    _refuse_if_busy(parts, command.todo)
    return await keeping.try_taking_back(parts.run, parts.recording, command.todo)


@handle.register
async def _have_removed(command: commands.HaveRemoved, parts: Parts) -> None:
    run = parts.run
    todo = command.todo
    _refuse_if_busy(parts, todo)
    if todo not in run.plan.todos or run.is_dropped(todo) or not run.carrying_out:
        raise Failure(f"{todo} cannot be removed now.")
    patch = await keeping.patch_of(run, parts.recording, todo)
    paths = [file.path for file in facts(run).work[todo]]
    title = one_line(run.plan.todos[todo].title or todo, 60)
    removal = Todo(free_id(run.plan, f"remove-{todo}"), f'Revert "{title}"', messages.removal_orders(todo, paths))
    await parts.supervisor.edit(Change(added=(removal,)))
    await parts.connection.record(notes.TakenBack(todo, run.plan.status(todo), [], removal=removal.id))
    await _mark(parts, todo, "blocked")
    await parts.conversation.set_to_work(command.id, messages.have_removed(todo, removal.id, patch))


@handle.register
async def _take_back(command: commands.TakeBack, parts: Parts) -> None:
    run = parts.run
    todo = command.todo
    _refuse_if_busy(parts, todo)
    edits = await keeping.revert(run, parts.recording, lambda: keeping.edits_of(run, todo))
    await parts.connection.record(notes.TakenBack(todo, run.plan.status(todo), edits))
    await _mark(parts, todo, "blocked")  # The parent would hand a pending todo out again.
    paths = [run.history.edits[number].path for number in edits]
    await _after_reverting(parts, command.id, messages.took_back(todo, paths))


async def restore(parts: Parts, message: str, todo: str) -> None:
    """Undo the taking back of a todo."""
    run = parts.run
    taken_back = run.taken_back[todo]
    await keeping.revert(run, parts.recording, lambda: [run.history.edits[number] for number in taken_back.edits])
    await _mark(parts, todo, taken_back.status, accepts=taken_back.was_accepted)
    await parts.connection.record(notes.TakenBack(todo, "", []))  # Any sooner, the todo would count as blocked.
    await _after_reverting(parts, message, messages.restored(todo))


@handle.register
async def _put_back(command: commands.PutBack, parts: Parts) -> None:
    await keeping.revert(parts.run, parts.recording, lambda: keeping.wipes(parts.run))
    await _after_reverting(parts, command.id, messages.PUT_BACK)


def _order_of(command: commands.AboutBranch) -> Order:
    return Order(command.branch, command.choices, command.checks_commits, command.skips_checks)


@handle.register
async def _preview_branch(command: commands.PreviewBranch, parts: Parts) -> None:
    await parts.shipping.preview(_order_of(command))


@handle.register
async def _close_preview(command: commands.ClosePreview, parts: Parts) -> None:
    await parts.shipping.close_preview()


@handle.register
async def _commit(command: commands.Commit, parts: Parts) -> None:
    await parts.shipping.make_as_previewed(_order_of(command), command.tree, switches=command.switches)


@handle.register
async def _read_changes(command: commands.ReadChanges, parts: Parts) -> None:
    await lookups.read_changes(parts.connection)
