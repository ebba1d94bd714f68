"""Runs commands through the runtime's own shell tool, so that its rules and its sandbox apply. No model sees them."""

import asyncio
import contextlib
import os
import shlex
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

import anyio
from copilot import rpc

from fleet_tui.core.checks import NOT_ALLOWED
from fleet_tui.core.fold.commands import exit_trailer
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock, one_line
from fleet_tui.session.live.runtime import answers
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.task_owner import TaskOwner

SHELL = "powershell" if os.name == "nt" else "bash"
REJECTED_WITH_A_REASON = "The user rejected"
"""The runtime calls such an answer a denial, as it does a rule's. The reason is worded for a model."""
LOOK_SECONDS = 0.25
KILL_SECONDS = 5
_STILL_RUNNING = "<command with shellId"


class Order(NamedTuple):
    call: str
    """This is the id of the call and of its shell."""
    command: str
    description: str
    seconds: float


class Ending(NamedTuple):
    how: Literal["exited", "rejected", "denied", "stopped", "broke off"]
    """The user rejects a command, and a rule denies it."""
    exit_code: int | None
    output: str


async def exited_shells(connection: Connection) -> set[str]:
    """Return the ids of the commands in the background that have ended. Their output stays unread."""
    session = await connection.session()
    tasks = (await session.rpc.tasks.list()).tasks
    return {task.id for task in tasks if task.type == "shell" and task.status.value not in ("running", "idle")}


def with_variable(command: str, name: str, value: str) -> str:
    """Return the command with a variable set for it. The value stays text, whatever it holds."""
    if SHELL == "powershell":
        codes = ",".join(str(ord(character)) for character in value)
        return f"$env:{name} = -join [char[]]({codes}); {command}"
    return f"export {name}={shlex.quote(value)}; {command}"


def in_folder(command: str, folder: str) -> str:
    """Return the command so that it runs in another folder, or not at all."""
    if SHELL == "powershell":
        quoted = folder.replace("'", "''")
        return f"Set-Location -LiteralPath '{quoted}' -ErrorAction Stop; {command}"
    return f"cd {shlex.quote(folder)} || exit; {command}"


async def run(connection: Connection, order: Order, is_stopped: Callable[[], bool]) -> Ending:
    """Run the command until it ends, its time runs out, or `is_stopped` says so."""
    async with TaskOwner() as tasks:
        running = tasks.start(_run_to_its_end(connection, order))
        running.add_done_callback(lambda _: connection.notify())
        deadline = time.monotonic() + order.seconds
        while not (is_stopped() or connection.closing) and time.monotonic() < deadline:
            with anyio.move_on_after(LOOK_SECONDS):
                await connection.wait_until(lambda: running.done() or is_stopped())
            if running.done():
                return running.result()
            if _requests_of(connection.run, order.call):
                deadline = time.monotonic() + order.seconds  # Its time starts once it is allowed.
        is_late = time.monotonic() >= deadline
        await _kill(connection, order.call, running)
    so_far = _output_so_far(connection.run, order.call)
    if is_late:
        return Ending("broke off", None, f"{so_far}\nIt was stopped after {clock(order.seconds)}.")
    return Ending("stopped", None, f"{so_far}\nIt was stopped.")


async def _run_to_its_end(connection: Connection, order: Order) -> Ending:
    arguments = {
        "command": order.command,
        "description": order.description,
        "shellId": order.call,
        "initial_wait": order.seconds + KILL_SECONDS,
    }
    try:
        result = await connection.execute(SHELL, arguments, order.call)
        refusal = result.get("error") or ""
        if result.get("resultType") == "rejected" or refusal.startswith(REJECTED_WITH_A_REASON):
            return Ending("rejected", None, f"{NOT_ALLOWED}.")
        if result.get("resultType") == "denied":
            return Ending("denied", None, f"{NOT_ALLOWED}. {one_line(refusal)}")
        reading = _reading_of(result)
        output = reading.output
        while reading.is_running:  # The runtime has moved it to the background.
            reading = await read(connection, order.call, seconds=1)
            output += reading.output
    except Exception as error:  # Whatever went wrong, the command has not passed.
        return Ending("broke off", None, f"It could not be run: {one_line(str(error) or type(error).__name__, 300)}")
    if reading.exit_code is None:
        return Ending("broke off", None, output)
    return Ending("exited", reading.exit_code, output)


async def run_as_the_user(connection: Connection, order: Order, is_stopped: Callable[[], bool]) -> Ending:
    """Run a command that the user typed. No rule applies to it, but the parent is shown its output."""
    session = await connection.session()
    request = rpc.ShellExecuteUserRequestedRequest(order.command, order.call)
    async with TaskOwner() as tasks:
        running = tasks.start(session.rpc.shell.execute_user_requested(request, timeout=order.seconds))
        running.add_done_callback(lambda _: connection.notify())
        await connection.wait_until(lambda: running.done() or is_stopped())
        if not running.done():
            await session.rpc.shell.cancel_user_requested(rpc.ShellCancelUserRequestedRequest(order.call))
        result = await running
    await connection.caught_up()
    if is_stopped():
        return Ending("stopped", None, result.output)
    return Ending("exited", 0 if result.success else result.exit_code, result.output or result.error or "")


class Reading(NamedTuple):
    output: str
    """This has come since the last reading."""
    exit_code: int | None
    is_running: bool


async def read(connection: Connection, shell: str, seconds: float) -> Reading:
    """Read a command in the background, and wait at most this long for its end."""
    return _reading_of(await connection.execute(f"read_{SHELL}", {"shellId": shell, "delay": seconds}))


def _reading_of(result: dict[str, str]) -> Reading:
    text, exit_code = exit_trailer(result.get("textResultForLlm", ""))
    is_running = exit_code is None and result.get("resultType") == "success" and "shellId" in text
    return Reading(text.partition(_STILL_RUNNING)[0], exit_code, is_running)


def _requests_of(run: Run, call: str) -> list[str]:
    return [request.id for request in run.requests.values() if request.call_id == call]


async def _kill(connection: Connection, call: str, running: "asyncio.Task[Ending]") -> None:
    """Try until the call has ended, since the command may not even have started at the first try."""
    with contextlib.suppress(Exception), anyio.move_on_after(KILL_SECONDS):
        while not running.done():
            for request in _requests_of(connection.run, call):
                await answers.reject(connection, request, "The check was stopped.")
            session = await connection.session()
            await session.rpc.tasks.cancel(rpc.TasksCancelRequest(call))
            await asyncio.wait([running], timeout=LOOK_SECONDS)


def _output_so_far(run: Run, call: str) -> str:
    for agent in run.agents:
        if call in agent.calls:
            return agent.log.open[agent.calls[call].place].output
    return ""
