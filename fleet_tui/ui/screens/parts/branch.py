"""The key that makes a branch of the run's changes."""

from fleet_tui.core import commands
from fleet_tui.core.change import slug
from fleet_tui.core.text import one_line
from fleet_tui.output.summary import branch_lines
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import Part
from fleet_tui.ui.widgets.prompt import Question


class BranchActions(Part):
    BINDINGS = bind_to_part("commit")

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
