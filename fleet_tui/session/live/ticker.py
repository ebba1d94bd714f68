"""Ticking a task file's boxes as its todos are done, and clearing them when they no longer are."""

import anyio

from fleet_tui.core import updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.session.live.held import Held
from fleet_tui.session.live.recording import Recording


class Ticker:
    def __init__(self, held: Held, recording: Recording) -> None:
        self._held, self._run, self._recording, self._tasks = held, held.run, recording, held.options.tasks
        todos = self._tasks.plan.todos.values() if self._tasks else ()
        self._ticked = {todo.id: todo.status == "done" for todo in todos}
        self._were_done: set[str] = set()
        """Only their boxes are ever cleared: another may have been ticked by hand since the session last ran."""
        self._turn = anyio.Lock()

    def _news(self) -> dict[str, bool]:
        run, news = self._run, {}
        for todo in (todo for todo in self._ticked if run.ticks and run.carrying_out and todo in run.plan.todos):
            state = run.checks[todo].state if todo in run.checks else ""
            unchecked = not state and (self._ticked[todo] or not facts(run).commands_of(todo))
            done = run.plan.status(todo) == "done" and (unchecked or state in ("passed", "accepted"))
            self._were_done.update([todo] * done)
            if done != self._ticked[todo] and todo in self._were_done and todo not in facts(run).checking:
                news[todo] = done
        return news

    async def watch(self) -> None:
        while self._tasks:
            await self._held.until(self._news)
            await self.tick()

    async def tick(self) -> None:
        async with self._turn:
            if (tasks := self._tasks) and (news := self._news()):
                from fleet_tui.session.task_file import tick  # only runs with a task file pay for its parser

                self._ticked |= news
                try:
                    with anyio.CancelScope(shield=True):
                        await self._recording.as_nobodys(tasks.path, lambda: tick(tasks, news))
                except Failure as failure:
                    self._held.emit(updates.Noted(f"{tasks.path} could not be ticked: {failure}"))
