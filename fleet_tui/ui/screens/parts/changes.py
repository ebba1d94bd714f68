"""The keys that take changes back and put them back."""

from fleet_tui.core import commands
from fleet_tui.core.authorship import built_on
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.text import listing
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import NO_TODO, Part


class ChangeActions(Part):
    BINDINGS = [*bind_to_part("put_back", show=True), *bind_to_part("take_back")]

    def cannot_take_back(self) -> str:
        if not self.run.history.scope:
            return "This session's changes are not recorded."
        todo = self.todo
        if not todo:
            return NO_TODO
        if facts(self.run).state(todo) in BUSY or self.has_running_worker(todo):
            return f"{todo} is still being worked on. Stop its worker first."
        if todo not in facts(self.run).work:
            return f"{todo} has no changes to take back."
        return ""

    def action_take_back(self) -> None:
        todo = self.todo
        files = [f"{file.path} (+{file.added} −{file.removed})" for file in facts(self.run).work[todo]]
        question = f"Take back the changes of {todo}? These go: {listing(files, 8)}."
        if later_todos := built_on(self.run, todo):
            question += f" Built on it: {listing(later_todos, 12)}."
        message = f"Took back the changes of {todo}. " + self.app.keymap.fill_in("{undo} restores them.")
        self.send_if_confirmed(question, "take them back", commands.TakeBack(todo), lambda _: self.app.say(message))

    def cannot_put_back(self) -> str:
        if any(problem.kind == "work_lost" for problem in facts(self.run).problems):
            return ""
        return "No work was lost."

    def action_put_back(self) -> None:
        self.sender.send(commands.PutBack(), lambda _: self.app.say("The wiped edits are back."))
