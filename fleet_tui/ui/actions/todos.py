"""Changing the todos."""

from functools import partial
from typing import TYPE_CHECKING

from fleet_tui.core import change, commands
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.text import one_line
from fleet_tui.ui.screens.editors import TodoForm

if TYPE_CHECKING:
    from fleet_tui.ui.app import FleetApp


class TodoActions:
    def __init__(self, app: "FleetApp") -> None:
        self._app = app

    async def store(self, edit: Change) -> None:
        await self._app.command(commands.EditTodos(edit))

    def can_add_todo(self) -> bool:
        return bool(self._app.source.run.began)

    async def do_add_todo(self) -> None:
        if not self.can_add_todo():
            raise Failure("Give a goal first.")
        await self._app.push_screen(TodoForm(None, []))

    def can_edit(self) -> bool:
        return bool(self._app.source.run.plan.todos)

    can_delete_todo = can_set_status = can_edit

    async def do_edit(self) -> None:
        plan, todo = self._app.source.run.plan, self._app.the_todo()
        await self._app.push_screen(TodoForm(plan.todos[todo], plan.graph.needs[todo]))

    def _still_running(self, todo: str) -> str:
        running = any(worker.state == "running" for worker in facts(self._app.source.run).attempts.get(todo, ()))
        return self._app.keyed(" Its worker runs on; {stop} stops it.") * running

    async def do_delete_todo(self) -> None:
        app, todo = self._app, self._app.the_todo()

        async def delete() -> None:
            if todo in app.source.run.plan.todos:
                await self.store(change.deleting(app.source.run.plan, todo))
                app.say(f"Deleted {todo}. " + app.keyed("{undo} brings it back."))

        if warning := self._still_running(todo):
            app.page.choose(f"Delete {todo}?{warning}", y=("delete it", delete))
        else:
            await delete()

    def can_undo(self) -> bool:
        return bool(self._app.source.run.edits)

    async def do_undo(self) -> None:
        app = self._app
        edit = await app.command(commands.UndoEdit())
        for todo in edit.added:
            app.desk.select_todo(todo.id)
        app.say("Undone.")

    def do_set_status(self) -> None:
        app, todo = self._app, self._app.the_todo()

        async def mark(status: str) -> None:
            if todo in app.source.run.plan.todos:
                await self.store(change.marking(app.source.run.plan, status, todo))

        answers = {status[0]: (status, partial(mark, status)) for status in ("done", "blocked", "pending")}
        app.page.choose(f"Mark {one_line(todo)} as what? The parent is told.{self._still_running(todo)}", **answers)
