"""What follows from the state: why a todo does not run, the outcome, and the cost."""

from functools import cached_property
from typing import Literal

from fleet_tui.core import problems
from fleet_tui.core.account import SIGN_IN_AGAIN
from fleet_tui.core.agents import PARENT
from fleet_tui.core.outages import worker_outage
from fleet_tui.core.records import Check
from fleet_tui.core.standing import BUSY, RETRYABLE, Standing, State
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line, plural

__all__ = ["BUSY", "RETRYABLE", "Facts", "Outcome", "State", "facts"]

Outcome = Literal["running", "complete", "incomplete"]
MOST_ROOTS = 4
NONE_CHECKED = "none checked"
_STOPPING_PROBLEMS = (
    "check_failed",
    "review_failed",
    "over_budget",
    "looping",
    "blocked",
    "worker_failed",
    "orphaned",
    "dispatch_refused",
)


def facts(run: Run) -> "Facts":
    known: Facts | None = run.memo
    if known is None or known.version != run.version:
        known = Facts(run)
        run.memo = known
    return known


class Facts(Standing):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._known_roots: dict[str, tuple[str, ...]] = {}

    # Why a todo does not run

    def why(self, todo: str) -> str:
        """Say why a todo is not running, down to the root cause. Say nothing if it runs or is done."""
        if self.state(todo) != "waiting":
            return self._cause(todo)
        roots = self._roots(todo)
        if not roots:
            return "It waits on a cycle, so it can never start."
        root, *other_roots = roots
        waits = "It waits"
        unmet = self.run.plan.unmet(todo)
        if root not in unmet:
            way = next(needed for needed in unmet if root in self._known_roots[needed])
            waits += f", through {way},"
        if root not in self.run.plan.todos:
            return f"{waits} for {root}, which is not a todo."
        sentences = [f"{waits} for {root} ({self.state(root)})."]
        if self.state(root) in (*RETRYABLE, "dropped"):
            sentences.append(f"{self._cause(root).rstrip('.')}.")
        if len(other_roots) >= MOST_ROOTS:
            other_roots = [*other_roots[: MOST_ROOTS - 1], "more"]
        if other_roots:
            sentences.append(f"It also waits for {listing(other_roots)}.")
        return " ".join(sentences)

    def _roots(self, todo: str) -> tuple[str, ...]:
        """Return the first few todos that this one waits for in the end, the stuck ones first.

        One that is not waiting is its own root. Each is worked out once, so a chain costs no more than its length.
        """
        plan = self.run.plan
        known = self._known_roots
        stack: list[tuple[str, list[str] | None]] = [(todo, None)]
        while stack:
            top, unmet = stack.pop()
            if unmet is not None:  # This is the second visit, after all that it waits for.
                known[top] = self._roots_behind(unmet)
            elif top in known:
                continue
            elif top in plan.todos and self.state(top) == "waiting":
                known[top] = ()  # A cycle finds this when it comes round.
                unmet = plan.unmet(top)
                stack.append((top, unmet))
                stack += [(needed, None) for needed in unmet]
            else:
                known[top] = (top,)
        return known[todo]

    def _roots_behind(self, unmet: list[str]) -> tuple[str, ...]:
        roots = list(dict.fromkeys(root for needed in unmet for root in self._known_roots[needed]))
        if len(roots) > 1 and self.problems:
            roots.sort(key=lambda root: root in self.run.plan.todos and self.state(root) not in RETRYABLE)
        return tuple(roots[: MOST_ROOTS + 1])

    def _cause(self, todo: str) -> str:
        for problem in self.troubled.get(todo, ()):
            if problem.kind in _STOPPING_PROBLEMS:
                return problem.message
        state = self.state(todo)
        if state == "dropped":
            return self._how_it_was_dropped(todo)
        if state == "stopped":
            return "Its worker was stopped."
        if state == "needs you":
            return f"It waits for your answer: {one_line(self._request_of(todo), 200)}"
        if todo in self.run.checks and (pause := self.run.checks[todo].review.pause):
            return f"Its reviewer is paused: {pause.words}"
        if state == "ready" and self.run.pause:
            return "It starts once the pause is over."
        if state == "ready" and self.run.carrying_out:
            return "The parent has not started it yet." if self.running else "The run ended before it was started."
        return ""

    def _how_it_was_dropped(self, todo: str) -> str:
        removal = self.run.taken_back[todo].removal
        if not removal:
            return "You took its changes back."
        if self.run.is_finished(todo):
            return f"You had {removal} remove its changes."
        return f"Its changes stay in the files until {removal} is done."

    def _request_of(self, todo: str) -> str:
        for request in self.run.requests.values():
            if request.check_of == todo:
                return request.summary
        for worker in self.attempts.get(todo, ()):
            if worker.id in self.asking:
                return self.asking[worker.id].summary
        return self.asking[PARENT].summary

    # The outcome

    @cached_property
    def outcome(self) -> Outcome:
        run = self.run
        if self.running:
            return "running"
        if self.cut_off:
            return "incomplete"
        if run.plan.todos:
            is_whole = not run.has_todos_left
        else:
            has_begun = bool(run.began or run.stopped_at or run.workers)
            is_whole = has_begun and not (run.aborted or run.parent.error)
        return "complete" if is_whole else "incomplete"

    @property
    def did_nothing(self) -> bool:
        run = self.run
        made_something = run.plan.todos or run.workers or run.changes or run.parent.files or run.history.totals
        return run.stage == "autopilot_fleet" and self.outcome == "complete" and not made_something

    @property
    def succeeded(self) -> bool:
        if self.outcome != "complete" or self.did_nothing:
            return False
        failing = problems.FAILING_A_BRANCH if self.run.branch else problems.FAILING
        if any(problem.kind in failing for problem in self.problems):
            return False
        return self.run.check is None or self.run.check.passed

    @cached_property
    def can_continue(self) -> bool:
        """Say whether the work stopped short, and telling the parent to continue could get more of it done."""
        run = self.run
        if self.running or not run.began or run.stage == "exit_only":
            return False
        if run.halt == "credits" and not run.resumed:
            return False
        if not run.carrying_out:
            return bool(run.parent.error or run.aborted)
        if self.outcome == "complete":
            return False
        return bool("ready" in self.states.values() or self.interrupted or self.cut_off or self.stop_reason)

    @cached_property
    def trouble(self) -> str:
        """Return words such as `1 problem, holding 3`, or nothing if there is no problem."""
        if not self.causes:
            return ""
        words = plural(len(self.causes), "problem")
        if held := self.held_up(tuple(todo for problem in self.causes for todo in problem.holds_up)):
            words += f", holding {len(held)}"
        return words

    @cached_property
    def headline(self) -> str:
        """Say how the run stands, whatever the agent says."""
        run = self.run
        if self.did_nothing:
            return "Nothing was done: the fleet made no todo, worker or change"
        done, wanted, dropped = self.progress
        parts = [f"{done}/{wanted} done" if wanted else "no todos"]
        if dropped:
            parts.append(f"{dropped} dropped")
        if self.earlier_todos:
            parts.append(f"{len(self.earlier_todos)} earlier")
        if self.removed_by_agents:
            parts.append(f"{len(self.removed_by_agents)} removed by an agent")
        if self.cut_off:
            parts.append(f"{plural(len(self.cut_off), 'worker')} cut off")
        if any(problem.todo or problem.kind != "check_failed" for problem in self.causes):
            parts.append(self.trouble)
        if run.check and not run.check.running:
            parts.append(f"the check {_ending_of(run.check)}")
        return f"{self._outcome_in_words()}: {', '.join(parts + self.assurance)}"

    @cached_property
    def assurance(self) -> list[str]:
        """Say how much of a complete run has been checked, and how much reviewed."""
        run = self.run
        done = [todo.id for todo in self.goal_plan.todos.values() if todo.status == "done"]
        if self.outcome != "complete" or not done:
            return []
        passed = [run.checks[todo] for todo in done if run.check_state(todo) == "passed"]
        checked = [check for check in passed if check.last_pass and not check.weakened_lines]
        reviewed = [check for check in passed if check.review.approved]
        words = []
        if checked:
            words.append(f"{len(checked)} of {len(done)} checked")
        elif run.check is None:
            words.append(NONE_CHECKED)
        if reviewed:
            words.append(f"{len(reviewed)} reviewed")
        return words

    def _outcome_in_words(self) -> str:
        check = self.run.check
        if self.run.pause and self.running:
            return "Paused"
        if self.outcome != "complete":
            return self.outcome.capitalize()
        if check and check.failed:
            return "Complete, but failing its check"
        if self.problems:
            return "Complete, with problems"
        if check and check.cut_off:
            return "Complete, but unchecked"
        return "Complete"

    @cached_property
    def stop_reason(self) -> str:
        """Say what ended the run, if that was not the agent's own choice."""
        run = self.run
        if self.running:
            return ""
        if run.halt_reason:
            return run.halt_reason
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
        if self.outcome == "complete":
            return ""
        if run.halt == "continuations":
            return "Autopilot stopped at its cap on continuations, with work left."
        return "The run was cut short." if run.aborted else ""

    # The cost

    @cached_property
    def tokens(self) -> int | None:
        counted = [agent.tokens for agent in self.run.agents if agent.tokens is not None]
        others = self.run.unassigned_tokens + self.run.spent_on_reviews.tokens
        return sum(counted) + others if counted or others else None

    @property
    def is_out_of_tokens(self) -> bool:
        return self.run.max_tokens is not None and (self.tokens or 0) >= self.run.max_tokens

    @cached_property
    def credits(self) -> float | None:
        counted = [agent.credits for agent in self.run.agents if agent.credits is not None]
        others = self.run.unassigned_credits + self.run.spent_on_reviews.credits
        return sum(counted) + others if counted or others else None

    def elapsed(self, now: float) -> float:
        run = self.run
        if not run.began:
            return 0
        end = now if self.running else run.stopped_at or run.at
        return max(0, end - run.began)


def _ending_of(check: Check) -> str:
    if check.passed:
        return "passed"
    return "failed" if check.failed else "was cut off"
