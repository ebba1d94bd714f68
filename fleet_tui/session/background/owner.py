"""The process that owns a fleet: the runtime, the checks, the recording and the waiting requests.

It ends when its fleet has ended and nobody is joined. Nothing here waits for a screen.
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
from fleet_tui.session.background import wire
from fleet_tui.session.folder import status
from fleet_tui.session.folder.files import Folder, sessions_home
from fleet_tui.session.live.source import LiveSource
from fleet_tui.session.notifier import Notifier
from fleet_tui.session.options import Options
from fleet_tui.session.session import Session

MOST_BEHIND = 4 << 20
"""A screen that has this many bytes unread gets no more events, and the whole state once it reads again."""
STATUS_SECONDS = 0.3


@dataclass(eq=False)
class Screen:
    writer: asyncio.StreamWriter
    catching_up: asyncio.Task[None] | None = None

    def send(self, packed: bytes) -> None:
        if not self.writer.is_closing():
            self.writer.write(packed)


class Owner:
    def __init__(self, options: Options, private: Path) -> None:
        """`private` is a folder that only this user can enter."""
        self._options, self._socket = options, private / "socket"
        self._source = LiveSource(options, logs=private / "logs")
        self._source.traits = self._source.traits._replace(in_background=True)
        self._source.subscribe_to_events(self._broadcast)
        self._source.subscribe_to_resets(self._resend)
        self._session = Session(self._source)
        self._notifier = Notifier(self._session, options)
        self._screens: set[Screen] = set()
        self._detached, self._approve = False, ""
        self._changed, self._over = asyncio.Event(), asyncio.Event()
        self._written: status.Status | None = None
        self._session.listen(self._changed.set)

    def note(self, text: str) -> None:
        self._source.emit(updates.Noted(text))

    def stop(self) -> None:
        self._over.set()

    async def serve(self, first: socket.socket) -> None:
        if sys.platform == "win32":
            raise BadInput(wire.NOT_ON_WINDOWS)
        server = await asyncio.start_unix_server(self._attend, self._socket)
        reader, writer = await asyncio.open_unix_connection(sock=first)
        joined = asyncio.create_task(self._attend(reader, writer))
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._session.serve)
                tasks.start_soon(self._follow, joined)
                await self._over.wait()
                server.close()
                tasks.cancel_scope.cancel()
        finally:
            self._write_status(ended=True)
        await self._notifier.finished()
        for screen in self._screens:
            screen.send(wire.packed(wire.Farewell(fleet_continues=False)))
            with anyio.move_on_after(1), contextlib.suppress(OSError):
                screen.writer.transport.set_write_buffer_limits(0)
                await screen.writer.drain()

    @property
    def _has_ended(self) -> bool:
        run = self._session.run
        busy = (
            facts(run).running
            or run.approval
            or run.tasks
            or any(self._session.outbox)
            or (self._approve and run.reviewable)
        )
        return bool(run.fault) or not busy

    async def _follow(self, first: asyncio.Task[None]) -> None:
        while True:
            await self._changed.wait()
            self._changed.clear()
            if self._approve and self._session.run.reviewable and not self._session.run.parent.error:
                action, self._approve = self._approve, ""
                await self._session.send(commands.Approve(action))
            self._write_status()
            await anyio.sleep(STATUS_SECONDS)
            if first.done() and not self._screens and self._has_ended and not self._changed.is_set():
                self.stop()

    def _write_status(self, *, ended: bool = False) -> None:
        run, known = self._session.run, facts(self._session.run)
        if not (run.id and (run.began or known.running)):
            return
        folder = Folder.at(sessions_home(self._options.env) / run.id)
        now = status.Status(
            os.getpid(),
            psutil.Process().create_time(),
            "" if ended else str(self._socket),
            run.heading,
            known.outcome,
            run.plan.done,
            len(run.plan.todos),
            len(run.requests),
            bool(run.requests or run.approval or (run.tasks and run.reviewable)),
            len(known.causes),
            known.tokens or 0,
            folder.stamp("events.jsonl")[1] * ended,
        )
        if now != self._written:
            self._written = now
            status.write(folder.path, now)

    # The screens

    def _snapshot(self) -> bytes:
        return wire.packed(wire.Snapshot(self._source.run, self._source.traits))

    def _resend(self) -> None:
        for screen in self._screens:
            if screen.catching_up is None:
                screen.send(self._snapshot())

    def _broadcast(self, events: tuple[object, ...]) -> None:
        packed = wire.packed(list(events)) if self._screens and events else b""
        for screen in (screen for screen in self._screens if screen.catching_up is None):
            screen.send(packed)
            if screen.writer.transport.get_write_buffer_size() > MOST_BEHIND:
                screen.catching_up = asyncio.create_task(self._catch_up(screen))

    async def _catch_up(self, screen: Screen) -> None:
        with contextlib.suppress(OSError):
            await screen.writer.drain()
            screen.send(self._snapshot())
            screen.catching_up = None

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        screen = Screen(writer)
        self._screens.add(screen)
        screen.send(wire.greeting() + self._snapshot())
        with contextlib.suppress(OSError, ValueError, pickle.UnpicklingError):
            message = await wire.received(reader) if await reader.readline() == wire.greeting() else None
            while isinstance(message, commands.Command):
                self._carry_out(message, screen)
                message = await wire.received(reader)
            if isinstance(message, wire.Leave) and self._ends_with(message):
                self.stop()
                return  # it is told when all has been cleaned up
        self._screens.discard(screen)
        self._write_status()
        screen.send(wire.packed(wire.Farewell(fleet_continues=True)))
        writer.close()
        self._changed.set()

    def _ends_with(self, leave: wire.Leave) -> bool:
        self._detached |= leave.how == "detach"
        self._approve = leave.approve or self._approve
        alone, kept = len(self._screens) == 1, self._detached or self._options.keep_running
        unused = leave.how == "quit" and self._session.run.tasks is not None and not kept
        return leave.how == "stop" or (alone and (unused or self._has_ended or (leave.how == "hang up" and not kept)))

    def _carry_out(self, command: commands.Command[Any], screen: Screen) -> None:
        def answer(done: "asyncio.Task[Any]") -> None:
            if not done.cancelled():
                screen.send(wire.packed(done.result()))

        self._session.send(command).add_done_callback(answer)
