"""Keeps a task file's boxes in step with the verdicts, whoever else has ticked them."""

import os
from pathlib import Path
from typing import NamedTuple

import anyio

from fleet_tui.core import updates
from fleet_tui.core.authorship import OUTSIDE
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.tasks.items import TaskFile, titles_on_resuming
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.threads import off_the_loop

_AGAINST = ("not passed", "sent back", "failed", "regressed")


class _Box(NamedTuple):
    """What a todo's box should show, and why. It is seen to again whenever the reason changes."""

    is_ticked: bool
    status: str
    verdict: str


class Ticking(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._tasks = self.options.tasks
        todos = self._tasks.plan.todos.values() if self._tasks else ()
        self._ticked_before = {(todo.id, todo.title) for todo in todos if todo.status == "done"}
        """The user may have ticked these by hand since the session last ran, so only a verdict clears them."""
        self._were_done: set[str] = set()
        self._seen_to: dict[str, _Box] = {}
        self._turn = anyio.Lock()

    async def watch(self) -> None:
        while self._tasks:
            await self.connection.wait_until(self._boxes_to_see_to)
            await self._tick(is_the_end=False)

    async def at_the_end(self) -> None:
        await self._tick(is_the_end=True)

    def _titles(self) -> dict[str, str]:
        """Return the title that each of the file's todos had when it became a todo."""
        in_the_file = self._tasks.titles if self._tasks else {}
        return titles_on_resuming(in_the_file, self.run.plan) if self.options.resume else in_the_file

    def _boxes(self, *, is_the_end: bool) -> dict[str, _Box]:
        """Return the boxes that the run has something to say about."""
        run = self.run
        if not (run.ticks and run.carrying_out):
            return {}
        titles = self._titles()
        clears_all = is_the_end and self._has_an_agent_written_it()
        boxes = {}
        for todo in run.plan.todos.values():
            if todo.id not in titles or (todo.id in facts(run).checking and not is_the_end):
                continue
            was_ticked = (todo.id, titles[todo.id]) in self._ticked_before
            box = _Box(self._counts_as_done(todo.id, was_ticked=was_ticked), todo.status, run.check_state(todo.id))
            if box.is_ticked:
                self._were_done.add(todo.id)
            if box.is_ticked and was_ticked and todo.id not in self._seen_to:
                continue  # It came from the file as done, and the user may open it again there.
            is_judged = box.verdict in _AGAINST or todo.id in self._were_done
            was_tried = todo.status == "blocked" or (is_the_end and self._was_begun(todo.id))
            if is_judged or ((was_tried or clears_all) and not was_ticked):
                boxes[todo.id] = box
        return boxes

    def _boxes_to_see_to(self) -> dict[str, _Box]:
        return {todo: box for todo, box in self._boxes(is_the_end=False).items() if box != self._seen_to.get(todo)}

    def _was_begun(self, todo: str) -> bool:
        run = self.run
        return run.plan.status(todo) != "pending" or any(todo in worker.link.todos for worker in run.workers.values())

    def _has_an_agent_written_it(self) -> bool:
        """If none has, a tick on a todo that nobody has begun is the user's own."""
        paths = {os.path.realpath(path) for path in self._tasks.paths} if self._tasks else set()
        for owner, files in facts(self.run).work.items():
            if owner != OUTSIDE and any(os.path.realpath(Path(self.run.cwd, file.path)) in paths for file in files):
                return True
        return False

    def _counts_as_done(self, todo: str, *, was_ticked: bool) -> bool:
        if self.run.plan.status(todo) != "done":
            return False
        if verdict := self.run.check_state(todo):
            return verdict in ("passed", "accepted")
        return was_ticked or not self.run.commands_of(todo)

    async def _tick(self, *, is_the_end: bool) -> None:
        if self._tasks is None:
            return
        async with self._turn:
            boxes = self._boxes(is_the_end=True) if is_the_end else self._boxes_to_see_to()
            self._seen_to |= boxes
            wanted = {todo: box.is_ticked for todo, box in boxes.items()}
            if not wanted:
                return
            tasks = self._tasks._replace(titles=self._titles())
            with anyio.CancelScope(shield=True):
                await self._write(tasks, wanted)
                if tasks.original:
                    await self._write(tasks._replace(path=tasks.original), wanted)

    async def _write(self, tasks: TaskFile, wanted: dict[str, bool]) -> None:
        from fleet_tui.session.task_file import preview, tick  # Only runs with a task file pay for its parser.

        try:
            changed, missed = await off_the_loop(lambda: preview(tasks, wanted))
            if changed:
                paths = [str(Path(tasks.path, name)) for name in changed]
                await self.recording.as_nobodys(paths, lambda: tick(tasks, wanted))
        except Failure as failure:
            self._say(f"{tasks.path} could not be ticked: {failure}")
            return
        for todo, reason in missed.items():
            if wanted[todo]:
                self._say(f"{todo} is done, but was not ticked in {tasks.name}: {reason}.")

    def _say(self, sentence: str) -> None:
        if sentence not in self.run.notices:
            self.connection.emit(updates.Noted(sentence))
