"""The keys that message, stop, link and retry workers."""

from collections.abc import AsyncIterator

from fleet_tui.core import commands
from fleet_tui.core.agents import Agent
from fleet_tui.core.facts import RETRYABLE, facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.text import one_line
from fleet_tui.ui.bindings import bind_to_part
from fleet_tui.ui.rows import line
from fleet_tui.ui.screens.choice import Choice, Entry
from fleet_tui.ui.screens.parts.part import NO_TODO, Part
from fleet_tui.ui.views.marks import glyph
from fleet_tui.ui.widgets.prompt import Question

_PROBLEMS_TO_RETRY = {"unverified", "regressed", "check_failed", "dispatch_refused", "worker_failed"}
_NO_LINK = "none"
_LINK_PREFIX = "="
"""It stands before a todo's id in the list of links, so that no id can be taken for `_NO_LINK`."""


class WorkerActions(Part):
    BINDINGS = [*bind_to_part("retry", show=True), *bind_to_part("message stop link")]

    def action_message(self) -> None:
        agent = self.target.addressee
        is_worker = bool(agent.id)
        draft = ("message", agent.id)

        def sent(printed: str | None) -> None:
            if printed:
                self.app.say(printed)
            elif agent.unread:
                self.app.say(f"Sent to {agent.label}. Its pane shows when it has read it.")
            else:
                self.app.say(f"Sent to {agent.label}.")

        def send(text: str) -> None:
            if is_worker:
                self.sender.send(commands.MessageWorker(agent.id, text), sent, {draft: text})
            else:
                self.sender.send(commands.Send(text, mentions(text)), sent, {draft: text})

        label = f"Message {agent.label}" if is_worker else "Message the parent"
        self.page.questions.ask(Question(label, send, draft, completes=not is_worker))

    def _worker(self) -> Agent | None:
        """Return the selected agent, unless that is the parent."""
        agent = self.target.agent
        return agent if agent and agent.id else None

    def _running_worker(self) -> Agent | None:
        worker = self._worker()
        return worker if worker and worker.state == "running" else None

    def cannot_stop(self) -> str:
        if self._running_worker() or self.todo in facts(self.run).checking:
            return ""
        return self.app.keymap.fill_in("No running worker is selected. {stop_all} stops everything.")

    def action_stop(self) -> None:
        if worker := self._running_worker():
            question = f"Stop {worker.label}? What it has written stays."
            self.send_if_confirmed(question, "stop it", commands.StopWorker(worker.id))
        else:
            self.send_if_confirmed(f"Stop the check of {self.todo}?", "stop it", commands.StopCheck(self.todo))

    def cannot_link(self) -> str:
        if self._worker():
            return ""
        return self.app.keymap.fill_in("No worker is selected; {next_worker} finds one.")

    def action_link(self) -> None:
        worker = self.target.agent or self.run.parent
        states = facts(self.run).states

        async def entries() -> AsyncIterator[Entry]:
            for todo in self.run.plan.todos.values():
                row = line(glyph(states[todo.id]), (one_line(todo.id), "bold"), (f"  {one_line(todo.title)}", "dim"))
                yield Entry(_LINK_PREFIX + todo.id, row)
            yield Entry(_NO_LINK, line(("  no todo", "italic")))

        def link(choice: str | None) -> None:
            if choice:
                todos = () if choice == _NO_LINK else (choice.removeprefix(_LINK_PREFIX),)
                self.sender.send(commands.LinkWorker(worker.id, todos))

        self.app.push_screen(Choice(f"Which todo does {worker.name} work on?", entries), link)

    def _stalled(self) -> Agent | None:
        """Return the selected agent if it has stalled, or any other that has if the selected todo needs no retry."""
        selected = self.target.agent
        if selected and selected.is_stalled:
            return selected
        stalled = [agent for agent in (self.run.parent, *facts(self.run).active) if agent.is_stalled]
        return stalled[0] if stalled and self._cannot_retry_the_todo() else None

    def cannot_retry(self) -> str:
        return "" if self._stalled() else self._cannot_retry_the_todo()

    def _cannot_retry_the_todo(self) -> str:
        todo = self.todo
        if not todo:
            return NO_TODO
        state = facts(self.run).state(todo)
        problems = facts(self.run).troubled.get(todo, ())
        went_wrong = state in RETRYABLE or any(problem.kind in _PROBLEMS_TO_RETRY for problem in problems)
        if (went_wrong or state == "dropped") and not self.has_running_worker(todo):
            return ""
        return f"{todo} is {state}. A todo can be retried once it is blocked, failed, stopped, orphaned or dropped."

    def action_retry(self) -> None:
        if stalled := self._stalled():
            self.sender.send(commands.RestartStalled(stalled.id), lambda _: self.app.say(f"Restarted {stalled.label}."))
            return
        todo = self.todo
        draft = ("retry", todo)

        def retry(note: str) -> None:
            self.sender.send(commands.Retry(todo, note), drafts={draft: note})

        label = f"Retry {one_line(todo)}: a note for its new worker (optional)"
        self.page.questions.ask(Question(label, retry, draft, empty=True))
