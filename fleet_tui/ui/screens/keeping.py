"""The keys that take work back, put it back, and commit it."""

from fleet_tui.core import commands
from fleet_tui.core.authorship import built_on
from fleet_tui.core.change import slug
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.text import listing, one_line
from fleet_tui.output.summary import branch_lines
from fleet_tui.ui.keys import bind
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.todo_editing import TodoEditing
from fleet_tui.ui.widgets.prompt import Question

NOT_RECORDED = "This session's changes are not recorded."


class Keeping(TodoEditing[None]):
    BINDINGS = [*bind("put_back", show=True), *bind("take_back commit")]

    def cannot_take_back(self) -> str:
        known = facts(self.run)
        if not (self.run.history.scope and self.todo):
            return "No todo is selected." if self.run.history.scope else NOT_RECORDED
        if known.state(self.todo) in BUSY or any(one.state == "running" for one in known.attempts.get(self.todo, ())):
            return f"{self.todo} is still being worked on. Stop its worker first."
        return "" if self.todo in known.work else f"{self.todo} has no changes to take back."

    def action_take_back(self) -> None:
        app, todo = self.app, self.todo
        files = listing((f"{one.path} (+{one.added} −{one.removed})" for one in facts(self.run).work[todo]), 8)
        others = f" Built on it: {listing(later, 12)}." if (later := built_on(self.run, todo)) else ""

        def take_back(sure: str | None) -> None:
            told = f"Took back the changes of {todo}. " + app.keymap.fill_in("{undo} restores them.")
            if sure:
                self.send(commands.TakeBack(todo), lambda _: app.say(told))

        app.push_screen(
            Confirm(f"Take back the changes of {todo}? These go: {files}.{others}", y="take them back"), take_back
        )

    def cannot_put_back(self) -> str:
        return "" if any(problem.kind == "work_lost" for problem in facts(self.run).problems) else "No work was lost."

    def action_put_back(self) -> None:
        app = self.app
        self.send(commands.PutBack(), lambda _: app.say("The wiped edits are back."))

    def cannot_commit(self) -> str:
        if self.run.history.scope != "all":
            return "A branch can only be made of a run that was recorded in a git repository."
        return "" if self.run.history.totals else "No file has changed."

    def action_commit(self) -> None:
        app, fleet = self.app, self.fleet

        def made(_: None) -> None:
            app.say(
                "\n".join(branch_lines(fleet.run)), "warn" if fleet.run.branch and fleet.run.branch.remarks else "done"
            )

        def commit(name: str) -> None:
            self.send(commands.Commit(name), made, {"branch": name})

        name = self.run.branch.name if self.run.branch else f"fleet/{slug(one_line(self.run.heading, 40))}"
        self.ask(Question("A new branch, with one commit for each done todo", commit, "branch", name))
