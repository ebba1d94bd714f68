"""Decides which steps run when, and what follows from their results."""

from dataclasses import replace

from fleet_tui.core.checks import TODO_VARIABLE, CommandResult, Result
from fleet_tui.core.verification.effects import StartJob, StartTimer, StopJob
from fleet_tui.core.verification.inputs import JobEnded
from fleet_tui.core.verification.state import (
    AwaitingLastTry,
    Checking,
    CutOff,
    Failed,
    Job,
    Neighbour,
    Occasion,
    Passed,
    Queued,
    Regressed,
    ReviewStep,
    SentBack,
    ShellStep,
    Step,
    Subject,
)
from fleet_tui.core.verification.transition import Transition

NEIGHBOURS_SECONDS = 600
"""A last try waits at most this long for the neighbours to finish."""


# Starting and stopping


def stop_unwanted(step: Transition) -> None:
    """Stop each job whose result no todo waits for. It keeps its place until it has ended, as it may hold a port."""
    for job in list(step.state.jobs.values()):
        if not job.stopping and not _waiting_for(step, job):
            step.state.jobs[job.number] = replace(job, stopping=True)
            step.effects.append(StopJob(job.number))


def _waiting_for(step: Transition, job: Job) -> dict[str, Checking]:
    waiting = {}
    for todo in job.todos:
        verdict = step.state.verdict(todo)
        if isinstance(verdict, Checking) and verdict.job == job.number:
            waiting[todo] = verdict
    return waiting


def start_due(step: Transition) -> None:
    state = step.state
    alone = _next_to_run_alone(step)
    if alone is not None and not _running(step, ShellStep):
        _start(step, _remaining(step, alone)[0], [alone])
    in_line = _in_line(step)
    held_back = _needed_by_busy_repeats(step)
    for todo in in_line:
        if _is_in_a_job(step, todo):
            continue
        next_step = _remaining(step, todo)[0]
        is_kept_quiet = alone is not None and isinstance(next_step, ShellStep)
        if is_kept_quiet or len(_running(step, type(next_step))) >= state.rules.jobs:
            continue
        if not (_repeats(step, todo) and _is_shared(step, next_step)):
            _start(step, next_step, [todo])
        elif next_step in held_back:
            continue
        else:
            sharing = [one for one in in_line if _repeats(step, one) and next_step in _remaining(step, one)]
            _start(step, next_step, sharing)
        held_back = _needed_by_busy_repeats(step)


def _running(step: Transition, kind: type[Step]) -> list[Job]:
    """Reviews are slow and disturb no command, so each kind of step has its own places."""
    return [job for job in step.state.jobs.values() if isinstance(job.step, kind)]


def _next_to_run_alone(step: Transition) -> str | None:
    ready = {}
    for todo, entry in step.state.entries.items():
        verdict = entry.verdict
        if isinstance(verdict, Checking) and verdict.alone:
            return todo
        if isinstance(verdict, AwaitingLastTry):
            at_work = {one.agent for one in step.neighbours_of(verdict.occasion.claimed_by)}
            if verdict.waits_for.isdisjoint(at_work):
                ready[verdict.number] = todo
    return ready[min(ready)] if ready else None


def _in_line(step: Transition) -> list[str]:
    """Return the todos that wait for a job. Those that are between two steps come first."""
    begun = []
    queued = {}
    for todo, entry in step.state.entries.items():
        if isinstance(entry.verdict, Checking) and entry.verdict.job is None:
            begun.append(todo)
        elif isinstance(entry.verdict, Queued):
            queued[entry.verdict.number] = todo
    return begun + [queued[number] for number in sorted(queued)]


def _needed_by_busy_repeats(step: Transition) -> set[Step]:
    """A shared step waits until all who need it are free, so that it runs only once."""
    needed: set[Step] = set()
    for job in step.state.jobs.values():
        for checking in _waiting_for(step, job).values():
            if checking.occasion.repeats:
                needed.update(checking.remaining)
    return needed


def _is_in_a_job(step: Transition, todo: str) -> bool:
    verdict = step.state.verdict(todo)
    return isinstance(verdict, Checking) and verdict.job is not None


def _repeats(step: Transition, todo: str) -> bool:
    verdict = step.state.verdict(todo)
    return isinstance(verdict, Queued | Checking) and verdict.occasion.repeats


def _is_shared(step: Transition, one: Step) -> bool:
    final_round = step.state.final_round
    if final_round is None or isinstance(one, ReviewStep) or TODO_VARIABLE in one.command:
        return False
    return one.command != step.state.rules.each or final_round.each_is_shared


def _remaining(step: Transition, todo: str) -> tuple[Step, ...]:
    entry = step.state.entry(todo)
    return entry.verdict.remaining if isinstance(entry.verdict, Checking) else entry.steps


def _start(step: Transition, one: Step, todos: list[str]) -> None:
    state = step.state
    company = _running(step, ShellStep) if isinstance(one, ShellStep) else []
    job = Job(step.next_number(), one, tuple(todos), had_company=bool(company))
    for other in company:
        state.jobs[other.number] = replace(other, had_company=True)
    state.jobs[job.number] = job
    continued = tuple(todo for todo in todos if isinstance(state.verdict(todo), Checking))
    checks = [_begun(step, todo) for todo in todos]
    for checking in checks:
        step.judge(checking.subject.todo, replace(checking, job=job.number))
    step.effects.append(StartJob(job, checks[0].occasion.claimed_by, continued))


def _begun(step: Transition, todo: str) -> Checking:
    """Return the todo's run. A new one gets its subject now, from the files and the steps as they are."""
    entry = step.state.entry(todo)
    verdict = entry.verdict
    if isinstance(verdict, Checking):
        return verdict
    if not isinstance(verdict, Queued | AwaitingLastTry):
        raise TypeError(f"No check of {todo} is waiting to run.")
    return Checking(
        verdict.occasion,
        Subject(todo, entry.steps, step.state.world.files, entry.attempt),
        remaining=entry.steps,
        alone=isinstance(verdict, AwaitingLastTry),
        neighbours=step.neighbours_of(verdict.occasion.claimed_by),
    )


def stop_waiting(step: Transition, number: int) -> None:
    """The neighbours have had their time."""
    for todo, entry in list(step.state.entries.items()):
        if isinstance(entry.verdict, AwaitingLastTry) and entry.verdict.number == number:
            step.judge(todo, replace(entry.verdict, waits_for=frozenset()))


# Results


def take_result(step: Transition, ended: JobEnded) -> None:
    job = step.state.jobs.pop(ended.job)
    for todo, checking in _waiting_for(step, job).items():
        if ended.outcome == "passed":
            _go_on(step, checking, job.step)
        elif ended.outcome == "failed":
            _failed(step, checking, ended.result, had_company=job.had_company)
        elif isinstance(job.step, ShellStep) and _is_only_proposed(step, todo, job.step):
            _go_on(step, _without(step, checking, job.step), job.step)
        elif _had_passed(step, todo):
            step.judge(todo, CutOff())
        else:
            _give_up(step, checking, ended.result)


def _go_on(step: Transition, checking: Checking, finished: Step) -> None:
    todo = checking.subject.todo
    if remaining := tuple(one for one in checking.remaining if one != finished):
        alone = checking.alone and isinstance(remaining[0], ShellStep)
        step.judge(todo, replace(checking, remaining=remaining, job=None, alone=alone))
        return
    step.judge(todo, Passed(checking.subject))
    step.update(todo, last_pass=checking.subject)
    if checking.occasion.claimed_by is None:
        step.mark(todo, "done")
        step.update(todo, blocked_by_user=False)


def _is_only_proposed(step: Transition, todo: str, one: ShellStep) -> bool:
    """An agent wrote it in place of the required commands, which decide alone if the user declines it."""
    required = step.state.entry(todo).required
    return bool(required) and one.command not in required and one.command != step.state.rules.each


def _without(step: Transition, checking: Checking, declined: ShellStep) -> Checking:
    todo = checking.subject.todo
    entry = step.state.entry(todo)
    steps = tuple(one for one in entry.steps if one != declined)
    step.update(todo, steps=steps, declined=entry.declined | {declined.command})
    return replace(checking, subject=checking.subject._replace(steps=steps))


def _failed(step: Transition, checking: Checking, result: Result, *, had_company: bool) -> None:
    todo = checking.subject.todo
    agent = checking.occasion.claimed_by
    if checking.alone:
        _give_up(step, checking, result)
        return
    by_agent = {one.agent: one for one in (*checking.neighbours, *step.neighbours_of(agent))}
    neighbours = tuple(by_agent.values()) if isinstance(result, CommandResult) else ()
    if agent is not None:
        step.update(todo, failures=(*step.state.entry(todo).failures, agent))
        times = step.state.entry(todo).failures.count(agent)
        if times <= step.state.rules.retries:
            step.judge(todo, SentBack(checking.subject, result, agent, times, neighbours))
            return
    if neighbours or had_company:
        _await_last_try(step, todo, checking.occasion, neighbours)
    else:
        _give_up(step, checking, result)


def _await_last_try(step: Transition, todo: str, occasion: Occasion, neighbours: tuple[Neighbour, ...]) -> None:
    number = step.next_number()
    step.judge(todo, AwaitingLastTry(occasion, number, frozenset(one.agent for one in neighbours)))
    if neighbours:
        step.effects.append(StartTimer(number, NEIGHBOURS_SECONDS))


def _had_passed(step: Transition, todo: str) -> bool:
    """Say whether the todo is done because these same steps once passed."""
    entry = step.state.entry(todo)
    return step.is_done(todo) and entry.last_pass is not None and set(entry.steps) <= set(entry.last_pass.steps)


def _give_up(step: Transition, checking: Checking, result: Result) -> None:
    todo = checking.subject.todo
    last_pass = step.state.entry(todo).last_pass
    if last_pass is not None and _had_passed(step, todo):
        step.judge(todo, Regressed(checking.subject, result, _blamed(step, last_pass)))
    else:
        step.judge(todo, Failed(checking.subject, result))
        step.update(todo, last_pass=None)
        step.mark(todo, "blocked")


def _blamed(step: Transition, last_pass: Subject) -> tuple[str, ...]:
    """Return who has changed files since the pass, earliest first. The todo itself is named only if nobody else is."""
    changed_by = step.state.world.changed_by
    since = sorted((name for name in changed_by if changed_by[name] > last_pass.files), key=changed_by.__getitem__)
    others = [name for name in since if name != last_pass.todo]
    return tuple(others or since)
