"""Reads from a run what verification needs to be shown of it."""

from fleet_tui.core.agents import Agent
from fleet_tui.core.checks import TodoCheck, is_among
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.tools import relative
from fleet_tui.core.verification.state import (
    Accepted,
    CutOff,
    Entry,
    Failed,
    Neighbour,
    Passed,
    Regressed,
    SentBack,
    Subject,
    Unchecked,
    Verdict,
    World,
)
from fleet_tui.core.verification.todos import steps_for


def world_of(run: Run, waiting: set[str]) -> World:
    """Return how the run stands. Of the agents that have stopped, only those in `waiting` matter."""
    halted = run.aborted or run.resumed or run.joined
    if not facts(run).has_checks:
        return World(run.plan, guarded=run.carrying_out, halted=halted)
    workers = [run.workers[agent] for agent in waiting if agent in run.workers]
    return World(
        run.plan,
        files=run.files.version,
        changed_by=_changed_by(run),
        neighbours=_neighbours(run),
        replies={agent.id: agent.turn_started for agent in (run.parent, *facts(run).active) if agent.in_turn},
        stopped=frozenset(worker.id for worker in workers if worker.state not in ("running", "completed")),
        guarded=run.carrying_out,
        halted=halted,
        dropped=frozenset(run.dropped),
        reviews=run.team.reviews,
        done_unreviewed=frozenset(run.done_unreviewed),
    )


def _changed_by(run: Run) -> dict[str, int]:
    """Name each author of a change as the user knows them: a worker by its todos."""
    changed_by = dict(run.files.by_others)
    for agent_id, version in run.files.by_agent.items():
        agent = run.agent(agent_id)
        for name in agent.link.todos or [agent.name]:
            changed_by[name] = max(version, changed_by.get(name, 0))
    return changed_by


def _neighbours(run: Run) -> tuple[Neighbour, ...]:
    """A worker that waits for the user's answer is as much in the middle of its work as any other."""
    known = facts(run)
    neighbours = []
    for worker in known.active:
        files = _files_of(run, worker)
        if (files or worker.id in run.files.by_agent) and not known.is_reporting(worker):
            started = tuple(other.id for other in known.active if other.started_by == worker.id)
            neighbours.append(Neighbour(worker.id, worker.label, files, started))
    return tuple(neighbours)


def _files_of(run: Run, worker: Agent) -> tuple[str, ...]:
    """Return the files that the worker has changed, and those that it asks to change."""
    files = list(worker.files)
    if request := facts(run).asking.get(worker.id):
        files += [relative(path, run.cwd) for path in request.writes]
    return tuple(dict.fromkeys(files))


def entry_of(run: Run, todo: str) -> Entry:
    """Return what the record says of a todo's check."""
    check = run.checks.get(todo) or TodoCheck()
    commands = run.commands_of(todo)
    steps = steps_for(commands, is_reviewed=run.needs_review(todo))
    passed_commands = tuple(command for command in commands if is_among(command, check.last_pass))
    passed = steps_for(passed_commands, is_reviewed=bool(check.review.approved))
    last_pass = Subject(todo, passed, check.files, attempt=0) if passed else None
    removal = run.removed.get(todo)
    return Entry(
        verdict=_verdict(run, check, Subject(todo, steps, check.files, attempt=0)),
        steps=steps,
        required=check.required,
        declined=frozenset(check.declined),
        last_pass=last_pass,
        dropped_by_user=removal is not None and removal.by_user,
    )


def _verdict(run: Run, check: TodoCheck, subject: Subject) -> Verdict:
    match run.check_state(subject.todo):
        case "":
            return Unchecked()
        case "passed":
            return Passed(subject)
        case "sent back":
            return SentBack(subject, check.result, check.agent, check.sent_back)
        case "failed":
            return Failed(subject, check.result)
        case "regressed":
            return Regressed(subject, check.result, check.blamed)
        case "accepted":
            return Accepted()
        case "checking" | "not passed" | "cut off":
            return CutOff()
