"""The keys that steer the parent and the workers, and the screen that shows one pane with them."""

from collections.abc import AsyncIterator, Iterable

from textual.widget import Widget

from fleet_tui.core import commands, messages
from fleet_tui.core.facts import BUSY, RETRYABLE, facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.state import Agent
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import line
from fleet_tui.ui.screens.choice import Choice, Entry
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.keeping import Keeping
from fleet_tui.ui.views.marks import glyph
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.suggestions import Suggestions


class Steering(Keeping):
    BINDINGS = [
        *bind("go_on reconcile retry accept run_check", show=True),
        *bind("message stop stop_all link plan_again"),
    ]

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.suggestions = Suggestions(fleet)

    def foot(self) -> Iterable[Widget]:
        return self.suggestions, *super().foot()

    def ask(self, question: Question) -> None:
        super().ask(question)
        self.prompt.completer = self.suggestions if question.completes else None

    def action_back(self) -> None:
        if not self.suggestions.close():
            super().action_back()

    def addressee(self) -> Agent:
        """A worker that has ended is only woken from its own pane; from the graph, the message is for the parent."""
        agent = self.selection.agent_in(self.run)
        in_its_pane = isinstance(self.focused, LogPane) and self.focused.agent is agent
        return agent if agent and (agent.state == "running" or in_its_pane) else self.run.parent

    def action_message(self) -> None:
        app, agent = self.app, self.addressee()
        draft = "message", agent.id

        def sent(printed: str | None) -> None:
            app.say(printed or f"Sent to {agent.label}." + " Its pane shows when it has read it." * bool(agent.unread))

        def send(text: str) -> None:
            if agent.id:
                self.send(commands.MessageWorker(agent.id, text), sent, {draft: text})
            else:
                self.send(commands.Send(text, mentions(text)), sent, {draft: text})

        label = f"Message {agent.label}" if agent.id else "Message the parent"
        self.ask(Question(label, send, draft, completes=not agent.id))

    def _running_worker(self) -> Agent | None:
        agent = self.selection.agent_in(self.run)
        return agent if agent and agent.id and agent.state == "running" else None

    def cannot_stop(self) -> str:
        running = self._running_worker() or self.todo in facts(self.run).checking
        return "" if running else self.app.keymap.fill_in("No running worker is selected. {stop_all} stops everything.")

    def action_stop(self) -> None:
        if agent := self._running_worker():
            self._once_sure(f"Stop {agent.label}? What it has written stays.", "stop it", commands.StopWorker(agent.id))
        else:
            self._once_sure(f"Stop the check of {self.todo}?", "stop it", commands.StopCheck(self.todo))

    def cannot_run_check(self) -> str:
        if not facts(self.run).commands_of(self.todo):
            return "The selected todo has no check."
        return f"{self.todo} is being worked on or checked." * (
            facts(self.run).state(self.todo) in BUSY or self.todo in facts(self.run).checking
        )

    def action_run_check(self) -> None:
        self.send(commands.RunCheck(self.todo))

    def cannot_accept(self) -> str:
        check = self.run.checks.get(self.todo)
        wrong = check and check.state not in ("", "passed", "accepted")
        return "" if wrong else "The selected todo has no check that stands in its way."

    def action_accept(self) -> None:
        question = f"Accept {self.todo} as done without its check? The report will say so."
        self._once_sure(question, "accept it", commands.Accept(self.todo))

    def cannot_link(self) -> str:
        agent = self.selection.agent_in(self.run)
        return "" if agent and agent.id else self.app.keymap.fill_in("No worker is selected; {next_worker} finds one.")

    def action_link(self) -> None:
        worker, states = self.selection.agent_in(self.run) or self.run.parent, facts(self.run).states

        async def entries() -> AsyncIterator[Entry]:
            for todo in self.run.plan.todos.values():
                about = (one_line(todo.id), "bold"), (f"  {one_line(todo.title)}", "dim")
                yield Entry(f"={todo.id}", line(glyph(states[todo.id]), *about))
            yield Entry("none", line(("  no todo", "italic")))

        def link(choice: str | None) -> None:
            if choice:
                self.send(commands.LinkWorker(worker.id, () if choice == "none" else (choice[1:],)))

        self.app.push_screen(Choice(f"Which todo does {worker.name} work on?", entries, "", ""), link)

    def cannot_stop_all(self) -> str:
        return "" if facts(self.run).running else "Nothing is running."

    def action_stop_all(self) -> None:
        question = "Stop the parent and every worker? What they have written stays."
        if self.run.finishing and self.run.settled:
            question = (
                "Stop waiting for the commands in the background?" if self.run.waiting_until else "Stop the check?"
            )
        self._once_sure(question, "stop all", commands.StopAll())

    def _once_sure(self, question: str, yes: str, command: commands.Command[None]) -> None:
        self.app.push_screen(Confirm(question, y=yes), lambda sure: self.send(command) if sure else None)

    def cannot_retry(self) -> str:
        known, todo = facts(self.run), self.todo
        if not todo:
            return "No todo is selected."
        kinds = {problem.kind for problem in known.troubled.get(todo, ())}
        went_wrong = known.state(todo) in RETRYABLE or kinds & {
            "unverified",
            "regressed",
            "check_failed",
            "dispatch_refused",
            "worker_failed",
        }
        if went_wrong and not any(worker.state == "running" for worker in known.attempts.get(todo, ())):
            return ""
        return f"{todo} is {known.state(todo)}. A todo can be retried once it is blocked, failed, stopped or orphaned."

    def action_retry(self) -> None:
        todo = self.todo
        label, draft = f"Retry {one_line(todo)}: a note for its new worker (optional)", ("retry", todo)

        def retry(note: str) -> None:
            self.send(commands.Retry(todo, note), drafts={draft: note})

        self.ask(Question(label, retry, draft, empty=True))

    def cannot_go_on(self) -> str:
        if self.run.fault or facts(self.run).can_continue:
            return ""
        return "It is running." if facts(self.run).running else "Nothing is left that could continue."

    def action_go_on(self) -> None:
        def opened(_: None) -> None:
            if facts(self.run).can_continue and not (self.run.reviewable or self.on_its_way(commands.Continue)):
                self.send(commands.Continue())

        self.send(commands.Open(), opened)

    def cannot_reconcile(self) -> str:
        return "" if messages.fix_failures(self.run, facts(self.run).failing_checks) else "No check has failed."

    def action_reconcile(self) -> None:
        self.send(commands.Send(messages.fix_failures(self.run, facts(self.run).failing_checks)))

    def cannot_plan_again(self) -> str:
        ended = self.run.began and not facts(self.run).running
        return "" if ended else "A new plan can be made once this run has ended."

    def action_plan_again(self) -> None:
        def send(goal: str) -> None:
            self.send(commands.PlanAgain(goal, mentions(goal)), drafts={"next goal": goal})

        self.ask(Question("What is the next goal?", send, "next goal", completes=True))


class Viewer(Steering):
    """One pane over the whole screen."""

    def __init__(self, fleet: FleetView, pane: Widget) -> None:
        super().__init__(fleet)
        self.pane = pane

    def body(self) -> list[Widget]:
        return [self.pane]
