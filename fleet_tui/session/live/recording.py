"""Recording the changes around each of the agents' calls, and the user's commands on them."""

import asyncio
import math
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import anyio

from fleet_tui.core import notes, shell, tools, updates
from fleet_tui.core.authorship import losses, owners
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Agent, Request
from fleet_tui.core.text import listing
from fleet_tui.session.changes import branch, patches, recorder, reverting
from fleet_tui.session.changes.checkout import Checkout
from fleet_tui.session.changes.recorder import Window
from fleet_tui.session.changes.store import Store
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.live.files import real_paths
from fleet_tui.session.live.held import Held

T = TypeVar("T")
FRESH_SECONDS = 2
"""A command starts with no look of its own this soon after the last one: timestamps tell what came before it."""
CALL_SECONDS = 2


class Recording:
    def __init__(self, held: Held) -> None:
        self._held, self._run = held, held.run
        self._checkout: Checkout | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="fleet-tui-", ignore_cleanup_errors=True)
        self._windows: dict[str, Window] = {}
        self._turn = asyncio.Lock()
        self._looked_at = 0.0
        self._beginning: asyncio.Task[None] | None = None

    @property
    def store(self) -> Store:
        return Store(sessions_home(self._held.options.env) / self._run.id)

    def close(self) -> None:
        self._scratch.cleanup()

    async def _off_the_loop(self, work: Callable[[], T]) -> T:
        try:
            return await anyio.to_thread.run_sync(work)
        except OSError as error:
            raise Failure(f"{error.filename or 'A file'}: {error.strerror}.") from error

    def _give_up(self, failure: Failure) -> None:
        self._checkout = None
        self._held.emit(updates.Noted(f"Changes are not recorded from here on: {failure}"))

    async def begin(self) -> None:
        """Before the first call that could change anything. What is uncommitted then belongs to no todo."""
        self._beginning = self._beginning or asyncio.create_task(self._begin())
        await asyncio.shield(self._beginning)

    async def _begin(self) -> None:
        run, history = self._run, self._run.history
        if self._held.options.connect:
            return
        try:
            checkout = await self._off_the_loop(lambda: Checkout(run.cwd, self.store, Path(self._scratch.name)))
        except Failure as failure:
            self._give_up(failure)
            return
        for path in history.by_path:
            checkout.assume(path, history.whole(path)[1])
        await self._held.record(
            notes.RecordingBegan(
                "all" if checkout.sees_all else "tools", checkout.prefix, checkout.dirty, checkout.head
            )
        )
        self._checkout, self._looked_at = checkout, time.time()
        await self._look(list(history.by_path))

    # Around the calls

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> None:
        run, command = self._run, tools.text(arguments, "command") * (tool in tools.SHELLS)
        await self.begin()
        if any(window.agent == agent.id and self._has_ended(call) for call, window in self._windows.items()):
            await self.close_windows()
        paths = await self._covered(tools.written(tool, arguments, run.cwd)) if tool in tools.WRITERS else ()
        if self._checkout is None or not (paths or (command and self._may_change(command))):
            return

        def call() -> str | None:
            return next(
                (name for name, one in agent.calls.items() if one.arguments == arguments and name not in self._windows),
                None,
            )

        def same_file() -> bool:
            # All hooks of one reply come before any of its tools, so an agent must not wait for its own calls.
            return any(
                other.agent != agent.id and set(paths) & set(other.paths) and not self._has_ended(name)
                for name, other in self._windows.items()
                if other.start < math.inf
            )

        with anyio.move_on_after(CALL_SECONDS):
            await self._held.until(lambda: call() and not same_file())
        window = Window(agent.id, math.inf, paths, command)
        self._windows[call() or f"unknown-{time.time()}"] = window
        await self._start(window)

    def _may_change(self, command: str) -> bool:
        purpose = shell.purpose(command)
        return purpose.may_change or not purpose.only_looks

    async def _covered(self, paths: Iterable[str]) -> tuple[str, ...]:
        checkout, (cwd, real) = self._checkout, real_paths(self._run.cwd, paths)
        own = [
            tools.relative(path, cwd) for path in real if tools.is_own_file(path, cwd) and not tools.is_plan_file(path)
        ]
        async with self._turn:
            return await self._off_the_loop(lambda: tuple(filter(checkout.covers, own))) if checkout else ()

    async def _start(self, window: Window) -> None:
        effect = shell.git_effect(window.command)
        if window.paths or effect.wipes or time.time() - self._looked_at > FRESH_SECONDS:
            await self._look(window.paths or None)
        window.start = time.time()

    async def pause_for_requests(self) -> None:
        """What changes while a call waits for the user is not that call's doing."""
        for request in list(self._run.requests.values()):
            window = self._windows.get(request.call_id)
            if window is None or window.start == math.inf or window.allowed == request.id:
                continue
            if len(window.paths) > 1:  # a patch asks file by file, and has written those that came before
                await self._look(window.paths)
            if request.id in self._run.requests and window.allowed != request.id:
                window.start = math.inf

    async def before_allowing(self, request: Request) -> None:
        if window := self._windows.get(request.call_id):
            window.allowed = request.id
            if window.start == math.inf:
                await self._start(window)

    def _has_ended(self, call: str) -> bool:
        window = self._windows[call]
        if call in self._run.agent(window.agent).calls:
            return False
        window.in_background = any(
            (one.agent, one.command) == (window.agent, window.command) for one in self._run.background.values()
        )
        return not window.in_background

    async def watch(self) -> None:
        while True:
            await self._held.until(lambda: any(map(self._has_ended, self._windows)))
            await anyio.sleep(0)
            await self.close_windows()

    async def close_windows(self) -> None:
        now, ended = time.time(), [self._windows[call] for call in self._windows if self._has_ended(call)]
        for window in ended:
            window.end = min(window.end, now)
        async with self._turn:
            ended = [window for window in self._windows.values() if window.end < math.inf]  # one look serves them all
            if ended:
                await self._look_now(
                    None if any(one.command for one in ended) else [p for one in ended for p in one.paths]
                )
            self._windows = {
                call: one for call, one in self._windows.items() if not any(one is other for other in ended)
            }

    async def look_at_all(self) -> None:
        await self.close_windows()
        await self._look(None)

    async def _look(self, paths: Sequence[str] | None) -> None:
        asked = time.time()
        async with self._turn:
            if self._looked_at < asked:
                await self._look_now(paths)

    async def _look_now(self, paths: Sequence[str] | None) -> None:
        checkout, history, store = self._checkout, self._run.history, self.store
        if checkout is None:
            return
        self._looked_at = time.time() if paths is None else self._looked_at
        try:
            found = await self._off_the_loop(lambda: checkout.changes(paths))
            edits = [recorder.attributed(one, list(self._windows.values()), history) for one in found]
            await self._note(edits, store)
        except Failure as failure:
            self._give_up(failure)

    async def _note(self, edits: list[Edit], store: Store) -> list[int]:
        if not edits:
            return []
        note = await self._off_the_loop(lambda: recorder.as_note(edits, self._run.history, store))
        await self._held.record(note)
        return [edit.number for edit in note.edits]

    async def as_nobodys(self, path: str, write: Callable[[], None]) -> None:
        """A write of fleet-tui's own, which must not be taken for that of a command that happens to run."""
        paths = await self._covered([path])
        async with self._turn:
            await self._look_now(paths)
            await self._off_the_loop(write)
            if checkout := self._checkout:
                found = await self._off_the_loop(lambda: checkout.changes(paths))
                await self._note([recorder.attributed(one, [], self._run.history) for one in found], self.store)

    # The user's commands

    async def _ready(self) -> Checkout:
        await self.begin()
        await self.look_at_all()
        if self._checkout is None:
            raise Failure(patches.NOT_RECORDED)
        return self._checkout

    async def revert(self, choose: Callable[[], list[Edit]]) -> list[int]:
        """Return the numbers of the edits that this made."""
        checkout, run, store = await self._ready(), self._run, self.store
        async with self._turn:
            edits, reverted = choose(), dict[str, list[int]]()
            for edit in edits:
                reverted.setdefault(edit.path, []).append(edit.number)
            try:
                found = await self._off_the_loop(lambda: reverting.revert(edits, checkout, store))
            except reverting.Conflict as conflict:
                later = (
                    e for path in conflict.paths for e in run.history.by_path[path] if e.number > min(reverted[path])
                )
                by = dict.fromkeys(name for e in later if e not in edits for name in owners(run, e.agents))
                raise Failure(f"{conflict} They are by {listing(by, 8)}." if by else str(conflict)) from conflict
            return await self._note(recorder.by_the_user(found, reverted), store)

    async def take_back(self, todo: str) -> list[int]:
        def choose() -> list[Edit]:
            files = facts(self._run).work.get(todo, [])
            if not files:
                raise Failure(f"{todo} has no changes to take back.")
            if shared := [f"{one.path} (with {listing(one.shared_with)})" for one in files if one.shared_with]:
                raise Failure(f"Nothing was changed: it is not known who made the changes to {listing(shared)}.")
            return [self._run.history.edits[number] for one in files for number in one.edits]

        return await self.revert(choose)

    async def put_back(self) -> None:
        await self.revert(
            lambda: list({edit.number: edit for edits in losses(self._run).values() for edit in edits}.values())
        )

    async def commit(self, name: str) -> None:
        checkout, run = await self._ready(), self._run
        replacing = run.branch.tip if run.branch and run.branch.name == name else ""

        def make() -> notes.BranchMade:
            if not replacing:
                branch.ensure_possible(run.cwd, name)
            with self.store.borrowed() as store:
                return branch.Committer(run, store, run.history.head, checkout.submodules).commit(name, replacing)

        async with self._turn:
            await self._held.record(await self._off_the_loop(make))
