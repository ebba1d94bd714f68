"""Runs an app beside its session, and ends both cleanly whichever ends first."""

import asyncio
import gc
import io
import os
import signal
import sys
from typing import Any

import anyio

from fleet_tui.commands.console import say
from fleet_tui.commands.loop_errors import log_loop_errors
from fleet_tui.commands.signals import on_signal
from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import clean
from fleet_tui.output.branch_summary import branch_lines
from fleet_tui.output.summary import verdict
from fleet_tui.session.listing import Listings
from fleet_tui.session.notifier import notifying
from fleet_tui.session.session import Session
from fleet_tui.session.task_owner import TaskOwner
from fleet_tui.ui.app import FleetApp
from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.look import Look
from fleet_tui.ui.session_list import SessionList

STDIN = 0
STDOUT = 1


class _Terminal(io.FileIO):
    """A write to a closed terminal would end Textual's writing thread, and the app would wait for that for ever."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _take_terminal(look: Look, *, beside_output: bool = False) -> Look:
    """Point Textual at the terminal, and return the look that the terminal can show."""
    try:
        descriptor = _open_terminal(beside_output=beside_output)
    except OSError:
        way = "Name the session." if beside_output else "Use --plain --approve ACTION, or `fleet-tui report`."
        raise BadInput(f"There is no terminal to draw on. {way}") from None
    terminal = io.BufferedWriter(_Terminal(descriptor, "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(terminal, sys.stdout.encoding, "replace")  # type: ignore[misc]  # Textual draws there
    if not sys.stdout.encoding.lower().startswith("utf"):
        return look._replace(ascii=True)
    return look


def _open_terminal(*, beside_output: bool) -> int:
    """Return the descriptor to draw on, and make sure that the keys come from the terminal."""
    descriptor = STDOUT
    if beside_output and not os.isatty(STDOUT):
        descriptor = os.open("/dev/tty", os.O_WRONLY)
    if not os.isatty(descriptor):
        raise OSError
    if not os.isatty(STDIN):  # it brought the goal
        keyboard = os.open("/dev/tty" if os.name == "posix" else "CONIN$", os.O_RDWR)
        os.dup2(keyboard, STDIN)
    return descriptor


async def _run(app: BaseApp, session: Session | None = None) -> int:
    """Return the number of the signal that ended the app, or 0."""
    stopped_by = 0

    def stop(number: int) -> None:
        nonlocal stopped_by
        if app.away and number == signal.SIGINT:  # it was meant for the editor
            return
        if not stopped_by:
            stopped_by = number
        if session:
            session.source.leaving = "hang up"
        app.exit()

    log_loop_errors(lambda where: app.say(where, "warn"))
    with on_signal(stop):
        await _show_and_serve(app, session)
    if app.crash:
        raise app.crash
    if not app.asked_to_exit:
        raise RuntimeError("The screen ended, though nothing asked it to.")
    return stopped_by


async def _show_and_serve(app: BaseApp, session: Session | None) -> None:
    """Run the app, and serve the session from the first paint until the app ends."""
    async with TaskOwner() as tasks:
        showing = tasks.start(app.run_async())
        showing.add_done_callback(lambda _: app.first_paint.set())
        await app.first_paint.wait()  # anyio takes a twentieth of the start to load, so it is first used here
        async with anyio.create_task_group() as serving:
            if session and not showing.done():
                serving.start_soon(_serve, session, app)
            await showing
            serving.cancel_scope.cancel()


async def _serve(session: Session, app: BaseApp) -> None:
    gc.freeze()
    gc.set_threshold(4000, 2, 2)  # closed screens are large, and only a collection frees them
    gc.enable()
    try:
        async with notifying(session):
            await session.serve()
    except Exception as error:
        app.fail(error)


def show(session: Session, look: Look, listings: Listings, goal: str, *, send: bool) -> tuple[int, str]:
    """Return the exit code, and the id of the session that the user has chosen to see next."""
    look = _take_terminal(look)
    app = FleetApp(session, look, goal, send=send, listings=listings)
    try:
        stopped_by = asyncio.run(_run(app, session))
    finally:
        _say_what_is_left(app, session)
    if stopped_by:
        return 128 + stopped_by, ""
    next_id = app.return_value or ""
    if session.run.fault and not next_id:
        raise session.run.fault
    return 0, next_id


def _say_what_is_left(app: FleetApp, session: Session) -> None:
    """Print the unsent texts and the verdict, which would otherwise vanish with the screen."""
    for text in app.left_unsent:
        say(f"You had not sent this:\n{clean(text)}\n", sys.stderr)
    if session.run.carrying_out and not session.traits.read_only:
        lines = [verdict(session.run), *branch_lines(session.run)]
        say("\n".join(map(clean, lines)), sys.stderr)


def pick(verb: str, listings: Listings, look: Look, *, beside_output: bool = False) -> str | None:
    """Return the id of the session that the user picks, or None.

    With `beside_output` it draws on the terminal even where standard output goes to a file or a pipe.
    """
    look = _take_terminal(look, beside_output=beside_output)
    app = SessionList(verb, listings, look)
    if stopped_by := asyncio.run(_run(app)):
        raise SystemExit(128 + stopped_by)
    return None if app.return_value is None else str(app.return_value)
