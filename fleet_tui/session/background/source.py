"""A fleet that another process owns. Its state arrives once, and is then kept up to date by the same fold."""

import asyncio
import contextlib
import importlib
import os
import pickle
import socket
import subprocess
import sys
from dataclasses import replace
from typing import Any

import anyio

from fleet_tui.core import updates
from fleet_tui.core.commands import ChoosePlace, Command, DecideTrust, ListModels, Open, ReadDiff, Result, UseModel
from fleet_tui.core.errors import BadInput, Failure, RuntimeFault
from fleet_tui.core.text import one_line
from fleet_tui.session.background import wire
from fleet_tui.session.options import Options
from fleet_tui.session.source import STARTING, Source, first_run, traits_of
from fleet_tui.session.task_owner import TaskOwner

LEAVE_SECONDS = 25
ANSWER_SECONDS = 10
PAINT_SECONDS = 0.2
DIED = "The fleet's background process died."
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class BackgroundSource(Source):
    def __init__(self, options: Options, address: str = "") -> None:
        """Join the owner whose socket has this address or, with no address, start an owner with these options."""
        super().__init__(first_run(options, "Joining the fleet…" if address else STARTING))
        self.options = options
        self.traits = traits_of(options)._replace(in_background=True)
        self.approve = ""
        """The action that the owner is to approve the first plan with, after this source has left."""
        self._address = address
        self._writer: asyncio.StreamWriter | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._results: dict[str, asyncio.Future[Result[Any]]] = {}
        self._wants_an_owner = True
        self._changed = asyncio.Event()

    def _announce_change(self) -> None:
        """Wake `serve` and the commands that wait, and tell the subscribers."""
        self._changed.set()
        self._changed = asyncio.Event()
        self.notify_change()

    # Joining and leaving

    async def serve(self) -> None:
        while True:
            while not self._wants_an_owner:
                await self._changed.wait()
            try:
                reader, writer = await self._connect()
                await self._stay_joined(reader, writer)
            except Failure as failure:
                self.emit(updates.CutOff(), updates.Faulted(str(failure), failure.exit_code))
            finally:
                self._forget_owner()

    def _forget_owner(self) -> None:
        self._wants_an_owner = False
        self._writer = None
        self._address = ""
        for result in self._results.values():
            if not result.done():
                result.set_exception(RuntimeFault("The fleet's background process has ended."))
        self._announce_change()

    async def _connect(self) -> Connection:
        if sys.platform == "win32":
            raise BadInput(wire.NOT_ON_WINDOWS)
        try:
            if self._address:
                return await asyncio.open_unix_connection(self._address)
            return await asyncio.open_unix_connection(sock=self._start_owner())
        except OSError as error:
            raise RuntimeFault(f"The fleet's background process cannot be reached: {error.strerror}.") from error

    def _start_owner(self) -> socket.socket:
        """Start the owner's process, and return the socket that leads to it.

        The options go through a pipe and the environment is inherited, so that no secret is on a command line.
        """
        options = replace(self.options, resume=self.run.id or self.options.resume, env=dict(self.options.env))
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "fleet_tui.commands.own", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        if self._process.stdin:
            with self._process.stdin as pipe:
                pipe.write(pickle.dumps(options))
        return ours

    async def _stay_joined(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Follow the owner until it ends or this is cancelled. Even then, read on until the owner's farewell."""
        with contextlib.closing(writer):
            writer.write(wire.greeting())
            async with TaskOwner() as tasks:
                following = tasks.start(self._follow(reader, writer))
                try:
                    await asyncio.shield(following)
                finally:
                    with anyio.move_on_after(LEAVE_SECONDS, shield=True), contextlib.suppress(Failure):
                        await self._leave(writer, following)

    async def _leave(self, writer: asyncio.StreamWriter, following: asyncio.Task[None]) -> None:
        if not following.done():
            writer.write(wire.packed(wire.Leave(self.leaving, self.approve)))
            await following
        if self._process and not self.left_running:
            while self._process.poll() is None:
                await anyio.sleep(0.02)

    # What the owner sends

    async def _follow(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await self._check_greeting(reader)
        while True:
            message = await wire.received(reader)
            if message is None:
                raise RuntimeFault(DIED)
            if isinstance(message, wire.Farewell):
                self.left_running = message.fleet_continues
                return
            if isinstance(message, list):
                self.emit(*message)
            elif isinstance(message, wire.Snapshot):
                self._writer = writer
                await self._take_snapshot(message)
            else:
                self._take_result(message)
            self._announce_change()

    async def _check_greeting(self, reader: asyncio.StreamReader) -> None:
        theirs = b""
        limit = ANSWER_SECONDS if self._address else None
        with contextlib.suppress(OSError, ValueError), anyio.move_on_after(limit) as waiting:
            theirs = await reader.readline()
        if waiting.cancelled_caught:
            raise RuntimeFault("The fleet's background process does not answer. `fleet-tui stop` ends it.")
        if theirs and not wire.can_talk_to(theirs):
            ours = wire.greeting().decode().strip()
            raise BadInput(
                f"This fleet runs under {one_line(os.fsdecode(theirs), 60)}, and this is {ours}. "
                "Join it with that version, follow it with `fleet-tui watch`, or end it with `fleet-tui stop`."
            )

    async def _take_snapshot(self, snapshot: wire.Snapshot) -> None:
        self.run = snapshot.run
        self.traits = snapshot.traits._replace(follows=bool(self._address))
        self._announce_change()  # the state is shown while the fold, which the next events need, is imported
        await anyio.sleep(PAINT_SECONDS)
        await anyio.to_thread.run_sync(importlib.import_module, "fleet_tui.core.fold")

    def _take_result(self, result: Result[Any]) -> None:
        awaited = self._results.get(result.id)
        if awaited and not awaited.done():
            awaited.set_result(result)

    # Commands

    async def ready_for(self, command: Command[Any]) -> None:
        is_open = isinstance(command, Open)
        if not self._wants_an_owner and (is_open or not self.run.fault):
            self._ask_for_new_owner()
        needs_no_runtime = isinstance(command, ChoosePlace | DecideTrust | ReadDiff)
        may_end_a_fault = isinstance(command, Open | ListModels | UseModel)  # the owner knows whether it can
        while True:
            if self._writer and (self.run.alive or needs_no_runtime or (may_end_a_fault and self.run.fault)):
                return
            if self.run.fault:
                raise self.run.fault
            await self._changed.wait()

    def _ask_for_new_owner(self) -> None:
        """Have `serve` start another owner, which takes the session up again."""
        self._wants_an_owner = True
        self.emit(updates.Restarted(), updates.Progressed(STARTING))
        self._announce_change()

    async def carry_out(self, command: Command[Any]) -> object:
        if self._writer is None:
            raise RuntimeFault(DIED)
        self._results[command.id] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(wire.packed(command))
            result = await self._results[command.id]
            return result.unwrap()
        finally:
            del self._results[command.id]
