"""The commands on workers, and the one that stops everything."""

from fleet_tui.core import commands, notes, updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.verification import inputs
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import talk


@handle.register
async def _message_worker(command: commands.MessageWorker, parts: Parts) -> None:
    worker = parts.run.workers[command.worker]
    parts.connection.emit(updates.MessageQueued(command.id, worker.id, command.text))
    try:
        await talk.message_worker(parts.connection, worker, command.text)
    except Exception:
        parts.connection.emit(updates.MessageRefused(command.id, worker.id))
        raise


@handle.register
async def _stop_worker(command: commands.StopWorker, parts: Parts) -> None:
    worker = parts.run.workers[command.worker]
    for todo, check in parts.run.checks.items():
        if check.agent == worker.id:
            parts.supervisor.post(inputs.StopAsked(todo))
    if not await talk.stop_worker(parts.connection, worker):
        raise Failure(f"The runtime did not stop {worker.label}; it may have ended already.")


@handle.register
async def _stop_all(command: commands.StopAll, parts: Parts) -> None:
    parts.last_checks.stop()
    parts.shipping.stop()
    parts.supervisor.post(inputs.StopAllAsked())
    await stop_the_agents(parts)


async def stop_the_agents(parts: Parts) -> None:
    """The runtime answers only once the parent's hook has, and a pause may hold that."""
    if not parts.conversation.parent_is_at_work:
        await parts.pausing.stop()
        return
    stopping = parts.tasks.start(talk.stop_all(parts.connection))
    stopping.add_done_callback(lambda _: parts.connection.notify())
    await parts.connection.wait_until(lambda: parts.run.aborted or stopping.done())
    await parts.pausing.stop()
    await stopping


@handle.register
async def _link_worker(command: commands.LinkWorker, parts: Parts) -> None:
    await parts.connection.record(notes.LinkCorrected(command.worker, list(command.todos)))
