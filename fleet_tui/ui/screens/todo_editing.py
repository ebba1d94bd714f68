"""The keys that change the todos."""

from typing import TypeVar

from fleet_tui.core import change
from fleet_tui.core.change import Change
from fleet_tui.core.commands import EditTodos, UndoEdit
from fleet_tui.core.facts import facts
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.forms import TodoForm
from fleet_tui.ui.screens.run_page import Navigating
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.problems import Problems

T = TypeVar("T")


class TodoEditing(Navigating[T]):
    BINDINGS = bind("add_todo edit delete_todo undo set_status")

    @property
    def selection(self) -> Selection:
        return self.focused.selection if isinstance(self.focused, Problems) else self.fleet.selection

    @property
    def todo(self) -> str:
        """The one that the keys act on. There is none in the pane of an agent that works on no todo."""
        todo, agent = self.selection.todo_in(self.run), self.selection.agent
        elsewhere = agent is not None and todo not in self.run.agent(agent).link.todos
        return "" if todo is None or (elsewhere and isinstance(self.focused, LogPane | Problems)) else todo

    def cannot_edit(self) -> str | bool:
        return "" if self.todo else "No todo is selected."

    cannot_delete_todo = cannot_set_status = cannot_edit

    def cannot_add_todo(self) -> str:
        return "" if self.run.began else "Give a goal first."

    def action_add_todo(self) -> None:
        self._open(TodoForm(self.fleet, None))

    def action_edit(self) -> None:
        self._open(TodoForm(self.fleet, self.run.plan.todos[self.todo]))

    def _open(self, form: TodoForm) -> None:
        def store(edit: Change | None) -> None:
            if edit:
                self.send(EditTodos(edit), lambda _: self._select_added(edit), form.as_drafts())

        self.app.push_screen(form, store)

    def _select_added(self, edit: Change) -> None:
        for todo in edit.added:
            self.fleet.selection.select_todo(todo.id)

    def _still_running(self, todo: str) -> str:
        running = any(worker.state == "running" for worker in facts(self.run).attempts.get(todo, ()))
        return self.app.keymap.fill_in(" Its worker runs on; {stop} stops it.") * running

    def action_delete_todo(self) -> None:
        app, todo = self.app, self.todo

        def delete(sure: str | None) -> None:
            if sure and todo in self.run.plan.todos:
                told = f"Deleted {todo}. " + app.keymap.fill_in("{undo} brings it back.")
                self.send(EditTodos(change.deleting(self.run.plan, todo)), lambda _: app.say(told))

        if warning := self._still_running(todo):
            app.push_screen(Confirm(f"Delete {todo}?{warning}", y="delete it"), delete)
        else:
            delete("y")

    def cannot_undo(self) -> str:
        return (
            "" if self.run.edits or self.run.taken_back or self.on_its_way(EditTodos) else "There is nothing to undo."
        )

    def action_undo(self) -> None:
        app = self.app

        def undone(edit: Change) -> None:
            self._select_added(edit)
            app.say("Undone.")

        self.send(UndoEdit(), undone)

    def action_set_status(self) -> None:
        todo, statuses = self.todo, {"d": "done", "b": "blocked", "p": "pending"}

        def mark(key: str | None) -> None:
            if key and todo in self.run.plan.todos:
                self.send(EditTodos(change.marking(self.run.plan, statuses[key], todo)))

        question = f"Mark {one_line(todo)} as what? The parent is told.{self._still_running(todo)}"
        self.app.push_screen(Confirm(question, **statuses), mark)
