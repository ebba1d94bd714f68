"""The keys that take changes back, put them back, and commit them."""

from fleet_tui.core import commands
from fleet_tui.core.authorship import built_on
from fleet_tui.core.change import slug
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.text import listing, one_line
from fleet_tui.output.summary import branch_lines
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import NO_TODO, Part
from fleet_tui.ui.widgets.prompt import Question


class ChangeActions(Part):
    BINDINGS = [*bind_to_part("put_back", show=True), *bind_to_part("take_back commit")]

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

    def cannot_commit(self) -> str:
        if self.run.history.scope != "all":
            return "A branch can only be made of a run that was recorded in a git repository."
        return "" if self.run.history.totals else "No file has changed."

    def action_commit(self) -> None:
        def commit(name: str) -> None:
            self.sender.send(commands.Commit(name), lambda _: self._report_branch(), {"branch": name})

        label = "A new branch, with one commit for each done todo"
        self.page.questions.ask(Question(label, commit, "branch", self._suggested_branch()))

    def _suggested_branch(self) -> str:
        if self.run.branch:
            return self.run.branch.name
        return f"fleet/{slug(one_line(self.run.heading, 40))}"

    def _report_branch(self) -> None:
        branch = self.run.branch
        tone = "warn" if branch and branch.remarks else "done"
        self.app.say("\n".join(branch_lines(self.run)), tone)
