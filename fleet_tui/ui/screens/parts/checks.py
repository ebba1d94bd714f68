"""The keys that run a check again, do without it, or hand its failure to the parent."""

from fleet_tui.core import commands, messages
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.text import one_line
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.screens.parts.part import Part


class CheckActions(Part):
    BINDINGS = bind_to_part("reconcile accept run_check", show=True)

    def cannot_run_check(self) -> str:
        known = facts(self.run)
        todo = self.todo
        if not (self.run.commands_of(todo) or (todo and self.run.needs_review(todo))):
            return "The selected todo has no check."
        if known.state(todo) in BUSY or todo in known.checking:
            return f"{todo} is being worked on or checked."
        return ""

    def action_run_check(self) -> None:
        self.sender.send(commands.RunCheck(self.todo))

    def cannot_accept(self) -> str:
        check = self.run.checks.get(self.todo)
        if check and (check.weakened_lines or check.state not in ("", "passed", "accepted")):
            return ""
        return "The selected todo has no check that stands in its way."

    def action_accept(self) -> None:
        check = self.run.checks[self.todo]
        obstacle = "without its check"
        if check.weakened_lines:
            obstacle = f"although its check was weakened ({one_line(check.weakened_lines[0], 80)})"
        elif check.was_last_reviewed:
            obstacle = "without a reviewer's approval"
        question = f"Accept {self.todo} as done {obstacle}? The report will say so."
        self.send_if_confirmed(question, "accept it", commands.Accept(self.todo))

    def _request_to_fix(self) -> str:
        return messages.fix_failures(self.run, facts(self.run).failing_checks)

    def cannot_reconcile(self) -> str:
        return "" if self._request_to_fix() else "No check has failed."

    def action_reconcile(self) -> None:
        self.sender.send(commands.Send(self._request_to_fix()))
