"""Verification keeps its promises whatever happens, and in whatever order."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from fleet_tui.core.agents import PARENT
from fleet_tui.core.change import Change, deleting, marking
from fleet_tui.core.checks import SETTLED
from fleet_tui.core.plan import Todo
from fleet_tui.core.verification import effects, inputs
from fleet_tui.core.verification.state import Checking, Settled, ToolCall, UnderWay
from tests.support.bench import Bench, name_of

CHECKS = {"a": "one", "b": "one\ntwo", "c": "three", "d": ""}
NEEDS = [("b", "a"), ("c", "d"), ("d", "a")]
MOST_STEPS_TO_REST = 200
todos = st.sampled_from(list(CHECKS))
workers = st.sampled_from(["w1", "w2", "w3"])
agents = st.one_of(st.just(PARENT), workers)
statuses = st.sampled_from(["pending", "in_progress", "done", "blocked"])
commands = st.sampled_from(["", "one", "other", "one\nother"])


class WatchedBench(Bench):
    """It keeps its own account of what has passed, and judges each effect by that."""

    def __init__(self, **rules):
        self.passes = {todo: set() for todo in CHECKS}
        """It has the commands that have passed in each todo's latest run."""
        self.latest_job = {}
        self.files_at_start = {}
        super().__init__(CHECKS, NEEDS, **rules)

    def carry_out(self, effect):
        if isinstance(effect, effects.StartJob):
            for todo in effect.job.todos:
                self.latest_job[todo] = effect.job.number
                if todo not in effect.continued:
                    self.passes[todo] = set()
                    self.files_at_start[todo] = self.run.files.version
        if isinstance(effect, effects.Answer) and not effect.refusal:
            arrival = self.held[effect.ticket]
            if isinstance(arrival, ToolCall):
                self.judge_call(arrival)
        super().carry_out(effect)

    def end_job(self, number, outcome):
        job = self.jobs[number]
        for todo in job.todos:
            if outcome == "passed" and self.latest_job[todo] == number:
                self.passes[todo].add(name_of(job.step))
        super().end_job(number, outcome)

    def steps_of(self, todo):
        review = ("review",) if self.run.needs_review(todo) and todo in self.plan.todos else ()
        return (*self.run.commands_of(todo), *review)

    def may_be_done(self, todo):
        return not self.steps_of(todo) or isinstance(self.state.verdict(todo), Settled)

    def has_its_verdict(self, todo):
        return not self.steps_of(todo) or self.run.check_state(todo) in SETTLED

    def judge_call(self, call):
        """The call is judged by the record as it stands at its answer, since the same step may begin the next check."""
        for todo in (*call.starts, *call.finishes):
            if todo in self.plan.todos:
                assert all(map(self.has_its_verdict, self.plan.graph.before(todo))), f"{todo} went ahead of a check"
        assert all(map(self.has_its_verdict, call.finishes))
        assert not any(self.steps_of(todo) for todo in call.removes)


class AnyOrder(RuleBasedStateMachine):
    bench = None

    @initialize(
        retries=st.integers(0, 1), jobs=st.integers(1, 3), each=st.sampled_from(["", "each"]), reviews=st.booleans()
    )
    def approve(self, retries, jobs, each, reviews):
        self.bench = WatchedBench(retries=retries, jobs=jobs, each=each, reviews=reviews)

    def can_act(self, agent):
        return agent not in self.bench.state.held_agents and agent not in self.bench.stopped

    def exists(self, todo):
        return todo in self.bench.plan.todos

    # The agents

    @rule(agent=agents, todo=todos, how=st.sets(st.sampled_from(["beside_edits", "has_unread", "ends_its_work"])))
    def claim(self, agent, todo, how):
        if self.can_act(agent) and self.exists(todo):
            self.bench.begin_reply(agent)
            self.bench.call(agent, finishes=(todo,), **dict.fromkeys(how, True))

    @rule(agent=agents, todo=todos, what=st.sampled_from(["starts", "removes"]))
    def call(self, agent, todo, what):
        if self.can_act(agent) and self.exists(todo):
            self.bench.call(agent, **{what: (todo,)})

    @rule(agent=agents, todo=todos)
    def end_turn(self, agent, todo):
        if self.can_act(agent):
            self.bench.begin_reply(agent)
            self.bench.stop(agent, todo)

    @rule(worker=workers)
    def edit_files(self, worker):
        self.bench.edit_beside(worker, "file")

    @rule(worker=workers, dies=st.booleans())
    def finish_edits(self, worker, dies):
        if dies:
            self.bench.stopped.add(worker)
        self.bench.finish_edits(worker)

    # The tables, changed by the user or unseen by an agent

    def change(self, change, by_user):
        if by_user:
            self.bench.edit(change)
        else:
            self.bench.slip_through(change)

    @rule(todo=todos, status=statuses, by_user=st.booleans())
    def set_status(self, todo, status, by_user):
        if self.exists(todo):
            self.change(marking(self.bench.plan, status, todo), by_user)

    @rule(todo=todos, commands=commands, by_user=st.booleans())
    def rewrite_check(self, todo, commands, by_user):
        if self.exists(todo):
            self.change(self.bench.rewriting(todo, commands), by_user)

    @rule(todo=todos, status=statuses, by_user=st.booleans())
    def remove_or_add(self, todo, status, by_user):
        if not self.exists(todo):
            self.change(Change(added=(Todo(todo, todo, "Check: `other`", status),)), by_user)
            return
        must_stay = bool(self.bench.steps_of(todo)) and not by_user
        self.change(deleting(self.bench.plan, todo), by_user)
        assert self.exists(todo) == must_stay

    # The keys, the shell and the clock

    @rule(todo=todos, key=st.sampled_from([inputs.CheckAsked, inputs.StopAsked, inputs.AcceptAsked]))
    def press(self, todo, key):
        if self.exists(todo):
            self.bench.feed(key(todo))

    @rule()
    def stop_all(self):
        self.bench.feed(inputs.StopAllAsked())

    @rule(resumed=st.booleans())
    def end_work(self, resumed):
        self.bench.end_work(resumed=resumed)

    @precondition(lambda self: self.bench.jobs)
    @rule(data=st.data(), outcome=st.sampled_from(["passed", "failed", "not allowed"]))
    def end_job(self, data, outcome):
        self.bench.end_job(data.draw(st.sampled_from(sorted(self.bench.jobs))), outcome)

    @precondition(lambda self: self.bench.jobs)
    @rule()
    def pass_oldest_job(self):
        self.bench.end_job(min(self.bench.jobs), "passed")

    @precondition(lambda self: self.bench.timers)
    @rule()
    def run_out_of_time(self):
        self.bench.feed(inputs.TimerRanOut(self.bench.timers.pop(0)))

    # The promises

    @invariant()
    def a_pass_is_for_these_commands_on_the_files_that_it_names(self):
        bench = self.bench
        for todo in bench.plan.todos:
            if bench.run.check_state(todo) == "passed":
                assert set(bench.steps_of(todo)) <= bench.passes[todo]
            if bench.run.check_state(todo) == "passed" and bench.run.commands_of(todo):
                assert bench.run.has_expired(todo) == (bench.files_at_start[todo] != bench.run.files.version)

    @invariant()
    def the_record_says_what_verification_knows(self):
        for todo in self.bench.plan.todos:
            assert self.bench.run.check_state(todo) == self.bench.state.verdict(todo).NAME
            assert self.bench.steps_of(todo) == tuple(map(name_of, self.bench.state.entry(todo).steps))

    @invariant()
    def a_done_todo_has_a_verdict_or_is_getting_one(self):
        for todo in self.bench.plan.todos:
            if self.bench.plan.status(todo) == "done" and not self.bench.may_be_done(todo):
                assert self.bench.run.check_state(todo) in ("checking", "not passed", "cut off")

    @invariant()
    def a_last_try_runs_alone_and_no_more_run_than_allowed(self):
        reviews = self.bench.running.count("review")
        shells = len(self.bench.jobs) - reviews
        assert max(reviews, shells) <= self.bench.state.rules.jobs
        verdicts = [entry.verdict for entry in self.bench.state.entries.values()]
        if any(isinstance(verdict, Checking) and verdict.alone and verdict.job for verdict in verdicts):
            assert shells <= 1

    def teardown(self):
        """Once the replies, the commands and the timers have ended, nobody is held. Every command changes files."""
        bench = self.bench
        if bench is None:
            return
        bench.replies.clear()
        bench.show()
        for step in range(MOST_STEPS_TO_REST):
            if bench.jobs:
                bench.change_files("a check")
                bench.end_job(min(bench.jobs), "passed" if step % 3 else "failed")
            elif bench.timers:
                self.run_out_of_time()
            else:
                break
        assert bench.jobs == {}
        assert bench.held == {}
        assert not any(isinstance(entry.verdict, UnderWay) for entry in bench.state.entries.values())


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    max_examples=int(os.environ.get("TEST_ORDERS", "100")),
    stateful_step_count=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
