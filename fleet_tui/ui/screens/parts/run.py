"""The keys that stop or pause the whole run, continue it, or start the next one."""

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.pause import BY_THE_USER
from fleet_tui.core.phase import agents_are_at_work
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import Part
from fleet_tui.ui.widgets.prompt import Question


class RunActions(Part):
    BINDINGS = [*bind_to_part("go_on", show=True), *bind_to_part("stop_all pause plan_again")]

    def cannot_stop_all(self) -> str:
        return "" if facts(self.run).running else "Nothing is running."

    def action_stop_all(self) -> None:
        if agents_are_at_work(self.run, facts(self.run).active):
            question = "Stop the parent and every worker? What they have written stays."
        elif self.run.pause:
            question = "Stop waiting, and end the run?"
        elif self.run.waiting_until:
            question = "Stop waiting for the commands in the background?"
        else:
            question = "Stop the check?"
        self.send_if_confirmed(question, "stop all", commands.StopAll())

    def cannot_pause(self) -> str:
        return "" if self.run.pause or agents_are_at_work(self.run, facts(self.run).active) else "No agent is at work."

    def action_pause(self) -> None:
        is_paused = self.run.pause is not None and self.run.pause.reason == BY_THE_USER
        self.sender.send(commands.Continue() if is_paused else commands.PauseAll())

    def cannot_go_on(self) -> str:
        if self.run.fault or self.run.pause or facts(self.run).can_continue:
            return ""
        return "It is running." if facts(self.run).running else "Nothing is left that could continue."

    def action_go_on(self) -> None:
        def opened(_: None) -> None:
            if self.run.reviewable or self.sender.is_pending(commands.Continue):
                return
            if facts(self.run).can_continue:
                self.sender.send(commands.Continue())

        if self.run.pause:
            self.sender.send(commands.Continue())
        else:
            self.sender.send(commands.Open(), opened)

    def cannot_plan_again(self) -> str:
        if self.run.began and not facts(self.run).running:
            return ""
        return "A new plan can be made once this run has ended."

    def action_plan_again(self) -> None:
        draft = "next goal"

        def send(goal: str) -> None:
            self.sender.send(commands.PlanAgain(goal, mentions(goal)), drafts={draft: goal})

        self.page.questions.ask(Question("What is the next goal?", send, draft, completes=True))
