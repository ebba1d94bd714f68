"""Records what changes in the working folder around each of the agents' calls."""

import asyncio
import contextlib
import math
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import anyio

from fleet_tui.core import notes, shell, tools, updates
from fleet_tui.core.agents import Agent, Request
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.session.changes import patches, recorder
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.changes.recorder import Window
from fleet_tui.session.changes.store import Store
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.live.files import real_paths
from fleet_tui.session.live.runtime.connection import Connection

T = TypeVar("T")
FRESH_SECONDS = 2
"""A command starts with no look of its own this soon after the last one: timestamps tell what came before it."""
CALL_SECONDS = 2
NOT_YET = math.inf
"""A window has this start while its call waits, and this end while its call runs."""


async def off_the_loop(work: Callable[[], T]) -> T:
    try:
        return await anyio.to_thread.run_sync(work)
    except OSError as error:
        raise Failure(f"{error.filename or 'A file'}: {error.strerror}.") from error


class Recording:
    """Each call that may change files has a window of time, and a change belongs to the windows that were open."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run
        self._checkout: Checkout | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="fleet-tui-", ignore_cleanup_errors=True)
        self._windows: dict[str, Window] = {}
        self._turn = asyncio.Lock()
        self._looked_at = 0.0
        self._is_wanted = anyio.Event()
        self._has_begun = anyio.Event()

    @property
    def store(self) -> Store:
        return Store(sessions_home(self._connection.options.env) / self._run.id)

    def close(self) -> None:
        self._has_begun.set()
        self._scratch.cleanup()

    def _give_up(self, failure: Failure) -> None:
        self._checkout = None
        self._connection.emit(updates.Noted(f"Changes are not recorded from here on: {failure}"))

    async def begin(self) -> None:
        """Call this before anything can change. What is uncommitted then belongs to no todo."""
        self._is_wanted.set()
        await self._has_begun.wait()

    async def watch(self) -> None:
        """Begin when that is first asked for, and then follow the calls."""
        await self._is_wanted.wait()
        if not self._connection.options.connect:
            await self._open_checkout()
        self._has_begun.set()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow_requests)
            while True:
                await self._connection.wait_until(lambda: any(map(self._has_ended, self._windows)))
                await anyio.sleep(0)
                await self.close_windows()

    async def _open_checkout(self) -> None:
        history = self._run.history
        try:
            checkout = await off_the_loop(lambda: Checkout(self._run.cwd, self.store, Path(self._scratch.name)))
        except Failure as failure:
            self._give_up(failure)
            return
        for path in history.by_path:
            checkout.assume(path, history.whole(path)[1])
        scope = "all" if checkout.sees_all else "tools"
        await self._connection.record(notes.RecordingBegan(scope, checkout.prefix, checkout.dirty, checkout.head))
        self._checkout = checkout
        self._looked_at = time.time()
        await self._look(list(history.by_path))

    # Around the calls

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> None:
        await self.begin()
        if any(window.agent == agent.id and self._has_ended(call) for call, window in self._windows.items()):
            await self.close_windows()
        command = tools.text(arguments, "command") if tool in tools.SHELLS else ""
        paths: tuple[str, ...] = ()
        if tool in tools.WRITERS:
            paths = await self._covered(tools.written(tool, arguments, self._run.cwd))
        if self._checkout is None or not (paths or _may_change_files(command)):
            return
        with anyio.move_on_after(CALL_SECONDS):
            await self._connection.wait_until(
                lambda: self._call_with(agent, arguments) and not self._others_write(agent, paths)
            )
        window = Window(agent.id, NOT_YET, paths, command)
        self._windows[self._call_with(agent, arguments) or f"unknown-{time.time()}"] = window
        await self._start(window)

    def _call_with(self, agent: Agent, arguments: dict[str, Any]) -> str | None:
        """Return the id of the agent's call that has these arguments and no window yet. A hook is not told it."""
        for call_id, call in agent.calls.items():
            if call.arguments == arguments and call_id not in self._windows:
                return call_id
        return None

    def _others_write(self, agent: Agent, paths: tuple[str, ...]) -> bool:
        """All hooks of one reply come before any of its tools, so an agent must not wait for its own calls."""
        for call, window in self._windows.items():
            shares_a_file = window.agent != agent.id and not set(paths).isdisjoint(window.paths)
            if shares_a_file and window.start != NOT_YET and not self._has_ended(call):
                return True
        return False

    async def _covered(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Return those of the paths whose changes are recorded, relative to the working folder."""
        checkout = self._checkout
        if checkout is None:
            return ()
        cwd, real = real_paths(self._run.cwd, paths)
        own = [path for path in real if tools.is_own_file(path, cwd) and not tools.is_plan_file(path)]
        relative = [tools.relative(path, cwd) for path in own]
        async with self._turn:
            return await off_the_loop(lambda: tuple(filter(checkout.covers, relative)))

    async def _start(self, window: Window) -> None:
        if window.paths:
            await self._look(window.paths)
        elif shell.git_effect(window.command).wipes or time.time() - self._looked_at > FRESH_SECONDS:
            await self._look(None)
        window.start = time.time()

    def _requests_to_pause_for(self) -> list[Request]:
        found = []
        for request in self._run.requests.values():
            window = self._windows.get(request.call_id)
            if window and window.start != NOT_YET and window.allowed != request.id:
                found.append(request)
        return found

    async def _follow_requests(self) -> None:
        while True:
            await self._connection.wait_until(self._requests_to_pause_for)
            await self.pause_for_requests()

    async def pause_for_requests(self) -> None:
        """What changes while a call waits for the user is not that call's doing."""
        paused = [(request, self._windows[request.call_id]) for request in self._requests_to_pause_for()]
        for request, window in paused:
            if len(window.paths) > 1:  # A patch asks file by file, and has written those that came before.
                await self._look(window.paths)
            if request.id in self._run.requests and window.allowed != request.id:
                window.start = NOT_YET

    async def before_allowing(self, request: Request) -> None:
        if window := self._windows.get(request.call_id):
            window.allowed = request.id
            if window.start == NOT_YET:
                await self._start(window)

    def _has_ended(self, call: str) -> bool:
        window = self._windows[call]
        if call in self._run.agent(window.agent).calls:
            return False
        window.in_background = any(
            one.agent == window.agent and one.command == window.command for one in self._run.background.values()
        )
        return not window.in_background

    async def close_windows(self) -> None:
        """Record what the calls that have ended did. One look serves them all."""
        now = time.time()
        for call, window in self._windows.items():
            if self._has_ended(call):
                window.end = min(window.end, now)
        async with self._turn:
            ended = {call: window for call, window in self._windows.items() if window.end != NOT_YET}
            if any(window.command for window in ended.values()):
                await self._look_now(None)
            elif ended:
                await self._look_now([path for window in ended.values() for path in window.paths])
            for call in ended:
                del self._windows[call]

    # Looking for changes

    async def look_at_all(self) -> None:
        asked_at = time.time()
        await self.close_windows()
        if self._looked_at < asked_at:
            await self._look(None)

    async def _look(self, paths: Sequence[str] | None) -> None:
        asked_at = time.time()
        async with self._turn:
            if self._looked_at < asked_at:
                await self._look_now(paths)

    async def _look_now(self, paths: Sequence[str] | None) -> None:
        """Look at these paths, or at the whole folder."""
        checkout = self._checkout
        if checkout is None:
            return
        if paths is None:
            self._looked_at = time.time()
        try:
            found = await off_the_loop(lambda: checkout.changes(paths))
            windows = list(self._windows.values())
            await self.note([recorder.attributed(change, windows, self._run.history) for change in found])
        except RuntimeFault:
            raise
        except Failure as failure:
            self._give_up(failure)

    async def note(self, edits: list[Edit], *, expires: bool = True) -> list[int]:
        """Record the edits, and return their numbers."""
        if not edits:
            return []
        note = await off_the_loop(lambda: recorder.as_note(edits, self._run.history, self.store))
        note.expires = expires
        await self._connection.record(note)
        return [edit.number for edit in note.edits]

    async def as_nobodys(self, path: str, write: Callable[[], None]) -> None:
        """Make a write of fleet-tui's own. It expires no pass, and belongs to no command that happens to run."""
        paths = await self._covered([path])
        async with self._turn:
            await self._look_now(paths)
            await off_the_loop(write)
            if checkout := self._checkout:
                found = await off_the_loop(lambda: checkout.changes(paths))
                await self.note([recorder.attributed(one, [], self._run.history) for one in found], expires=False)

    @contextlib.asynccontextmanager
    async def standing_still(self) -> AsyncIterator[Checkout]:
        """Record all that has changed, and then look at nothing until the block ends."""
        await self.begin()
        await self.look_at_all()
        async with self._turn:
            if self._checkout is None:
                raise Failure(patches.NOT_RECORDED)
            yield self._checkout


def _may_change_files(command: str) -> bool:
    if not command:
        return False
    purpose = shell.purpose(command)
    return purpose.may_change or not purpose.only_looks
