"""A run as lines, one for each change: for CI and for screen readers."""

import time
from collections.abc import Callable, Hashable, Iterator

from fleet_tui.core.account import SIGN_IN_AGAIN
from fleet_tui.core.advice import advise, shape_line
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.output import summary


class Narrator:
    def __init__(self, current: Callable[[], Run], requests_wait: Callable[[], bool]) -> None:
        self._current, self._requests_wait = current, requests_wait
        self._version = -1
        self._told: dict[Hashable, str] = {}

    @property
    def _run(self) -> Run:
        return self._current()

    def news(self) -> list[str]:
        """What holds now and did not when this was last asked."""
        if self._version == self._run.version:
            return []
        now, before = dict(self._statements()), self._told
        self._version, self._told = self._run.version, now
        fixed = [f"fixed: {line}" for key, line in before.items() if key not in now and line.startswith("problem ")]
        return [one_line(line) for line in [*(v for key, v in now.items() if before.get(key) != v), *fixed]]

    def _statements(self) -> Iterator[tuple[Hashable, str]]:
        run, known = self._run, facts(self._run)
        if run.progress:
            yield "progress", run.progress.partition("…")[0]
        if run.id:
            yield "session", f"session {run.id}"
        if run.account:
            yield "account", f"model {run.current_model}, paid by {run.account.name}"
        if run.quota_warning:
            yield "quota", f"warning: {run.quota_warning}"
        if run.sign_in_refused:
            yield "sign-in", f"warning: {SIGN_IN_AGAIN}"
        yield from ((("notice", notice), f"note: {notice}") for notice in run.notices)
        if run.rights.saved:
            yield "saved", f"allowed by Copilot's saved settings: {', '.join(run.rights.saved)}"
        if awaited := summary.awaited(run):
            wait = f"waiting up to {run.waiting_until - time.time():.0f} s"
            yield "awaited", self._told.get("awaited") or f"still running in the background: {awaited}; {wait}"
        if run.approval or run.tasks:
            yield "plan", f"plan: {run.heading}: {shape_line(run.plan)}"
            yield from ((advice, f"advice: {advice.sentence}") for advice in advise(run.plan, run.cap))
        if run.stage != "goal":
            yield "stage", f"stage: {run.stage}"
        for agent in run.agents:
            if agent.id:
                error = f": {agent.error}" if agent.state == "failed" else ""
                yield ("worker", agent.id), f"worker {agent.name}: {agent.state}{error}"
            if agent.retries:
                yield ("retry", agent.id), f"{agent.label}: model call {agent.retries} failed: {agent.retry_cause}"
        for request in run.requests.values() if self._requests_wait() else ():
            yield request.id, f"{run.agent(request.agent).label} asks: {request.summary}"
        if run.carrying_out:
            yield from ((("todo", todo), f"todo {todo}: {known.state(todo)}") for todo in run.plan.todos)
            for todo, check in run.checks.items():
                if check.state not in ("", "not passed"):
                    times = f" ({check.sent_back} of {run.check_retries})" * (check.state == "sent back")
                    yield ("check", todo), f"check of {todo}: {check.state}{times}"
            for problem in known.problems:
                yield (
                    problem.key,
                    f"problem {problem.kind}{f', {problem.todo}' * bool(problem.todo)}: {problem.message}",
                )
        if run.check:
            yield "check", f"check {run.check.command} {summary.check_result(run)[0]}"
