"""What follows from the state: each todo's state and why, the problems, the outcome."""

from collections import Counter
from collections.abc import Container
from functools import cached_property
from typing import Literal

from fleet_tui.core import checks, problems
from fleet_tui.core.account import SIGN_IN_AGAIN
from fleet_tui.core.authorship import FileWork, work_by_owner
from fleet_tui.core.outages import worker_outage
from fleet_tui.core.problems import TAKEN_BACK, Problem
from fleet_tui.core.state import Agent, Request, Run
from fleet_tui.core.text import listing, one_line, plural

State = Literal["waiting", "ready", "running", "needs you", "done", "blocked", "failed", "stopped", "orphaned"]
Outcome = Literal["running", "complete", "incomplete"]
BUSY = ("running", "needs you")
RETRYABLE = ("blocked", "failed", "stopped", "orphaned")
MOST_ROOTS = 4


def facts(run: Run) -> "Facts":
    known: Facts | None = run.memo
    if known is None or known.version != run.version:
        known = run.memo = Facts(run)
    return known


class Facts:
    """Holds for one version of a run, and works each answer out when it is first asked for."""

    def __init__(self, run: Run) -> None:
        self.run, self.version = run, run.version
        self._known_roots: dict[str, tuple[str, ...]] = {}

    @cached_property
    def active(self) -> list[Agent]:
        return [worker for worker in self.run.workers.values() if worker.state == "running"]

    @cached_property
    def running(self) -> bool:
        run = self.run
        ending = run.end_due or run.finishing
        return run.alive and (run.parent.in_turn or not run.settled or ending or bool(self.active or self.checking))

    @property
    def ended(self) -> bool:
        return self.run.carrying_out and not self.running and not self.run.progress

    @cached_property
    def attempts(self) -> dict[str, list[Agent]]:
        """Each todo's workers, in the order of their start."""
        attempts: dict[str, list[Agent]] = {}
        for worker in self.run.workers.values():
            for todo in worker.link.todos:
                attempts.setdefault(todo, []).append(worker)
        return attempts

    def commands_of(self, todo: str) -> list[str]:
        """Its check: the required command, another that its description may have been given since, and every todo's."""
        run, row = self.run, self.run.plan.todos.get(todo)
        required = run.checks[todo].required if todo in run.checks else ""
        found = (required, checks.described(row.description), run.check_each) if row else ()
        return list(dict.fromkeys(filter(None, found)))

    def awaits_check(self, todo: str, exempt: Container[str]) -> bool:
        settled = todo in self.run.checks and self.run.checks[todo].state in checks.SETTLED
        return (
            todo not in exempt
            and not (settled and self.run.plan.status(todo) == "done")
            and bool(self.commands_of(todo))
        )

    @cached_property
    def checking(self) -> set[str]:
        return {todo for todo, check in self.run.checks.items() if check.state in ("checking", "not passed")}

    @cached_property
    def work(self) -> dict[str, list[FileWork]]:
        return work_by_owner(self.run)

    @property
    def failing_checks(self) -> list[str]:
        return [
            problem.todo for problem in self.problems if problem.todo and problem.kind in ("check_failed", "regressed")
        ]

    def changed_since(self, at: float, but: str | None = None) -> list[str]:
        """The todos whose workers may have changed files since; for an agent with no todo, its name."""
        agents = (agent for agent in self.run.agents if agent.changed_at > at)
        names = list(dict.fromkeys(name for agent in agents for name in agent.link.todos or [agent.name]))
        names += ["a revert"] * (self.run.reverted_at > at)
        return [name for name in names if name != but] or names

    @cached_property
    def expired(self) -> list[str]:
        """Done todos whose check passed before later changes."""
        latest, plan = max(self.run.reverted_at, *(agent.changed_at for agent in self.run.agents)), self.run.plan
        passed = (
            todo for todo, one in self.run.checks.items() if one.state in ("passed", "regressed") and one.began < latest
        )
        return [todo for todo in passed if plan.status(todo) == "done" and self.commands_of(todo)]

    @cached_property
    def asking(self) -> dict[str, Request]:
        """The oldest waiting request of each agent."""
        return {request.agent: request for request in reversed(self.run.requests.values())}

    @cached_property
    def problems(self) -> list[Problem]:
        return problems.find(problems.Scene(self.run, self.attempts, self.running))

    @cached_property
    def troubled(self) -> dict[str, list[Problem]]:
        troubled: dict[str, list[Problem]] = {}
        for problem in self.problems:
            for todo in (problem.todo, *problem.also):
                if todo is not None:
                    troubled.setdefault(todo, []).append(problem)
        return troubled

    @cached_property
    def causes(self) -> list[Problem]:
        """The problems without those that only follow from another."""
        follow, first = ("orphaned", "blocked"), ("worker_failed", "check_failed", "over_budget")
        failed = {todo for p in self.problems if p.kind in first for todo in (p.todo, *p.also)}
        return [p for p in self.problems if p.kind != "stranded" and not (p.kind in follow and p.todo in failed)]

    @cached_property
    def trouble(self) -> str:
        """Such as `1 problem, holding 3`."""
        held = len(self.held_up(tuple(t for p in self.causes for t in p.holds_up))) if self.causes else 0
        return plural(len(self.causes), "problem") + f", holding {held}" * bool(held) if self.causes else ""

    @cached_property
    def states(self) -> dict[str, State]:
        return {todo: self.state(todo) for todo in self.run.plan.todos}

    @cached_property
    def working(self) -> list[Agent]:
        """The workers that count as running: they neither wait for the user, nor only report on a todo that is done."""
        return [worker for worker in self.active if worker.id not in self.asking and not self.is_reporting(worker)]

    def is_reporting(self, worker: Agent) -> bool:
        todos = worker.link.todos
        settled = bool(todos) and all(self.run.plan.status(todo) in ("done", "blocked") for todo in todos)
        return settled and worker.started < min(self.run.status_at.get(todo, 0) for todo in todos) and not worker.woken

    @cached_property
    def tally(self) -> Counter[str]:
        """For the header and the legend alike. In a fleet `running` counts workers, as the panes do."""
        tally = Counter[str](self.states.values())
        if self.run.workers or self.run.stage == "autopilot_fleet":
            taken = {todo for worker in self.working for todo in worker.link.todos}
            unworked = sum(state == "running" and todo not in taken for todo, state in self.states.items())
            loose = sum(not worker.link.todos for worker in self.working)
            tally["running"], tally["in progress"] = len(self.working), max(0, unworked - loose)
        return tally

    def state(self, todo: str) -> State:
        status = self.run.plan.status(todo)
        attempts = self.attempts.get(todo, [])
        if todo in self.checking and status != "done":
            return "needs you" if any(one.check_of == todo for one in self.run.requests.values()) else "running"
        if status == "pending" and not attempts:
            return "waiting" if self.run.plan.unmet(todo) else "ready"
        active = [worker for worker in attempts if worker.state == "running"]
        if any(worker.id in self.asking for worker in active):
            return "needs you"
        if status in ("done", "blocked"):
            return "done" if status == "done" else "blocked"
        if active:
            return "running"
        kinds = {problem.kind for problem in self.troubled.get(todo, ())}
        if status == "in_progress":
            if attempts and attempts[-1].state in ("failed", "cancelled"):
                return "failed" if attempts[-1].state == "failed" else "stopped"
            if "orphaned" in kinds:
                return "orphaned"
            return "needs you" if "" in self.asking and not attempts else "running"
        if "worker_failed" in kinds and not self.running:
            return "failed"
        return "waiting" if self.run.plan.unmet(todo) else "ready"

    def held_up(self, todos: tuple[str, ...]) -> list[str]:
        """The unfinished todos that wait behind these."""
        plan = self.run.plan
        unfinished = [todo for todo in todos if plan.status(todo) != "done"]
        return [todo for todo in plan.graph.behind(unfinished) if plan.status(todo) != "done"]

    def _roots(self, todo: str) -> tuple[str, ...]:
        """The first few todos that this one waits for in the end, the stuck ones first.

        One that is not waiting is its own root. Each is worked out once, so a chain costs no more than its length.
        """
        plan, known = self.run.plan, self._known_roots
        stack: list[tuple[str, list[str] | None]] = [(todo, None)]
        while stack:
            top, unmet = stack.pop()
            if unmet is not None:  # the second visit, after all that it waits for
                roots = list(dict.fromkeys([root for needed in unmet for root in known[needed]]))
                if len(roots) > 1 and self.problems:
                    roots.sort(key=lambda root: root in plan.todos and self.state(root) not in RETRYABLE)
                known[top] = tuple(roots[: MOST_ROOTS + 1])
            elif top not in known:
                waiting = top in plan.todos and self.state(top) == "waiting"
                known[top] = () if waiting else (top,)  # nothing is what a cycle finds when it comes round
                if waiting:
                    unmet = plan.unmet(top)
                    stack += [(top, unmet), *((needed, None) for needed in unmet)]
        return known[todo]

    def why(self, todo: str) -> str:
        """Why a todo is not running, down to the root cause. Empty if it runs or is done."""
        if self.state(todo) != "waiting":
            return self._cause(todo)
        if not (roots := self._roots(todo)):
            return "It waits on a cycle, so it can never start."
        root, *rest = roots
        unmet = self.run.plan.unmet(todo)
        way = root if root in unmet else next(needed for needed in unmet if root in self._known_roots[needed])
        through = f", through {way}," if way != root else ""
        if root not in self.run.plan.todos:
            return f"It waits{through} for {root}, which is not a todo."
        names = rest[: MOST_ROOTS - 1] + ["more"] * (len(rest) >= MOST_ROOTS)
        others = f" It also waits for {listing(names)}." if rest else ""
        cause = f" {self._cause(root).rstrip('.')}." if self.state(root) in RETRYABLE else ""
        return f"It waits{through} for {root} ({self.state(root)}).{cause}{others}"

    def _cause(self, todo: str) -> str:
        state = self.state(todo)
        for problem in self.troubled.get(todo, ()):
            if problem.kind in (
                "check_failed",
                "over_budget",
                "blocked",
                "worker_failed",
                "orphaned",
                "dispatch_refused",
            ):
                return problem.message
        if todo in self.run.taken_back and state in ("ready", "waiting"):
            return TAKEN_BACK
        if state == "stopped":
            return "Its worker was stopped."
        if state == "needs you":
            askers = [worker.id for worker in self.attempts.get(todo, ()) if worker.id in self.asking] or [""]
            return f"It waits for your answer: {one_line(self.asking[askers[0]].summary, 200)}"
        if state == "ready" and self.run.carrying_out:
            return "The parent has not started it yet." if self.running else "The run ended before it was started."
        return ""

    @cached_property
    def cut_off(self) -> list[Agent]:
        """Workers that were stopped or interrupted, and whose work nobody took up afterwards."""
        run = self.run

        def taken_up(worker: Agent) -> bool:
            ended, todos = worker.ended or 0, worker.link.todos
            finished_later = bool(todos) and all(run.status_at.get(todo, 0) > ended for todo in todos)
            redone = bool(todos) and all(self.attempts[todo][-1] is not worker for todo in todos)
            return redone or (finished_later and worker.state == "cancelled") or worker.id in run.written_off

        return [w for w in run.workers.values() if w.state in ("cancelled", "interrupted") and not taken_up(w)]

    @cached_property
    def interrupted(self) -> list[str]:
        """Todos in progress that nobody works on: what starts again when the user continues."""
        todos = self.run.plan.todos.values()
        return [todo.id for todo in todos if todo.status == "in_progress" and self.state(todo.id) in RETRYABLE]

    @cached_property
    def can_continue(self) -> bool:
        """The work stopped short, and telling the parent to continue could get more of it done."""
        run = self.run
        if self.running or not run.began or run.stage == "exit_only" or (run.halt == "credits" and not run.resumed):
            return False
        if not run.carrying_out:
            return bool(run.parent.error or run.aborted)
        ready = any(self.state(todo) == "ready" for todo in run.plan.todos)
        return self.outcome != "complete" and bool(ready or self.interrupted or self.cut_off or self.stop_reason)

    @cached_property
    def outcome(self) -> Outcome:
        run = self.run
        if self.running:
            return "running"
        ended_well = bool(run.began or run.stopped_at or run.workers) and not (run.aborted or run.parent.error)
        whole = run.plan.done == len(run.plan.todos) if run.plan.todos else ended_well
        return "complete" if whole and not self.cut_off else "incomplete"

    @property
    def did_nothing(self) -> bool:
        run = self.run
        made = run.plan.todos or run.workers or run.changes or run.parent.files or run.history.totals
        return run.stage == "autopilot_fleet" and self.outcome == "complete" and not made

    @property
    def succeeded(self) -> bool:
        doubted = self.did_nothing or any(problem.kind in problems.FAILING for problem in self.problems)
        return self.outcome == "complete" and not doubted and (self.run.check is None or self.run.check.passed)

    @cached_property
    def headline(self) -> str:
        """How the run stands, whatever the agent says."""
        run = self.run
        total = len(run.plan.todos)
        parts = [f"{run.plan.done}/{total} done" if total else "no todos"]
        if self.cut_off:
            parts.append(f"{plural(len(self.cut_off), 'worker')} cut off")
        if self.trouble and any(problem.todo or problem.kind != "check_failed" for problem in self.causes):
            parts.append(self.trouble)
        if run.check and not run.check.running:
            how = "passed" if run.check.passed else "failed" if run.check.failed else "was cut off"
            parts.append(f"the check {how}")
        if self.did_nothing:
            return "Nothing was done: the fleet made no todo, worker or change"
        word = self.outcome.capitalize()
        if self.outcome == "complete" and run.check and run.check.failed:
            word = "Complete, but failing its check"
        elif self.outcome == "complete" and self.problems:
            word = "Complete, with problems"
        elif self.outcome == "complete" and run.check and run.check.cut_off:
            word = "Complete, but unchecked"
        return f"{word}: {', '.join(parts)}"

    @cached_property
    def stop_reason(self) -> str:
        """What ended the run, if not the agent's own choice."""
        run = self.run
        if self.running:
            return ""
        if run.sign_in_refused:
            return SIGN_IN_AGAIN
        if run.parent.error:
            return f"The model call failed: {one_line(run.parent.error, 400)}"
        if not self.succeeded and (outage := worker_outage(run, self.problems)):
            return outage
        if run.halt == "credits":
            return (
                "The credit limit stopped the run. Workers that were running could finish, and so overshoot it. "
                "Resume with a higher --max-ai-credits to continue."
            )
        if run.halt == "continuations" and self.outcome != "complete":
            return "Autopilot stopped at its cap on continuations, with work left."
        return "The run was cut short." if run.aborted and self.outcome != "complete" else ""

    @cached_property
    def tokens(self) -> int | None:
        known = [agent.tokens for agent in self.run.agents if agent.tokens is not None]
        return sum(known) + self.run.unassigned_tokens if known or self.run.unassigned_tokens else None

    @cached_property
    def credits(self) -> float | None:
        known = [agent.credits for agent in self.run.agents if agent.credits is not None]
        return sum(known) + self.run.unassigned_credits if known or self.run.unassigned_credits else None

    def elapsed(self, now: float) -> float:
        run = self.run
        return max(0, (now if self.running else run.stopped_at or run.at) - run.began) if run.began else 0
