"""The keys that change the todos."""

from fleet_tui.core import change
from fleet_tui.core.change import Change
from fleet_tui.core.commands import EditTodos, UndoEdit
from fleet_tui.core.text import one_line
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.forms import TodoForm
from fleet_tui.ui.screens.parts.part import NO_TODO, Part

_STATUS_BY_KEY = {"d": "done", "b": "blocked", "p": "pending"}


class TodoActions(Part):
    BINDINGS = bind_to_part("add_todo edit delete_todo undo set_status")

    def cannot_add_todo(self) -> str:
        return "" if self.run.began else "Give a goal first."

    def action_add_todo(self) -> None:
        self._open_form(TodoForm(self.fleet, None))

    def cannot_edit(self) -> str:
        return "" if self.todo else NO_TODO

    def action_edit(self) -> None:
        self._open_form(TodoForm(self.fleet, self.run.plan.todos[self.todo]))

    def _open_form(self, form: TodoForm) -> None:
        def store(edit: Change | None) -> None:
            if edit:
                self.sender.send(EditTodos(edit), lambda _: self._select_added(edit), form.fields.as_drafts())

        self.app.push_screen(form, store)

    def _select_added(self, edit: Change) -> None:
        for todo in edit.added:
            self.fleet.selection.select_todo(todo.id)

    def _warning_about_worker(self, todo: str) -> str:
        if self.has_running_worker(todo):
            return self.app.keymap.fill_in(" Its worker runs on; {stop} stops it.")
        return ""

    cannot_delete_todo = cannot_edit

    def action_delete_todo(self) -> None:
        todo = self.todo

        def answered(key: str | None) -> None:
            if key:
                self._delete(todo)

        if warning := self._warning_about_worker(todo):
            self.app.push_screen(Confirm(f"Delete {todo}?{warning}", y="delete it"), answered)
        else:
            self._delete(todo)

    def _delete(self, todo: str) -> None:
        if todo in self.run.plan.todos:
            message = f"Deleted {todo}. " + self.app.keymap.fill_in("{undo} brings it back.")
            self.sender.send(EditTodos(change.deleting(self.run.plan, todo)), lambda _: self.app.say(message))

    def cannot_undo(self) -> str:
        if self.run.edits or self.run.undoable_take_back or self.sender.is_pending(EditTodos):
            return ""
        return "There is nothing to undo."

    def action_undo(self) -> None:
        def undone(edit: Change) -> None:
            self._select_added(edit)
            self.app.say("Undone.")

        self.sender.send(UndoEdit(), undone)

    cannot_set_status = cannot_edit

    def action_set_status(self) -> None:
        todo = self.todo

        def answered(key: str | None) -> None:
            if key and todo in self.run.plan.todos:
                self.sender.send(EditTodos(change.marking(self.run.plan, _STATUS_BY_KEY[key], todo)))

        question = f"Mark {one_line(todo)} as what? The parent is told.{self._warning_about_worker(todo)}"
        self.app.push_screen(Confirm(question, **_STATUS_BY_KEY), answered)
