"""Steering the parent and the workers."""

from typing import TYPE_CHECKING

from fleet_tui.core import commands, messages
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import RETRYABLE, facts
from fleet_tui.core.state import Agent, Run
from fleet_tui.core.text import one_line

if TYPE_CHECKING:
    from fleet_tui.ui.app import FleetApp


class FleetActions:
    def __init__(self, app: "FleetApp") -> None:
        self._app = app

    @property
    def _run(self) -> Run:
        return self._app.source.run

    def _addressee(self) -> Agent:
        """A worker that has ended is only woken from its own pane; from the graph, the message is for the parent."""
        agent = self._app.desk.selected_agent(self._run)
        in_its_pane = agent is not None and getattr(self._app.focused, "agent_id", None) == agent.id
        return agent if agent and (agent.state == "running" or in_its_pane) else self._run.parent

    def do_message(self) -> None:
        app, agent = self._app, self._addressee()

        async def send(text: str) -> None:
            await app.command(commands.MessageWorker(agent.id, text) if agent.id else commands.Send(text))
            app.say(f"Sent to {agent.label}." + " Its pane shows when it has read it." * bool(agent.unread))

        label = f"Message {one_line(agent.label)}" if agent.id else "Message the parent"
        app.page.ask(label, send, draft=("message", agent.id))

    def can_stop(self) -> bool:
        agent = self._app.desk.selected_agent(self._run)
        return agent is not None and bool(agent.id) and agent.state == "running"

    def do_stop(self) -> None:
        app, agent = self._app, self._app.desk.selected_agent(self._run)
        if agent is None or not self.can_stop():
            raise Failure(app.keyed("No running worker is selected. {stop_all} stops everything."))
        question = f"Stop {agent.label}? What it has written stays."
        app.page.choose(question, y=("stop it", lambda: app.order(commands.StopWorker(agent.id))))

    def can_stop_all(self) -> bool:
        return facts(self._run).running

    def do_stop_all(self) -> None:
        if not self.can_stop_all():
            raise Failure("Nothing is running.")
        stop = "stop all", lambda: self._app.order(commands.StopAll())
        self._app.page.choose("Stop the parent and every worker? What they have written stays.", y=stop)

    def can_retry(self) -> bool:
        known, todo = facts(self._run), self._app.desk.selected_todo(self._run)
        if todo is None or any(worker.state == "running" for worker in known.attempts.get(todo, ())):
            return False
        kinds = {problem.kind for problem in known.troubled.get(todo, ())}
        return known.state(todo) in RETRYABLE or bool(kinds & {"unverified", "dispatch_refused", "worker_failed"})

    def do_retry(self) -> None:
        app, todo = self._app, self._app.the_todo()
        if not self.can_retry():
            state = facts(self._run).state(todo)
            raise Failure(f"{todo} is {state}. A todo can be retried once it is blocked, failed, stopped or orphaned.")
        label = f"Retry {one_line(todo)}: a note for its new worker (optional)"
        app.page.ask(label, lambda note: app.command(commands.Retry(todo, note)), draft=("retry", todo), empty=True)

    def can_go_on(self) -> bool:
        return self._run.fault is not None or facts(self._run).can_continue

    def do_go_on(self) -> None:
        if not self.can_go_on():
            raise Failure("It is running." if facts(self._run).running else "Nothing is left that could go on.")

        async def go_on() -> None:
            await self._app.command(commands.Open())
            if facts(self._run).can_continue and not self._run.reviewable:
                await self._app.command(commands.Continue())

        self._app.later(go_on)

    def can_reconcile(self) -> bool:
        return self._run.check is not None and self._run.check.failed

    def do_reconcile(self) -> None:
        check = self._run.check
        if check is None or not check.failed:
            raise Failure("No check has failed.")
        self._app.order(commands.Send(messages.reconcile(check)))

    def can_plan_again(self) -> bool:
        return bool(self._run.began) and not facts(self._run).running

    def do_plan_again(self) -> None:
        if not self.can_plan_again():
            raise Failure("A new plan can be made once this run has ended.")
        self._app.page.ask("What is the next goal?", lambda goal: self._app.command(commands.PlanAgain(goal)))
