"""The key that puts wiped edits back."""

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import Part


class PuttingBack(Part):
    BINDINGS = bind_to_part("put_back", show=True)

    def cannot_put_back(self) -> str:
        if any(problem.kind == "work_lost" for problem in facts(self.run).problems):
            return ""
        return "No work was lost."

    def action_put_back(self) -> None:
        self.sender.send(commands.PutBack(), lambda _: self.app.say("The wiped edits are back."))
