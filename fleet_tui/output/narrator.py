"""Describes a run in plain lines, one for each change, for CI and for screen readers."""

import time
from collections.abc import Callable, Hashable, Iterator

from fleet_tui.core.account import SIGN_IN_AGAIN
from fleet_tui.core.advice import advise, shape_line
from fleet_tui.core.facts import facts
from fleet_tui.core.pause import Pause
from fleet_tui.core.problems import Problem
from fleet_tui.core.reviews import TodoReview
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock, listing, one_line
from fleet_tui.core.waiting import MOST_SECONDS
from fleet_tui.core.worker_models import named_models, with_multiplier
from fleet_tui.output import summary

Statement = tuple[Hashable, str]
"""A key for what a line is about, and the line. A line is printed when it differs from the last one with its key."""


class Narrator:
    def __init__(self, current: Callable[[], Run], requests_wait: Callable[[], bool]) -> None:
        self._current_run = current
        self._requests_wait = requests_wait
        self._version = -1
        self._last_lines: dict[Hashable, str] = {}
        self._told: dict[Hashable, Problem] = {}

    def news(self) -> list[str]:
        """Return a line for each thing that has changed since the last call."""
        run = self._current_run()
        if self._version == run.version:
            return []
        before = self._last_lines
        now = dict(self._statements(run))
        self._version = run.version
        self._last_lines = now
        changed = [line for key, line in now.items() if before.get(key) != line]
        gone = [line for key, line in before.items() if key not in now]
        fixed = [f"fixed: {line}" for line in gone if line.startswith("problem ")]
        return [one_line(line) for line in changed + fixed]

    def _statements(self, run: Run) -> Iterator[Statement]:
        yield from _about_session(run)
        yield from self._about_background(run)
        yield from _about_plan(run)
        yield from _about_agents(run)
        if self._requests_wait():
            yield from _about_requests(run)
        if run.carrying_out:
            yield from _about_todos(run)
            yield from _about_todo_checks(run)
            yield from self._about_problems(run)
        if run.check:
            yield "check", f"check {run.check.command} {summary.check_result(run).how}"

    def _about_background(self, run: Run) -> Iterator[Statement]:
        commands = summary.awaited(run)
        if not commands:
            return
        # The first line is kept, or the countdown in it would print a new one each time.
        line = self._last_lines.get("awaited")
        if not line:
            seconds = run.waiting_until - time.time()
            line = f"still running in the background: {commands}; waiting up to {seconds:.0f} s"
        yield "awaited", line

    def _about_problems(self, run: Run) -> Iterator[Statement]:
        """Only causes are told. None is called fixed because another explains it, or while its todo is checked."""
        known = facts(run)
        causes = set(known.causes)
        standing = [problem for problem in known.problems if problem in causes or problem.key in self._told]
        in_doubt = [problem for problem in self._told.values() if problem.todo in known.checking]
        if not run.progress:  # A record that is still being read passes through problems that are long over.
            self._told = {problem.key: problem for problem in (*in_doubt, *standing)}
        earlier_keys = {line: key for key, line in self._last_lines.items()}
        for problem in self._told.values():
            subject = f"{problem.kind}, {problem.todo}" if problem.todo else problem.kind
            line = f"problem {subject}: {problem.message}"
            # A problem that a new run of its check finds again is no news.
            yield earlier_keys.get(line, problem.key), line


def _about_session(run: Run) -> Iterator[Statement]:
    if run.progress:
        yield "progress", run.progress.partition("…")[0]
    if not run.prompted_at:
        for number, line in run.setup_output.after(0):
            yield ("setup", number), f"setup: {line}"
    if run.worktree:
        yield "worktree", f"worktree {run.worktree.path}, on the branch {run.worktree.name}"
    if run.id:
        yield "session", f"session {run.id}"
    if run.account:
        yield "account", f"model {run.current_model}, paid by {run.account.name}"
    if run.quota_warning:
        yield "quota", f"warning: {run.quota_warning}"
    if run.pause:
        yield "pause", _paused(run.pause)
    elif run.past_pauses and not (run.resumed or run.aborted or run.halt):
        yield "pause", f"the pause is over, after {clock(run.past_pauses[-1].ended - run.past_pauses[-1].began)}"
    if run.sign_in_refused:
        yield "sign-in", f"warning: {SIGN_IN_AGAIN}"
    for notice in run.notices:
        yield ("notice", notice), f"note: {notice}"
    if run.rights.saved:
        yield "saved", f"allowed by Copilot's saved settings: {', '.join(run.rights.saved)}"


def _paused(pause: Pause) -> str:
    """Each try would be a line. Only a long wait is worth its time."""
    is_far_off = pause.until - time.time() > MOST_SECONDS
    return f"paused: {pause.words if is_far_off else pause.reason}"


def _about_plan(run: Run) -> Iterator[Statement]:
    if run.approval or run.tasks:
        yield "plan", f"plan: {run.heading}: {shape_line(facts(run).goal_plan)}"
        for model, todos in named_models(run).items():
            yield ("model", model), f"model {with_multiplier(model, run.offers)} for {listing(todos, 20)}"
        for advice in advise(facts(run).goal_plan, run.cap):
            yield advice, f"advice: {advice.sentence}"
    if run.approval or run.tasks or run.carrying_out:
        for sentence in summary.unreadable_checks(run):
            yield sentence, f"warning: {sentence}"
    if run.stage != "goal":
        yield "stage", f"stage: {run.stage}"


def _about_agents(run: Run) -> Iterator[Statement]:
    for agent in run.agents:
        if agent is not run.parent:
            line = f"worker {agent.name}: {agent.state}"
            if agent.state == "failed":
                line += f": {agent.error}"
            yield ("worker", agent.id), line
        if agent.retries == 1 or (agent.retries and not run.pause):
            yield ("retry", agent.id), f"{agent.label}: model call {agent.retries} failed: {agent.retry_cause}"


def _about_requests(run: Run) -> Iterator[Statement]:
    for request in run.requests.values():
        yield request.id, f"{run.agent(request.agent).label} asks: {request.summary}"


def _about_todos(run: Run) -> Iterator[Statement]:
    known = facts(run)
    for todo in run.plan.todos:
        yield ("todo", todo), f"todo {todo}: {known.state(todo)}"
    for todo in known.removed_by_agents:
        yield ("todo", todo), f"todo {todo}: removed by an agent"


def _about_todo_checks(run: Run) -> Iterator[Statement]:
    for todo, check in run.checks.items():
        if check.review.rounds:
            yield ("review", todo), f"review of {todo}: {_how_it_stands(check.review)}"
        if check.state in ("", "not passed") or not run.commands_of(todo):
            continue
        line = f"check of {todo}: {check.state}"
        if check.state == "sent back":
            line += f" ({check.sent_back} of {run.check_retries})"
        yield ("check", todo), line


def _how_it_stands(review: TodoReview) -> str:
    if review.pause:
        return _paused(review.pause)
    if review.call:
        return "reviewing"
    return "approved" if review.approved else review.result.how
