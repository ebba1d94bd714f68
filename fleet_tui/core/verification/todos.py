"""What follows when the todos change: their checks, their statuses, or whether they are there at all."""

from dataclasses import replace

from fleet_tui.core import notes
from fleet_tui.core.change import Change
from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.checks import commands_for, is_among
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.reviews import ReviewResult
from fleet_tui.core.verification.effects import Store
from fleet_tui.core.verification.inputs import Edited, Recalled
from fleet_tui.core.verification.state import (
    Accepted,
    AwaitingLastTry,
    Checking,
    CutOff,
    DoneBefore,
    Failed,
    NotPassed,
    Occasion,
    Passed,
    Queued,
    ReviewStep,
    SentBack,
    Settled,
    ShellStep,
    Step,
    Unchecked,
    Verdict,
    World,
)
from fleet_tui.core.verification.transition import Transition


def see(step: Transition, world: World) -> None:
    """Take in how the run stands. Whatever has changed in the todos, an agent has changed."""
    before = step.state.world
    step.state.world = world
    if not world.guarded:
        return
    if not before.guarded:
        _take_stock(step)
        return
    if world.plan is not before.plan:
        _restore_removed(step, before.plan)
        for todo in world.plan.todos.values():
            old = before.plan.todos.get(todo.id)
            if todo != old:
                _changed_by_agent(step, old, todo)
    if (world.reviews, world.done_unreviewed) != (before.reviews, before.done_unreviewed):
        for name in world.plan.todos:
            _update_steps(step, name)


def recall(step: Transition, recalled: Recalled) -> None:
    for todo, entry in recalled.entries.items():
        step.state.entries[todo] = replace(entry, attempt=step.state.entry(todo).attempt)


def approve(step: Transition) -> None:
    """Require the checks that the user was shown, which are those of the todos that are not done."""
    for todo in step.plan.todos.values():
        if todo.status != "done":
            _require(step, todo.id, commands_in(todo.description))
            _update_steps(step, todo.id)


def edit(step: Transition, edited: Edited) -> None:
    change = Change.between(step.plan, edited.change.applied_to(step.plan))
    if not change:
        return
    step.foresee(change)
    if step.state.world.guarded:
        for todo in change.removed:
            _drop(step, todo)
        for todo in change.added:
            _edited(step, None, todo, edited)
        for old, todo in change.altered:
            _edited(step, old, todo, edited)
    # The notes have gone first, so that nobody who reads the record sees a todo done or gone without its reason.
    step.effects.append(Store(change))


def accept(step: Transition, todo: str) -> None:
    step.judge(todo, Accepted())
    step.mark(todo, "done")


def check_if_unverified(step: Transition, todo: str) -> None:
    """Have a done todo checked if nothing says that it may be done. A check that the user stopped is left alone."""
    if step.is_done(todo) and isinstance(step.state.verdict(todo), Unchecked | SentBack | Failed):
        step.queue(todo, Occasion())


def _take_stock(step: Transition) -> None:
    """The work begins, or is taken up again."""
    for todo in [todo for todo in step.state.entries if todo not in step.plan.todos]:
        _forget(step, todo)
    for row in step.plan.todos.values():
        entry = step.state.entry(row.id)
        if entry.dropped_by_user:  # They have brought it back since.
            step.update(row.id, dropped_by_user=False)
        if row.status == "done" and isinstance(entry.verdict, Unchecked) and not entry.required:
            step.judge(row.id, DoneBefore())
        elif _was_set_back(row.status, entry.verdict):
            _reopen(step, row.id)
        _adopt(step, row)


def _was_set_back(status: str, verdict: Verdict) -> bool:
    """A todo that has passed may still be in progress, if the process ended before its call was made."""
    if isinstance(verdict, DoneBefore):
        return status != "done"
    return isinstance(verdict, Settled) and status == "pending"


def _adopt(step: Transition, todo: Todo) -> None:
    """Fix a todo's check as it is first seen, so that no agent can take it away."""
    entry = step.state.entry(todo.id)
    if not (entry.required or entry.dropped_by_user or isinstance(entry.verdict, DoneBefore)):
        _require(step, todo.id, commands_in(todo.description))
    _update_steps(step, todo.id)


def _require(step: Transition, todo: str, commands: tuple[str, ...]) -> None:
    if commands != step.state.entry(todo).required:
        step.update(todo, required=commands, declined=frozenset(), failures=())
        step.record(notes.ChecksRequired({todo: list(commands)}))


def _steps_of(step: Transition, todo: str) -> tuple[Step, ...]:
    entry = step.state.entry(todo)
    description = step.plan.todos[todo].description
    commands = commands_for(entry.required, description, step.state.rules.each, entry.declined)
    world = step.state.world
    return steps_for(commands, is_reviewed=world.reviews and todo not in world.done_unreviewed)


def steps_for(commands: tuple[str, ...], *, is_reviewed: bool) -> tuple[Step, ...]:
    steps: tuple[Step, ...] = tuple(ShellStep(command) for command in commands)
    return (*steps, ReviewStep()) if is_reviewed else steps


def _update_steps(step: Transition, todo: str) -> None:
    """Bring the todo's steps up to date, and take away a verdict that was about other steps."""
    steps = _steps_of(step, todo)
    if steps != step.state.entry(todo).steps:
        step.update(todo, steps=steps)
    verdict = step.state.verdict(todo)
    if isinstance(verdict, Unchecked):
        return
    if steps and isinstance(verdict, Checking) and verdict.subject.steps != steps:
        step.judge(todo, Queued(verdict.occasion, step.next_number()))
    elif _is_about_other_steps(verdict, steps):
        step.judge(todo, Unchecked())


def _is_about_other_steps(verdict: Verdict, steps: tuple[Step, ...]) -> bool:
    if not steps:
        return not isinstance(verdict, DoneBefore | Accepted)
    if isinstance(verdict, Passed):
        return not set(steps) <= set(verdict.subject.steps)
    if not isinstance(verdict, NotPassed):
        return False
    if isinstance(verdict.result, ReviewResult):
        return ReviewStep() not in steps
    commands = [one.command for one in steps if isinstance(one, ShellStep)]
    return not any(is_among(command, [verdict.result.command]) for command in commands)


def _reopen(step: Transition, todo: str) -> None:
    step.judge(todo, Unchecked())
    step.update(todo, attempt=step.state.entry(todo).attempt + 1, last_pass=None)


def _moved(step: Transition, old: Todo, new: Todo) -> None:
    """A status that somebody sets while the todo is being checked must not be overwritten by the check."""
    if new.id not in step.state.entries:
        return
    step.update(new.id, blocked_by_user=False)
    if old.status == "done":
        _reopen(step, new.id)
    elif new.status in ("pending", "blocked"):
        step.cut_off(new.id)
        step.update(new.id, attempt=step.state.entry(new.id).attempt + 1)


def _changed_by_agent(step: Transition, old: Todo | None, new: Todo) -> None:
    if old is None:
        if new.id in step.state.entries:  # it has the id of an earlier todo, whose verdict is not its own
            _reopen(step, new.id)
            step.update(new.id, dropped_by_user=False)
    elif old.status != new.status:
        _moved(step, old, new)
    _adopt(step, new)
    was_done = old is not None and old.status == "done"
    if new.status == "done" and not was_done:
        _became_done(step, new.id)


def _became_done(step: Transition, todo: str) -> None:
    """The runtime lets a call through when its hook fails or is gone, and SQL can do more than can be foreseen."""
    entry = step.state.entry(todo)
    if not entry.steps or isinstance(entry.verdict, Settled):
        return
    if step.state.world.halted:
        if isinstance(entry.verdict, CutOff):
            step.judge(todo, Unchecked())
        return
    step.mark(todo, "in_progress")
    step.queue(todo, Occasion())
    # The check may be another agent's claim, which would not give back the mark that was taken away here.
    for ticket, claim in list(step.state.claims.items()):
        if todo in claim.attempts:
            step.state.claims[ticket] = replace(claim, marks=claim.marks | {todo})


def _restore_removed(step: Transition, before: Plan) -> None:
    """Only the user can drop a todo's check, so a todo that has one is put back."""
    removal = Change.between(before, step.plan)
    kept = []
    for todo in removal.removed:
        if step.state.entry(todo.id).dropped_by_user:
            _forget(step, todo.id)
            continue
        has_check = is_guarded(step, todo.id)
        step.record(notes.TodoRemoved(todo.id, todo.title, by_user=False, had_check=has_check))
        if has_check:
            kept.append(todo)
        else:
            _forget(step, todo.id)
    if kept:
        ids = {todo.id for todo in kept}
        edges = tuple(edge for edge in removal.unlinked if ids.intersection(edge))
        step.store(Change(added=tuple(kept), linked=edges, places=removal.places))


def is_guarded(step: Transition, todo: str) -> bool:
    entry = step.state.entry(todo)
    return bool(entry.steps) and not (entry.dropped_by_user or isinstance(entry.verdict, DoneBefore))


def _forget(step: Transition, todo: str) -> None:
    if todo in step.state.entries:
        _require(step, todo, ())
        _reopen(step, todo)
        step.update(todo, steps=(), blocked_by_user=False)


def _drop(step: Transition, todo: Todo) -> None:
    _forget(step, todo.id)
    step.update(todo.id, dropped_by_user=True)
    step.record(notes.TodoRemoved(todo.id, todo.title, by_user=True, had_check=False))


def _edited(step: Transition, old: Todo | None, new: Todo, edited: Edited) -> None:
    has_moved = old is not None and old.status != new.status
    commands = commands_in(new.description)
    if old is None:
        step.update(new.id, dropped_by_user=False)
    if old is None or commands != commands_in(old.description):
        _require(step, new.id, commands)
        if isinstance(step.state.verdict(new.id), Accepted | DoneBefore | CutOff):
            step.judge(new.id, Unchecked())
        _retry_as_first_try(step, new.id)
    if old is not None and has_moved:
        if isinstance(step.state.verdict(new.id), CutOff):
            step.judge(new.id, Unchecked())
        _moved(step, old, new)
    _adopt(step, new)
    if not (edited.by_user and step.state.entry(new.id).steps):
        return
    if has_moved:
        step.update(new.id, failures=(), blocked_by_user=new.status == "blocked")
        if new.status == "done" and edited.accepts and not _has_passed_on_these_files(step, new.id):
            step.judge(new.id, Accepted())
    check_if_unverified(step, new.id)


def _retry_as_first_try(step: Transition, todo: str) -> None:
    """The tries that were used up were those of another check."""
    verdict = step.state.verdict(todo)
    if isinstance(verdict, AwaitingLastTry):
        step.judge(todo, Queued(verdict.occasion, step.next_number()))


def _has_passed_on_these_files(step: Transition, todo: str) -> bool:
    verdict = step.state.verdict(todo)
    return isinstance(verdict, Passed) and verdict.subject.files == step.state.world.files
