"""Sends messages to the parent and the workers, and stops them."""

from typing import Any, NamedTuple

from copilot import CopilotSession, rpc
from copilot.session_events import SessionMode

from fleet_tui.core import updates
from fleet_tui.core.agents import Agent
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.text import one_line
from fleet_tui.session.live.runtime.connection import Connection

LONGEST_NAME = 100


class Extras(NamedTuple):
    """This goes with a message's text."""

    attachments: list[Any] | None = None
    shown: str | None = None
    """The record shows these words in place of the text."""


async def set_mode(connection: Connection, mode: str) -> None:
    session = await connection.session()
    await session.rpc.mode.set(rpc.ModeSetRequest(mode=SessionMode(mode)))
    connection.emit(updates.ModeSet(mode))


async def set_name(connection: Connection, name: str) -> None:
    """Name the session. The runtime would otherwise name it after the first message."""
    session = await connection.session()
    await session.rpc.name.set(rpc.NameSetRequest(one_line(name, LONGEST_NAME)))


async def _ready_for_a_turn(connection: Connection) -> CopilotSession:
    """If a limit ends the parent's turn while a notice is queued, the runtime holds the queue for the limit's length.

    It does so even if the limit is over by then, or the model has been changed. Only emptying the queue ends that.
    """
    session = await connection.session()
    parent = connection.run.parent
    if parent.error and not parent.unread:
        await session.rpc.queue.clear()
    return session


async def send(connection: Connection, text: str, extras: Extras) -> None:
    session = await _ready_for_a_turn(connection)
    await session.send(text, attachments=extras.attachments, display_prompt=extras.shown)


async def steer(connection: Connection, text: str, extras: Extras) -> str:
    """Send a message into the parent's work at once, and return the runtime's id for it."""
    session = await connection.session()
    return await session.send(text, mode="immediate", attachments=extras.attachments, display_prompt=extras.shown)


async def start_fleet(connection: Connection, text: str, extras: Extras) -> None:
    session = await _ready_for_a_turn(connection)
    request = rpc.FleetStartRequest.from_dict({"prompt": text, "wait": False, "attachments": extras.attachments})
    if not (await session.rpc.fleet.start(request)).started:
        raise RuntimeFault("The runtime answered that it did not start the fleet.")


async def send_unbilled(session: CopilotSession, text: str) -> None:
    """Send a message that is not the user's. One of theirs is billed, and waits for the running commands."""
    await session.rpc.send(rpc.SendRequest(text, source="system", billable=False))


async def enqueue_unbilled(connection: Connection, text: str) -> None:
    await send_unbilled(await _ready_for_a_turn(connection), text)


async def withdraw(connection: Connection, text: str) -> bool:
    """Take a message out of the parent's queue, and return whether it was still there."""
    session = await connection.session()
    waiting = [item for item in (await session.rpc.queue.pending_items()).items if item.display_text == text]
    for item in waiting:
        await session.rpc.queue.remove_at(rpc.QueueRemoveAtRequest(item.id))
    return bool(waiting)


async def message_worker(connection: Connection, worker: Agent, text: str) -> None:
    session = await connection.session()
    result = await session.rpc.tasks.send_message(rpc.TasksSendMessageRequest(worker.runtime_id or worker.id, text))
    if not result.sent:
        raise Failure(f"{worker.label} did not take the message: {result.error or 'no reason was given'}")


async def stop_worker(connection: Connection, worker: Agent) -> bool:
    """Return whether the worker was still there to be stopped."""
    session = await connection.session()
    result = await session.rpc.tasks.cancel(rpc.TasksCancelRequest(worker.runtime_id or worker.id))
    return result.cancelled


async def stop_all(connection: Connection) -> None:
    session = await connection.session()
    await session.abort()


async def interrupt_parent(connection: Connection) -> None:
    """End the parent's turn, and leave the workers running."""
    session = await connection.session()
    await session.rpc.interrupt_main_turn(rpc.InterruptMainTurnRequest())
