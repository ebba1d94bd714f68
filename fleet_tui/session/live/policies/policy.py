"""What a policy is given, and the moments at which it can act."""

from typing import Any, NamedTuple

from fleet_tui.core import notes, updates
from fleet_tui.core.agents import Agent, Request
from fleet_tui.core.change import marking
from fleet_tui.core.errors import RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.phase import agents_are_at_work
from fleet_tui.session.live.mail import Mail
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime import talk
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.supervisor import Supervisor
from fleet_tui.session.task_owner import TaskOwner


class Means(NamedTuple):
    connection: Connection
    recording: Recording
    supervisor: Supervisor
    mail: Mail
    tasks: TaskOwner


class Policy:
    def __init__(self, means: Means) -> None:
        self.connection = means.connection
        self.recording = means.recording
        self.supervisor = means.supervisor
        self.mail = means.mail
        self._own_tasks = means.tasks
        self.run = means.connection.run
        self.options = means.connection.options
        self._answers: dict[str, str] = {}
        """It has an entry for each question that is open, which is empty until the user has answered."""

    # The moments

    async def watch(self) -> None:
        """Run for as long as the session is held, or return if there is nothing to do."""

    async def worker_starts(self, worker: Agent) -> str:
        """Return what the worker alone is told before its first call."""
        return ""

    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        """Hold the agent's tool call for as long as needed. Return why it is refused, or nothing."""
        return ""

    def rewritten(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments with which a call that has been let through is made."""
        return arguments

    async def after_call(self, agent: Agent, tool: str, arguments: dict[str, Any], *, has_failed: bool) -> None:
        """Hold the call's result for as long as needed. What is posted to the agent by now goes with it."""

    async def model_call_failed(self, agent: Agent) -> None:
        """Hold the agent for as long as it should not try again."""

    @property
    def keeps_the_run_going(self) -> bool:
        """Say whether the run must not end yet, though no agent is at work."""
        return False

    async def at_the_end(self) -> None:
        """Do what must be done before the run's changes are read, or the session closes."""

    # What several policies do

    async def ask(self, question_id: str, agent: Agent, subject: str, choices: tuple[str, ...]) -> str:
        """Ask the user about an agent. Return nothing if nobody is there, or if the agent ends first."""
        if self.options.unattended:
            return ""
        self._answers[question_id] = ""
        request = Request(question_id, agent.id, "question", subject, self.run.at, choices=choices, freeform=False)
        self.connection.emit(updates.RequestRaised(request))
        await self.connection.wait_until(lambda: question_id not in self.run.requests)
        return self._answers.pop(question_id, "")

    def take_answer(self, request: Request, text: str) -> bool:
        """Take the user's answer if this policy asked the question, and return whether it did."""
        if request.id not in self._answers:
            return False
        self._answers[request.id] = text
        self.connection.emit(updates.RequestAnswered(request.id))
        return True

    async def stop_and_block(self, worker: Agent) -> None:
        plan = self.run.plan
        todos = worker.link.todos if worker.link.certain else ()
        unfinished = [todo for todo in todos if plan.status(todo) in ("pending", "in_progress")]
        with failing_as(RuntimeFault, "A worker could not be stopped"):
            # They are blocked first, or the parent would hand them out again when the worker's end wakes it.
            await self.supervisor.edit(marking(plan, "blocked", *unfinished), by_user=False)
            await talk.stop_worker(self.connection, worker)

    async def halt(self, cause: str, reason: str) -> None:
        """Stop every agent. What is done is still checked and committed, as it would not be if the user stopped it."""
        await self.connection.record(notes.Halted(cause, reason))
        if agents_are_at_work(self.run, facts(self.run).active):
            # The runtime answers only once the parent's hook has, and this may be called from there.
            stopping = self._own_tasks.start(talk.stop_all(self.connection))
            stopping.add_done_callback(lambda _: self.connection.notify())
            await self.connection.wait_until(lambda: self.run.aborted or stopping.done())
