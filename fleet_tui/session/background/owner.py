"""The process that owns a fleet: the runtime, the checks, the recording and the waiting requests.

It ends when its fleet has ended and no screen is joined. Nothing here waits for a screen.
"""

import asyncio
import contextlib
import os
import pickle
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import psutil

from fleet_tui.core import commands, updates
from fleet_tui.core.errors import BadInput
from fleet_tui.core.facts import facts
from fleet_tui.core.pause import Pause
from fleet_tui.core.records import Approval
from fleet_tui.session.background import wire
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import Folder, sessions_home
from fleet_tui.session.live.source import LiveSource
from fleet_tui.session.notifier import Notifier
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session
from fleet_tui.session.task_owner import TaskOwner

MOST_BEHIND = 4 << 20
"""A screen that has this many bytes unread gets no more events, and the whole state once it reads again."""
STATUS_SECONDS = 0.3


@dataclass(eq=False)
class Screen:
    """The connection to one screen."""

    writer: asyncio.StreamWriter
    is_behind: bool = False

    @property
    def unread_bytes(self) -> int:
        return self.writer.transport.get_write_buffer_size()

    def send(self, packed: bytes) -> None:
        if not self.writer.is_closing():
            self.writer.write(packed)


class Owner:
    def __init__(self, options: Options, private: Path) -> None:
        """`private` is a folder that only this user can enter."""
        self._options = options
        self._socket_path = private / "socket"
        self._source = LiveSource(options, logs=private / "logs")
        self._source.traits = self._source.traits._replace(in_background=True)
        self._session = Session(self._source)
        self._notifier = Notifier(self._session, options, self._approves_itself)
        self._screens: set[Screen] = set()
        self._screen_tasks = TaskOwner()
        self._was_detached = False
        self._approve_action = ""
        """The action to approve the first plan with, if a screen asked for that as it left."""
        self._is_approving = False
        self._answered_approval: Approval | None = None
        """The agent's request that has been approved here, which may stay in the run a little longer."""
        self._changed = asyncio.Event()
        self._stop_requested = asyncio.Event()
        self._written_status: status.Status | None = None
        self._source.subscribe_to_events(self._broadcast)
        self._source.subscribe_to_resets(self._resend_state)
        self._session.listen(self._changed.set)

    def note(self, text: str) -> None:
        self._source.emit(updates.Noted(text))

    def stop(self) -> None:
        self._stop_requested.set()

    async def serve(self, first_socket: socket.socket) -> None:
        """Run the fleet until it is stopped. `first_socket` leads to the screen that started this process."""
        if sys.platform == "win32":
            raise BadInput(wire.NOT_ON_WINDOWS)
        async with self._screen_tasks:
            server = await asyncio.start_unix_server(self._accept, self._socket_path)
            reader, writer = await asyncio.open_unix_connection(sock=first_socket)
            first_screen = self._screen_tasks.start(self._attend(reader, writer))
            async with self._notifier:
                await self._run_until_stopped(server, first_screen)
            await self._say_farewell()

    async def _run_until_stopped(self, server: asyncio.Server, first_screen: asyncio.Task[None]) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._session.serve)
                tasks.start_soon(self._follow_fleet, first_screen)
                await self._stop_requested.wait()
                server.close()
                tasks.cancel_scope.cancel()
        finally:
            self._write_status(ended=True)

    # The fleet

    @property
    def _has_ended(self) -> bool:
        run = self._session.run
        if run.fault:
            return True
        if facts(run).running or any(self._session.outbox):
            return False
        waits_for_approval = run.approval or run.tasks or (self._approve_action and run.reviewable)
        return not waits_for_approval

    async def _follow_fleet(self, first_screen: asyncio.Task[None]) -> None:
        """After each change, write the status, and stop if the fleet has ended and no screen is joined."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            await self._approve_if_asked()
            self._write_status()
            await anyio.sleep(STATUS_SECONDS)
            all_screens_left = first_screen.done() and not self._screens
            if all_screens_left and self._has_ended and not self._changed.is_set():
                self.stop()

    async def _approve_if_asked(self) -> None:
        run = self._session.run
        if self._approve_action and run.reviewable and not run.parent.error:
            approval = commands.Approve(self._approve_action)
            self._approve_action = ""
            self._is_approving = True
            self._answered_approval = run.approval
            result = await self._session.send(approval)
            self._is_approving = False
            if result.error:  # the plan now waits for the user after all
                self._answered_approval = None
                self._source.notify_change()

    def _approves_itself(self) -> bool:
        """Tell whether a plan that is up for review needs no user. `--detach` says so only as it leaves."""
        if self._approve_action or self._is_approving:
            return True
        if self._options.detached and not self._was_detached:
            return True
        approval = self._session.run.approval
        return approval is not None and approval == self._answered_approval

    def _write_status(self, *, ended: bool = False) -> None:
        run = self._session.run
        has_begun = run.began or facts(run).running
        if not run.id or not has_begun:
            return
        folder = Folder.at(sessions_home(self._options.env) / run.id)
        current = self._status()
        if ended:
            current = current._replace(socket="", log_size=folder.stamp("events.jsonl").size)
        if current != self._written_status:
            self._written_status = current
            status.write(folder.path, current)

    def _status(self) -> status.Status:
        run = self._session.run
        known = facts(run)
        is_stuck = (run.pause and run.pause.waits_for_the_user) or any(agent.is_stalled for agent in run.agents)
        pause = run.pause or Pause("")
        return status.Status(
            pid=os.getpid(),
            started=psutil.Process().create_time(),
            socket=str(self._socket_path),
            title=run.heading,
            outcome=known.outcome,
            done=run.plan.done,
            total=run.wanted,
            requests=len(run.requests),
            needs_you=bool(run.requests or run.approval or (run.tasks and run.reviewable) or is_stuck),
            problems=len(known.causes),
            tokens=known.tokens or 0,
            pause=pause.reason,
            pause_until=float(pause.until),
        )

    # Sending to the screens

    def _snapshot(self) -> bytes:
        return wire.packed(wire.Snapshot(self._source.run, self._source.traits))

    def _resend_state(self) -> None:
        for screen in self._screens:
            if not screen.is_behind:
                screen.send(self._snapshot())

    def _broadcast(self, events: tuple[object, ...]) -> None:
        if not self._screens or not events:
            return
        packed = wire.packed(list(events))
        for screen in self._screens:
            if screen.is_behind:
                continue
            screen.send(packed)
            if screen.unread_bytes > MOST_BEHIND:
                screen.is_behind = True
                self._screen_tasks.start(self._catch_up(screen))

    async def _catch_up(self, screen: Screen) -> None:
        """Wait until the screen reads again, and then send it the whole state."""
        with contextlib.suppress(OSError):
            await screen.writer.drain()
            screen.send(self._snapshot())
            screen.is_behind = False

    async def _say_farewell(self) -> None:
        for screen in self._screens:
            screen.send(wire.packed(wire.Farewell(fleet_continues=False)))
            with anyio.move_on_after(1), contextlib.suppress(OSError):
                screen.writer.transport.set_write_buffer_limits(0)
                await screen.writer.drain()

    # Listening to the screens

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._screen_tasks.start(self._attend(reader, writer))

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve one screen until it leaves."""
        screen = Screen(writer)
        self._screens.add(screen)
        screen.send(wire.greeting() + self._snapshot())
        leave = await self._take_commands(reader, screen)
        if leave is not None:
            self._remember_choices(leave)
            if self._ends_the_fleet(leave):
                self.stop()
                return  # the screen gets its farewell when everything has been cleaned up
        self._screens.discard(screen)
        if not self._screens and self._session.run.alive:
            self._session.send(commands.NotePresence(is_away=True))
        self._write_status()
        screen.send(wire.packed(wire.Farewell(fleet_continues=True)))
        writer.close()
        self._changed.set()

    async def _take_commands(self, reader: asyncio.StreamReader, screen: Screen) -> wire.Leave | None:
        """Carry out the screen's commands. Return how it left, or None if it went without saying so."""
        with contextlib.suppress(OSError, ValueError, pickle.UnpicklingError):
            if not wire.can_talk_to(await reader.readline()):
                return None
            message = await wire.received(reader)
            while isinstance(message, commands.Command):
                self._carry_out(message, screen)
                message = await wire.received(reader)
            if isinstance(message, wire.Leave):
                return message
        return None

    def _carry_out(self, command: commands.Command[Any], screen: Screen) -> None:
        def answer(done: "asyncio.Task[Any]") -> None:
            if not done.cancelled():
                screen.send(wire.packed(done.result()))

        self._session.send(command).add_done_callback(answer)

    def _remember_choices(self, leave: wire.Leave) -> None:
        if leave.how == "detach":
            self._was_detached = True
        if leave.approve:
            self._approve_action = leave.approve
        self._source.notify_change()  # the notifier may have held an alert back until now

    def _ends_the_fleet(self, leave: wire.Leave) -> bool:
        if leave.how == "stop":
            return True
        if len(self._screens) > 1:
            return False
        if self._has_ended:
            return True
        if self._was_detached or self._options.keep_running:
            return False
        has_unstarted_task_file = self._session.run.tasks is not None
        return leave.how == "hang up" or (leave.how == "quit" and has_unstarted_task_file)
