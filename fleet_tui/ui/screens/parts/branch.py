"""The key that opens the preview of the branch."""

from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import Part


class BranchActions(Part):
    BINDINGS = bind_to_part("commit")

    def cannot_commit(self) -> str:
        if self.run.history.scope != "all":
            return "A branch can only be made of a run that was recorded in a git repository."
        return "" if self.run.history.totals or self.run.branch else "No file has changed."

    def action_commit(self) -> None:
        from fleet_tui.ui.screens.branch import BranchPreview  # The first screen does not need it.

        self.app.push_screen(BranchPreview(self.fleet))
