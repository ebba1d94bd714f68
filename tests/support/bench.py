"""Verification with no runtime. The bench plays the tables, the files, the agents and the shell.

Its notes go through the real fold, so `bench.run` is what a screen or a report would show.
"""

import itertools
from dataclasses import replace

from fleet_tui.core import fold, notes, updates
from fleet_tui.core.change import Change, deleting, marking
from fleet_tui.core.check_lines import with_check
from fleet_tui.core.checks import NOT_ALLOWED, CommandResult
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.reviews import ReviewResult
from fleet_tui.core.state import Run
from fleet_tui.core.team import Team
from fleet_tui.core.verification import effects, inputs
from fleet_tui.core.verification.machine import advance
from fleet_tui.core.verification.state import Neighbour, ReviewStep, Rules, State, Stop, ToolCall, World

EXIT_CODES = {"passed": 0, "failed": 1, "not allowed": None}


def name_of(step):
    return "review" if isinstance(step, ReviewStep) else step.command


class Bench:
    def __init__(self, checks, needs=(), done=(), reviews=False, **rules):
        """`checks` has each todo's commands, one to a line. `needs` has pairs of a todo and its dependency."""
        self.state = State(Rules(**rules))
        self.run = Run(check_each=self.state.rules.each, check_retries=self.state.rules.retries)
        self.run.team = Team(reviews=reviews)
        self.neighbours = {}
        self.replies = {}
        self.stopped = set()
        self.jobs = {}
        self.stopping = set()
        self.started = []
        """These are the commands of all jobs so far."""
        self.timers = []
        self.held = {}
        self.answers = {}
        self.notices = []
        self._numbers = itertools.count(1)
        todos = [Todo(todo, todo, with_check("", commands)) for todo, commands in checks.items()]
        plan = Plan.of(todos, needs)
        self._set_plan(marking(plan, "done", *done).applied_to(plan))
        self.show()

    @property
    def plan(self):
        return self.run.plan

    def standing(self, todo):
        """Return the todo's status and the name of its verdict."""
        return self.plan.status(todo), self.run.check_state(todo)

    @property
    def running(self):
        return [name_of(job.step) for job in self.jobs.values()]

    # The supervisor's part

    def show(self):
        world = World(
            self.plan,
            files=self.run.files.version,
            changed_by=dict(self.run.files.by_others),
            neighbours=tuple(self.neighbours.values()),
            replies=dict(self.replies),
            stopped=frozenset(self.stopped),
            guarded=True,
            reviews=self.run.team.reviews,
        )
        self.feed(world)

    def feed(self, happened):
        self.state, due = advance(self.state, happened)
        plan = self.plan
        let_through = []
        for effect in due:
            self.carry_out(effect)
            if isinstance(effect, effects.Answer):
                arrival = self.held.pop(effect.ticket)
                if isinstance(arrival, ToolCall) and not effect.refusal:
                    let_through.append(arrival)
        for call in let_through:
            self.make_call(call)
        if self.plan is not plan:
            self.show()

    def carry_out(self, effect):
        match effect:
            case effects.Record():
                self._record(effect.note)
            case effects.Store():
                self._set_plan(effect.change.applied_to(self.plan))
            case effects.Answer():
                self.answers[effect.ticket] = effect
            case effects.StartJob():
                self._start(effect)
            case effects.StopJob():
                self.stopping.add(effect.job)
            case effects.StartTimer():
                self.timers.append(effect.number)
            case effects.Notify():
                self.notices.append(effect.text)

    def _start(self, effect):
        job = effect.job
        self.jobs[job.number] = job
        self.started.append(name_of(job.step))
        if isinstance(job.step, ReviewStep):
            self._record(notes.ReviewBegan(str(job.number), job.todos[0], "", ""))
            return
        began = notes.CheckBegan(str(job.number), list(job.todos), job.step.command, "", True, True)
        self._record(replace(began, continued=list(effect.continued)))

    def _record(self, note):
        fold.apply(self.run, updates.NoteMade(note.TOPIC, note.message))

    def _set_plan(self, plan):
        fold.apply(self.run, updates.TodosRead(plan))

    def make_call(self, call):
        for status, todos in (("in_progress", call.starts), ("done", call.finishes)):
            there = [todo for todo in todos if todo in self.plan.todos]
            self._set_plan(marking(self.plan, status, *there).applied_to(self.plan))
        for todo in call.removes:
            if todo in self.plan.todos:
                self._set_plan(deleting(self.plan, todo).applied_to(self.plan))

    # The agents' part

    def hold(self, arrival):
        self.held[arrival.ticket] = arrival
        self.feed(arrival)
        return arrival.ticket

    def call(self, agent, **what):
        return self.hold(ToolCall(next(self._numbers), agent, **what))

    def claim(self, todo, **more):
        """The todo's worker, which has its name, marks it done. Return the call's ticket."""
        return self.call(todo, finishes=(todo,), **more)

    def stop(self, agent, *todos):
        return self.hold(Stop(next(self._numbers), agent, todos))

    def end_work(self, **more):
        return self.hold(inputs.WorkEnded(next(self._numbers), **more))

    def slip_through(self, change):
        """An agent changes the tables in a way that no hook foresaw."""
        self._set_plan(change.applied_to(self.plan))
        self.show()

    def change_files(self, author):
        self.run.files.changed_by_other(author)
        self.show()

    def edit_beside(self, agent, file):
        """A worker is in the middle of its edits."""
        self.neighbours[agent] = Neighbour(agent, agent, (file,))
        self.change_files(agent)

    def finish_edits(self, agent):
        self.neighbours.pop(agent, None)
        self.show()

    def begin_reply(self, agent):
        self.replies[agent] = next(self._numbers)
        self.show()

    # The shell's part

    def end_job(self, number, outcome):
        job = self.jobs.pop(number)
        if isinstance(job.step, ReviewStep):
            approved = {"passed": True, "failed": False}.get(outcome)
            self._record(notes.ReviewEnded(str(number), job.todos[0], "", approved, "its findings"))
            outcome = "no verdict" if approved is None else outcome
            self.feed(inputs.JobEnded(number, outcome, ReviewResult(approved, "its findings")))
            return
        output = NOT_ALLOWED if outcome == "not allowed" else f"it {outcome}"
        result = CommandResult(job.step.command, EXIT_CODES[outcome], output)
        self._record(notes.CheckEnded(str(number), result.exit_code, output))
        self.feed(inputs.JobEnded(number, outcome, result))

    def end(self, command, outcome="passed"):
        """End the oldest job that runs this command."""
        number = next(job.number for job in self.jobs.values() if name_of(job.step) == command)
        self.end_job(number, outcome)

    def pass_check(self, todo):
        self.claim(todo)
        for command in self.run.commands_of(todo):
            self.end(command)

    # The user's part

    def edit(self, change, **more):
        self.feed(inputs.Edited(change, **more))

    def set_status(self, todo, status):
        self.edit(marking(self.plan, status, todo))

    def rewriting(self, todo, commands):
        """Return the change that gives the todo these commands."""
        old = self.plan.todos[todo]
        return Change(altered=((old, old._replace(description=with_check("", commands))),))
