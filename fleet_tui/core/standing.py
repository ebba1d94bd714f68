"""How the run, its workers and its todos stand. `facts` builds its explanations on this."""

from collections import Counter
from functools import cached_property
from typing import Literal, NamedTuple

from fleet_tui.core import checks, problems, shell
from fleet_tui.core.agents import PARENT, Agent, Request
from fleet_tui.core.authorship import BY_PARENT, FileWork, work_by_owner
from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.phase import Phase, phase_of
from fleet_tui.core.plan import Plan
from fleet_tui.core.problems import Problem
from fleet_tui.core.state import Run

State = Literal[
    "waiting", "ready", "running", "needs you", "done", "blocked", "failed", "stopped", "orphaned", "dropped"
]
BUSY = ("running", "needs you")
RETRYABLE = ("blocked", "failed", "stopped", "orphaned")


class Progress(NamedTuple):
    """It counts the todos of the present goal."""

    done: int
    wanted: int
    dropped: int


class Standing:
    """It holds for one version of a run, and works each answer out when that is first asked for."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.version = run.version

    # The run

    @cached_property
    def phase(self) -> Phase:
        return phase_of(self.run, self.active, checking=bool(self.checking))

    @property
    def running(self) -> bool:
        return self.phase != "ended"

    @property
    def ended(self) -> bool:
        """Say whether there was work, beyond planning, and it is over."""
        return self.phase == "ended" and self.run.carrying_out and not self.run.progress

    # The workers

    @cached_property
    def active(self) -> list[Agent]:
        return [worker for worker in self.run.workers.values() if worker.state == "running"]

    @cached_property
    def working(self) -> list[Agent]:
        """Return the active workers that neither wait for the user, nor only report on a todo that is done."""
        return [worker for worker in self.active if worker.id not in self.asking and not self.is_reporting(worker)]

    def is_reporting(self, worker: Agent) -> bool:
        todos = worker.link.todos
        if not todos or worker.woken:
            return False
        if any(self.run.plan.status(todo) not in ("done", "blocked") for todo in todos):
            return False
        return worker.started < min(self.run.status_at.get(todo, 0) for todo in todos)

    @cached_property
    def asking(self) -> dict[str, Request]:
        """Return the oldest waiting request of each agent."""
        return {request.agent: request for request in reversed(self.run.requests.values())}

    @cached_property
    def attempts(self) -> dict[str, list[Agent]]:
        """Return each todo's workers, in the order of their start."""
        attempts: dict[str, list[Agent]] = {}
        for worker in self.run.workers.values():
            for todo in worker.link.todos:
                attempts.setdefault(todo, []).append(worker)
        return attempts

    @cached_property
    def cut_off(self) -> list[Agent]:
        """Return the workers that were stopped or interrupted, and whose work nobody took up afterwards."""
        stopped = [worker for worker in self.run.workers.values() if worker.state in ("cancelled", "interrupted")]
        return [worker for worker in stopped if not self._was_taken_up(worker)]

    def _was_taken_up(self, worker: Agent) -> bool:
        if worker.id in self.run.written_off or worker.is_replaced:
            return True
        if not worker.link.todos:
            return False
        todos = [todo for todo in worker.link.todos if not self.run.is_dropped(todo)]
        if all(self.attempts[todo][-1] is not worker for todo in todos):
            return True
        ended = worker.ended or 0
        return worker.state == "cancelled" and all(self.run.status_at.get(todo, 0) > ended for todo in todos)

    @cached_property
    def work(self) -> dict[str, list[FileWork]]:
        return work_by_owner(self.run)

    def work_for(self, todo: str) -> list[FileWork]:
        """Return the todo's changes. One that had no worker is taken to have those of the parent."""
        return self.work.get(todo if todo in self.attempts else BY_PARENT, [])

    def last_worker_of(self, todo: str) -> str:
        workers = self.attempts.get(todo)
        return workers[-1].id if workers else PARENT

    # The checks

    @cached_property
    def has_checks(self) -> bool:
        if self.run.checks or self.run.check_each or self.run.team.reviews:
            return True
        return any(commands_in(todo.description) for todo in self.run.plan.todos.values())

    @cached_property
    def checks_in_the_plan(self) -> tuple[str, ...]:
        """Return the commands that approving the plan consents to."""
        todos = [todo for todo in self.goal_plan.todos.values() if todo.status != "done"]
        return tuple(dict.fromkeys(command for todo in todos for command in commands_in(todo.description)))

    @cached_property
    def programs_of_the_checks(self) -> tuple[str, ...]:
        todos = [todo.id for todo in self.goal_plan.todos.values() if todo.status != "done"]
        commands = dict.fromkeys(command for todo in todos for command in self.run.commands_of(todo))
        return tuple(dict.fromkeys(program for command in commands for program in shell.programs(command)))

    @cached_property
    def checking(self) -> set[str]:
        return {todo for todo, check in self.run.checks.items() if check.state in checks.UNDER_WAY}

    @property
    def failing_checks(self) -> list[str]:
        kinds = ("check_failed", "regressed", "review_failed", "check_weakened")
        failing = [problem for problem in self.problems if problem.kind in kinds]
        return [problem.todo for problem in failing if problem.todo in self.run.checks]

    # The problems

    @cached_property
    def problems(self) -> list[Problem]:
        return problems.find(problems.Scene(self.run, self.attempts, self.running))

    @cached_property
    def troubled(self) -> dict[str, list[Problem]]:
        """Return the problems of each todo that has any."""
        troubled: dict[str, list[Problem]] = {}
        for problem in self.problems:
            for todo in (problem.todo, *problem.also):
                if todo is not None:
                    troubled.setdefault(todo, []).append(problem)
        return troubled

    @cached_property
    def causes(self) -> list[Problem]:
        """Return the problems without those that only follow from another."""
        explained: set[str | None] = set()
        for problem in self.problems:
            if problem.kind in ("worker_failed", "check_failed", "review_failed", "over_budget", "looping"):
                explained.update((problem.todo, *problem.also))

        def only_follows(problem: Problem) -> bool:
            if problem.kind in ("orphaned", "blocked"):
                return problem.todo in explained
            return problem.kind == "stranded"

        return [problem for problem in self.problems if not only_follows(problem)]

    # The todos

    @cached_property
    def earlier_todos(self) -> set[str]:
        """Return the todos that were finished for earlier goals, and that nobody has taken up since."""
        run = self.run
        if not run.earlier_goals:
            return set()
        last = run.earlier_goals[-1]
        return {todo for todo in last.todos if todo in run.plan.todos and run.status_at.get(todo, 0) <= last.ended_at}

    @cached_property
    def goal_plan(self) -> Plan:
        """Return the plan for the present goal."""
        return self.run.plan.without(self.earlier_todos)

    @property
    def shown_plan(self) -> Plan:
        """Return the plan as the graph has it. While a further goal is planned, that is its own todos alone."""
        return self.run.plan if self.run.carrying_out else self.goal_plan

    @cached_property
    def progress(self) -> Progress:
        plan = self.goal_plan
        dropped = [todo for todo in self.run.dropped if todo in plan.todos]
        return Progress(plan.done, len(plan.todos) - len(dropped), len(dropped))

    @cached_property
    def states(self) -> dict[str, State]:
        return {todo: self.state(todo) for todo in self.run.plan.todos}

    def state(self, todo: str) -> State:
        if self.run.is_dropped(todo):
            return "dropped"
        status = self.run.plan.status(todo)
        if todo in self.checking and status != "done":
            is_asking = any(request.check_of == todo for request in self.run.requests.values())
            return "needs you" if is_asking else "running"
        attempts = self.attempts.get(todo, [])
        if status == "pending" and not attempts:
            return self._unstarted_state(todo)
        active = [worker for worker in attempts if worker.state == "running"]
        if any(worker.id in self.asking for worker in active):
            return "needs you"
        if status == "done":
            return "done"
        if status == "blocked":
            return "blocked"
        if active:
            return "running"
        if status == "in_progress":
            return self._unattended_state(todo, attempts)
        if self._has_problem(todo, "worker_failed") and not self.running:
            return "failed"
        return self._unstarted_state(todo)

    def _unstarted_state(self, todo: str) -> State:
        return "waiting" if self.run.plan.unmet(todo) else "ready"

    def _unattended_state(self, todo: str, attempts: list[Agent]) -> State:
        """The todo is in progress, and no worker runs for it. The parent may be doing it itself."""
        if attempts and self.run.pause and attempts[-1].outage:
            return "ready"
        if attempts and attempts[-1].state == "failed":
            return "failed"
        if attempts and attempts[-1].state == "cancelled":
            return "stopped"
        if self._has_problem(todo, "orphaned"):
            return "orphaned"
        if PARENT in self.asking and not attempts:
            return "needs you"
        return "running"

    def _has_problem(self, todo: str, kind: str) -> bool:
        return any(problem.kind == kind for problem in self.troubled.get(todo, ()))

    @cached_property
    def tally(self) -> Counter[str]:
        """Count the states, for the header and the legend alike. In a fleet, `running` counts workers as panes do."""
        tally = Counter[str](self.states.values())
        if self.run.workers or self.run.stage == "autopilot_fleet":
            taken = {todo for worker in self.working for todo in worker.link.todos}
            unattended = [todo for todo, state in self.states.items() if state == "running" and todo not in taken]
            without_todo = [worker for worker in self.working if not worker.link.todos]
            tally["running"] = len(self.working)
            tally["in progress"] = max(0, len(unattended) - len(without_todo))
        return tally

    @cached_property
    def interrupted(self) -> list[str]:
        """Return the todos in progress that nobody works on. They start again when the user continues."""
        todos = self.run.plan.todos.values()
        return [todo.id for todo in todos if todo.status == "in_progress" and self.state(todo.id) in RETRYABLE]

    def held_up(self, todos: tuple[str, ...]) -> list[str]:
        """Return the unfinished todos that wait behind these."""
        plan = self.run.plan
        unfinished = [todo for todo in todos if plan.status(todo) != "done"]
        behind = plan.graph.behind(unfinished)
        return [todo for todo in behind if plan.status(todo) != "done" and not self.run.is_dropped(todo)]

    @cached_property
    def removed_by_agents(self) -> list[str]:
        removed = self.run.removed
        return [todo for todo in removed if not removed[todo].by_user and todo not in self.run.plan.todos]
