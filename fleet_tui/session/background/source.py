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
from fleet_tui.core.commands import Command, DecideTrust, Open, ReadDiff, Result
from fleet_tui.core.errors import BadInput, Failure, RuntimeFault
from fleet_tui.core.text import one_line
from fleet_tui.session.background import wire
from fleet_tui.session.options import Options
from fleet_tui.session.source import STARTING, Source, first_run, traits_of

LEAVE_SECONDS = 25
ANSWER_SECONDS = 10
PAINT_SECONDS = 0.2
DIED = "The fleet's background process died."
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class BackgroundSource(Source):
    def __init__(self, options: Options, address: str = "") -> None:
        """With the address of an owner's socket it joins that, and otherwise starts an owner with these options."""
        super().__init__(first_run(options, "Joining the fleet…" if address else STARTING))
        self.options, self._address = options, address
        self.traits = traits_of(options)._replace(in_background=True)
        self.approve = ""
        self._writer: asyncio.StreamWriter | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._results: dict[str, asyncio.Future[Result[Any]]] = {}
        self._wanted = True
        self._news = asyncio.Event()

    def _tell(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
        self.notify_change()

    async def serve(self) -> None:
        while True:
            while not self._wanted:
                await self._news.wait()
            try:
                await self._stay(*await self._connect())
            except Failure as failure:
                self.emit(updates.CutOff(), updates.Faulted(str(failure), failure.exit_code))
            finally:
                self._wanted, self._writer, self._address = False, None, ""
                for waiting in self._results.values():
                    if not waiting.done():
                        waiting.set_exception(RuntimeFault("The fleet's background process has ended."))
                self._tell()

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
        """The options go through a pipe, and the environment as it is, so that no secret is on a command line."""
        options = replace(self.options, resume=self.run.id or self.options.resume, env=dict(self.options.env))
        ours, theirs = socket.socketpair()
        with theirs:
            words = [sys.executable, "-P", "-m", "fleet_tui.commands.own", str(theirs.fileno())]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            self._process = subprocess.Popen(
                words, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()], start_new_session=True, **quiet
            )  # type: ignore[call-overload]
        if self._process and self._process.stdin:
            with self._process.stdin as pipe:
                pipe.write(pickle.dumps(options))
        return ours

    async def _stay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            writer.write(wire.greeting())
            following = asyncio.create_task(self._follow(reader, writer))
            try:
                await asyncio.shield(following)
            finally:
                with anyio.move_on_after(LEAVE_SECONDS, shield=True), contextlib.suppress(Failure):
                    await self._leave(writer, following)
                following.cancel()

    async def _leave(self, writer: asyncio.StreamWriter, following: asyncio.Task[None]) -> None:
        if not following.done():
            writer.write(wire.packed(wire.Leave(self.leaving, self.approve)))
            await following
        while self._process and not self.left_running and self._process.poll() is None:
            await anyio.sleep(0.02)

    async def _follow(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        theirs = b""
        with (
            contextlib.suppress(OSError, ValueError),
            anyio.move_on_after(ANSWER_SECONDS if self._address else None) as wait,
        ):
            theirs = await reader.readline()
        if wait.cancelled_caught:
            raise RuntimeFault("The fleet's background process does not answer. `fleet-tui stop` ends it.")
        if theirs and theirs != wire.greeting():
            ours = wire.greeting().decode().strip()
            raise BadInput(
                f"This fleet runs under {one_line(os.fsdecode(theirs), 60)}, and this is {ours}. "
                "Join it with that version, follow it with `fleet-tui watch`, or end it with `fleet-tui stop`."
            )
        while (message := await wire.received(reader)) is not None:
            if isinstance(message, list):
                self.emit(*message)
            elif isinstance(message, wire.Snapshot):
                self.run, self._writer = message.run, writer
                self.traits = message.traits._replace(follows=bool(self._address))
                self._tell()  # it is shown while what folds the next events is imported
                await anyio.sleep(PAINT_SECONDS)
                await anyio.to_thread.run_sync(importlib.import_module, "fleet_tui.core.fold")
            elif isinstance(message, wire.Farewell):
                self.left_running = message.fleet_continues
                return
            elif (waiting := self._results.get(message.id)) and not waiting.done():
                waiting.set_result(message)
            self._tell()
        raise RuntimeFault(DIED)

    async def ready_for(self, command: Command[Any]) -> None:
        if not self._wanted and (isinstance(command, Open) or not self.run.fault):  # a new owner takes the session up
            self._wanted = True
            self.emit(updates.Restarted(), updates.Progressed(STARTING))
            self._tell()
        at_once = isinstance(command, DecideTrust | ReadDiff) or (isinstance(command, Open) and self.run.fault)
        while not (self._writer and (self.run.alive or at_once)):
            if self.run.fault:
                raise self.run.fault
            await self._news.wait()

    async def carry_out(self, command: Command[Any]) -> object:
        if self._writer is None:
            raise RuntimeFault(DIED)
        result = self._results[command.id] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(wire.packed(command))
            return (await result).unwrap()
        finally:
            del self._results[command.id]
