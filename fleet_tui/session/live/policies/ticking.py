"""Ticks a task file's boxes as its todos are done, and clears them when they no longer are."""

import anyio

from fleet_tui.core import updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.threads import off_the_loop


class Ticking(Policy):
    def __init__(self, means: Means) -> None:
        super().__init__(means)
        self._tasks = self.options.tasks
        todos = self._tasks.plan.todos.values() if self._tasks else ()
        self._ticked = {todo.id: todo.status == "done" for todo in todos}
        self._were_done: set[str] = set()
        """Only their boxes are ever cleared: another may have been ticked by hand since the session last ran."""
        self._turn = anyio.Lock()

    async def watch(self) -> None:
        while self._tasks:
            await self.connection.wait_until(self._boxes_to_change)
            await self._tick()

    async def at_the_end(self) -> None:
        await self._tick()

    def _boxes_to_change(self) -> dict[str, bool]:
        run = self.run
        if not (run.ticks and run.carrying_out):
            return {}
        boxes = {}
        for todo, is_ticked in self._ticked.items():
            if todo not in run.plan.todos or todo in facts(run).checking:
                continue
            is_done = self._counts_as_done(todo)
            if is_done:
                self._were_done.add(todo)
            if is_done != is_ticked and todo in self._were_done:
                boxes[todo] = is_done
        return boxes

    def _counts_as_done(self, todo: str) -> bool:
        if self.run.plan.status(todo) != "done":
            return False
        if verdict := self.run.check_state(todo):
            return verdict in ("passed", "accepted")
        return self._ticked[todo] or not self.run.commands_of(todo)

    async def _tick(self) -> None:
        tasks = self._tasks
        if tasks is None:
            return
        from fleet_tui.session.task_file import tick  # Only runs with a task file pay for its parser.

        async with self._turn:
            boxes = self._boxes_to_change()
            if not boxes:
                return
            self._ticked |= boxes
            try:
                with anyio.CancelScope(shield=True):
                    await self.recording.as_nobodys(tasks.path, lambda: tick(tasks, boxes))
                    if tasks.original:
                        await off_the_loop(lambda: tick(tasks._replace(path=tasks.original), boxes))
            except Failure as failure:
                self.connection.emit(updates.Noted(f"{tasks.path} could not be ticked: {failure}"))
