"""Records what changes in the working folder around each of the agents' calls."""

import asyncio
import contextlib
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any

import anyio

from fleet_tui.core import notes, shell, stale_reads, tools
from fleet_tui.core.agents import Agent, Request
from fleet_tui.core.edits import Edit, from_folder
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.session.changes import patches
from fleet_tui.session.changes.checkout import Checkout, Survey
from fleet_tui.session.changes.recorder import Recorder
from fleet_tui.session.changes.store import Store
from fleet_tui.session.changes.windows import Window
from fleet_tui.session.changes.workshop import Workshop
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.live.files import real_paths
from fleet_tui.session.live.open_windows import OpenWindows
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.threads import off_the_loop

CALL_SECONDS = 2
GATHERING_SECONDS = 0.15
"""Commands that end or begin this close together share one look. A save by the user meanwhile counts as theirs."""
WRITES_IN_GIT = "a write in .git"
"""This stands for the command of a file tool that may change git's hooks, its settings or what it ignores."""


class Recording:
    """The folder is looked at before and after each call, and a change belongs to the calls that ran in between."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._run = connection.run
        self._checkout: Checkout | None = None
        self._workshop: Workshop | None = None
        self._windows = OpenWindows(connection)
        self._lately_read: dict[str, set[str]] = defaultdict(set)
        """Each agent has read these files since it last made one."""
        self._turn = asyncio.Lock()
        """Whoever reads files into the record holds this."""
        self._surveying = asyncio.Lock()
        """A look at everything holds this from its start, and the turn only once git has answered."""
        self._looked_at = 0.0
        self._is_wanted = False
        self._has_begun = anyio.Event()

    @property
    def store(self) -> Store:
        return Store(sessions_home(self._connection.options.env) / self._run.id)

    async def take_a_last_look(self) -> None:
        """Record all, and leave the next start a way to tell whether what has passed is still there."""
        await self.look_at_all()
        checkout = self._checkout
        if checkout and checkout.sees_all and (self._run.checks or self._run.check):
            async with self._turn:
                digest = await off_the_loop(checkout.digest)
            await self._connection.record(notes.RecordingEnded(digest))

    def close(self, *, in_order: bool) -> None:
        """Unless all has been recorded, the next start is left a word of the calls that were running."""
        has_recorded_all = in_order and self._has_begun.is_set()
        self._has_begun.set()
        self._checkout = None  # A command that is still under way must not look into the working files that go now.
        if self._workshop:
            self._workshop.close(keeps_running_calls=not has_recorded_all)

    async def _give_up(self, failure: Failure) -> None:
        """The working files go at once, since the cause may be a full disk."""
        self._checkout = None
        if self._workshop:
            self._workshop.close(keeps_running_calls=False)
        await self._connection.record(notes.NotRecorded("", [], str(failure)))

    async def begin(self) -> None:
        """Call this before anything can change. What is uncommitted then belongs to no todo."""
        if not self._is_wanted:
            self._is_wanted = True
            self._connection.notify()
        await self._has_begun.wait()

    async def watch(self) -> None:
        """Begin while the model writes its first reply, or when that is asked for. Then follow the calls."""
        await self._connection.wait_until(lambda: self._is_wanted or self._run.parent.in_turn)
        if not (self._connection.options.connect or self._connection.closing):
            await self._open_checkout()
        self._has_begun.set()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow_requests)
            tasks.start_soon(self._follow_commands)
            tasks.start_soon(self._follow_file_tools)
            tasks.start_soon(self._windows.follow_the_background)

    async def _follow_commands(self) -> None:
        while True:
            await self._connection.wait_until(self._windows.ended_commands)
            await anyio.sleep(GATHERING_SECONDS)
            await self._close_commands()

    async def _follow_file_tools(self) -> None:
        """These are closed at once, since a later change to the file would count as certainly theirs."""
        while True:
            await self._connection.wait_until(self._windows.ended_file_tools)
            await anyio.sleep(0)
            await self._close_file_tools()

    async def _open_checkout(self) -> None:
        workshop = Workshop(sessions_home(self._connection.options.env) / self._run.id)
        self._workshop = workshop
        try:
            opened = await off_the_loop(lambda: workshop.open(self._run.cwd, self._run.history))
        except Failure as failure:
            await self._give_up(failure)
            return
        await self._connection.record(opened.note)
        self._checkout = opened.checkout
        if opened.cut_off:
            async with self._turn:
                await self._look_now(opened.users)
            self._windows.by_call = {f"cut-off-{number}": window for number, window in enumerate(opened.cut_off)}
            await self.close_windows()
        await self._look_at(list(self._run.history.by_path))

    # Around the calls

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any], call_id: str | None) -> None:
        await self.begin()
        self._lately_read[agent.id].update(stale_reads.paths_read(tool, arguments, self._run.cwd))
        window = Window(agent.id, state="starting")
        if tool in tools.SHELLS:
            # The run knows a command by what the model wrote, which a hook of the user's may have wrapped since.
            call = agent.calls.get(call_id or "")
            window.command = tools.text(call.arguments if call else arguments, "command")
        elif tool in tools.WRITERS:
            written = tools.written(tool, arguments, self._run.cwd)
            window.paths = await self._covered(written)
            window.reserves = frozenset([*window.paths, *self._in_the_repository(self._written_by_reply(agent))])
            if any(".git/" in path or ".gitconfig" in path or path.endswith(".gitignore") for path in written):
                window.command = WRITES_IN_GIT
        if self._checkout is None or not (window.paths or _may_change_files(window.command)):
            return
        await self._wait_for_other_writers(window)
        self._windows.by_call[call_id or f"unknown-{time.time()}"] = window
        await self._start(window)

    async def _wait_for_other_writers(self, window: Window) -> None:
        with anyio.move_on_after(CALL_SECONDS):
            await self._connection.wait_until(lambda: not self._windows.others_write(window))

    def _written_by_reply(self, agent: Agent) -> list[str]:
        """All hooks of a reply come before any of its tools, so two agents could otherwise wait for each other."""
        calls = [
            call for call in self._connection.latest_replies.get(agent.runtime_id, ()) if call.tool in tools.WRITERS
        ]
        return [path for call in calls for path in tools.written(call.tool, call.arguments, self._run.cwd)]

    def _in_the_repository(self, paths: Iterable[str]) -> list[str]:
        """Return those of the paths that lie in the repository, relative to the working folder."""
        checkout = self._checkout
        if checkout is None:
            return []
        top, _ = real_paths(str(checkout.top), ())
        _, real = real_paths(self._run.cwd, paths)
        own = [path for path in real if tools.is_own_file(path, top) and not tools.is_plan_file(path)]
        return [from_folder(checkout.prefix, tools.relative(path, top)) for path in own]

    async def _covered(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Return those of the paths whose changes are recorded."""
        checkout = self._checkout
        if checkout is None:
            return ()
        relative = self._in_the_repository(paths)
        async with self._turn:
            return await off_the_loop(lambda: tuple(filter(checkout.covers, relative)))

    async def _start(self, window: Window) -> None:
        window.state = "starting"
        if window.command:
            await self.look_at_all()
        else:
            await self.close_windows()
            await self._catch_up([*window.paths, *await self._likely_originals(window)])
            await self._look_at(window.paths)
        if window.state == "starting":
            window.state = "open"
        self._note_running_calls()

    async def _likely_originals(self, window: Window) -> tuple[str, ...]:
        """A new file may be a copy of one that its agent has read, with lines that the user has only just saved."""
        if all(os.path.lexists(f"{self._run.cwd}/{path}") for path in window.paths):
            return ()
        return await self._covered(self._lately_read.pop(window.agent, ()))

    def _note_running_calls(self) -> None:
        if self._workshop:
            self._workshop.note_running([window for window in self._windows.by_call.values() if window.has_begun])

    async def _follow_requests(self) -> None:
        while True:
            await self._connection.wait_until(self._windows.requests_to_pause_for)
            await self.pause_for_requests()

    async def pause_for_requests(self) -> None:
        """What changes while a call waits for the user is not that call's doing."""
        paused = [
            (request, self._windows.by_call[request.call_id]) for request in self._windows.requests_to_pause_for()
        ]
        for request, window in paused:
            if len(window.paths) > 1:  # A patch asks file by file, and has written those that came before.
                await self._look_at(window.paths)
            if request.id in self._run.requests and window.allowed != request.id:
                window.state = "waiting"
        self._note_running_calls()
        self._connection.notify()

    async def before_allowing(self, request: Request) -> None:
        window = self._windows.by_call.get(request.call_id)
        if window is None:
            return
        window.allowed = request.id
        if window.state == "waiting":
            await self._wait_for_other_writers(window)
            await self._start(window)

    async def close_windows(self) -> None:
        """Record what the calls that have ended did."""
        await self._close_file_tools()
        await self._close_commands()

    async def _close_commands(self) -> None:
        """One look serves them all."""
        if commands := self._windows.ended_commands():
            async with self._surveying:
                if any(call in self._windows.by_call for call in commands):
                    await self._look_at_all_now()

    async def _close_file_tools(self) -> None:
        async with self._turn:
            if calls := self._windows.ended_file_tools():
                await self._look_now([path for call in calls for path in self._windows.by_call[call].paths])

    # Looking for changes

    async def look_at_all(self) -> None:
        """Look at everything, unless such a look has begun since this was asked for."""
        asked_at = time.time()
        async with self._surveying:
            if self._looked_at < asked_at:
                await self._look_at_all_now()

    async def catch_up_on(self, paths: Iterable[str]) -> None:
        """If one of these files may have changed, look at everything. Only that can tell a move or a switch."""
        await self._catch_up(await self._covered(paths))

    async def _catch_up(self, covered: Sequence[str]) -> None:
        async with self._turn:
            checkout = self._checkout
            if checkout is None or await off_the_loop(lambda: all(map(checkout.is_as_known, covered))):
                return
        await self.look_at_all()

    async def _look_at(self, paths: Sequence[str]) -> None:
        """Look at these files alone. What has ended is recorded first, since it may have moved or copied them."""
        await self.close_windows()
        async with self._turn:
            await self._look_now(paths)

    async def _look_at_all_now(self) -> None:
        """A call that had ended before this began can be to blame for nothing later."""
        ended = self._windows.ended_calls()
        self._looked_at = time.time()
        if checkout := self._checkout:
            async with self._giving_up_on_a_failure():
                survey = await off_the_loop(checkout.survey)
                async with self._turn:
                    await self._record(survey)
        self._forget(ended)

    async def _look_now(self, paths: Sequence[str], *, by_nobody: bool = False) -> None:
        ended = [call for call in self._windows.ended_calls() if _is_seen_in(self._windows.by_call[call], paths)]
        async with self._giving_up_on_a_failure():
            await self._record(list(paths), by_nobody=by_nobody)
        self._forget(ended)

    async def _record(self, where: Survey | list[str], *, by_nobody: bool = False) -> None:
        if self._checkout is None:
            return
        recorder = Recorder(self._run, self._checkout, self.store)
        windows = [] if by_nobody else list(self._windows.by_call.values())
        checking = by_nobody or any(not call.on_branch for call in self._run.check_calls.values())
        for note in await off_the_loop(lambda: recorder.look(where, windows, checking=checking)):
            if isinstance(note, notes.FilesChanged):
                note.expires = not by_nobody
            await self._connection.record(note)

    @contextlib.asynccontextmanager
    async def _giving_up_on_a_failure(self) -> AsyncIterator[None]:
        try:
            yield
        except RuntimeFault:
            raise
        except Failure as failure:
            if self._checkout:  # Otherwise its working files were removed under it, on purpose.
                await self._give_up(failure)

    def _forget(self, calls: list[str]) -> None:
        for call in calls:
            self._windows.by_call.pop(call, None)
        if calls:
            self._note_running_calls()

    async def note(self, checkout: Checkout, edits: list[Edit]) -> list[int]:
        """Record edits that fleet-tui has made while standing still, and return their numbers."""
        note = await off_the_loop(lambda: Recorder(self._run, checkout, self.store).as_note(edits))
        await self._connection.record(note)
        return [edit.number for edit in note.edits]

    async def as_nobodys(self, written: list[str], write: Callable[[], object]) -> None:
        """Make a write of fleet-tui's own. It expires no pass, and belongs to no command that happens to run."""
        paths = await self._covered(written)
        await self.close_windows()
        async with self._turn:
            await self._look_now(paths)
            await off_the_loop(write)
            await self._look_now(paths, by_nobody=True)

    @contextlib.asynccontextmanager
    async def standing_still(self) -> AsyncIterator[Checkout]:
        """Record all that has changed, and then look at nothing until the block ends."""
        await self.begin()
        await self.look_at_all()
        async with self._surveying, self._turn:
            if self._checkout is None:
                raise Failure(patches.NOT_RECORDED)
            yield self._checkout


def _is_seen_in(window: Window, paths: Sequence[str]) -> bool:
    return not window.command and set(window.paths) <= set(paths)


def _may_change_files(command: str) -> bool:
    if not command:
        return False
    purpose = shell.purpose(command)
    return purpose.may_change or not purpose.only_looks
