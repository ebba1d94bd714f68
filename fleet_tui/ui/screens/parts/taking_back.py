"""The key that takes a todo's changes back, or has an agent remove them where that cannot be done."""

from fleet_tui.core import commands
from fleet_tui.core.taking_back import why_not
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.parts.part import NO_TODO, Part
from fleet_tui.ui.views import taking_back


class TakingBack(Part):
    BINDINGS = bind_to_part("take_back")

    def cannot_take_back(self) -> str:
        if not self.todo:
            return NO_TODO
        return why_not(self.run, self.todo, self.app.keymap.fill_in("{retry}"))

    def action_take_back(self) -> None:
        """The dialog opens before its question is known, so that no key that is meant for it lands below."""
        todo = self.todo
        dialog = Confirm(f"Looking at the changes of {todo}…")

        def ask(trial: commands.TakeBackTrial) -> None:
            if not trial.obstacle:
                question = f"Take back the changes of {todo}?"
                dialog.ask(question, taking_back.what_goes(self.run, todo, trial.deleted), y="take them back")
            elif self.run.carrying_out:
                question = f"{todo} cannot be taken back. {trial.obstacle}"
                dialog.ask(question, taking_back.offer(self.run, todo), a="have an agent remove it")
            else:
                dialog.ask(f"{todo} cannot be taken back. {trial.obstacle}", [])

        def answered(key: str | None) -> None:
            if key == "y":
                self.fleet.selection.select_todo(todo)  # It stays selected, for a retry to act on.
                message = f"Took back the changes of {todo}. " + self.app.keymap.fill_in("{undo} restores them.")
                self.sender.send(commands.TakeBack(todo), lambda _: self.app.say(message))
            elif key == "a":
                self.sender.send(commands.HaveRemoved(todo))

        self.app.push_screen(dialog, answered)
        self.app.when_done(self.fleet.session.send(commands.TryTakeBack(todo)), ask, dialog.cancel)
