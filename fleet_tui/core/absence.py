"""Sums up what happened in a fleet while no screen showed it."""

from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock, listing, one_line, plural

MOST_PROBLEMS = 2


def what_happened(run: Run, now: float) -> list[str]:
    """Return a few lines, or none if there is nothing to tell."""
    since = run.unseen_since
    if not since:
        return []
    lines = [*_done(run, since), *_pauses(run, since), *_problems(run), *_what_waits(run)]
    if not facts(run).running and run.stopped_at > since:
        lines.append(f"It has ended. {facts(run).headline}.")
    if not lines:
        return []
    return [f"While you were away, for {clock(max(0, now - since))}:", *lines]


def _done(run: Run, since: float) -> list[str]:
    done = [todo for todo in run.plan.todos if run.plan.status(todo) == "done" and run.status_at.get(todo, 0) > since]
    return [one_line(f"Done: {listing(done)}.")] if done else []


def _pauses(run: Run, since: float) -> list[str]:
    lines = []
    if past := [one for one in run.past_pauses if one.ended > since]:
        seconds = sum(one.ended - max(since, one.began) for one in past)
        reasons = listing(dict.fromkeys(one.reason for one in past))
        lines.append(f"It was paused {plural(len(past), 'time')}, for {clock(seconds)} in all: {reasons}.")
    if run.pause:
        lines.append(f"It is paused now: {run.pause.words}.")
    return lines


def _problems(run: Run) -> list[str]:
    causes = facts(run).causes
    lines = [one_line(f"Problem, {one.todo or one.kind}: {one.message}", 110) for one in causes[:MOST_PROBLEMS]]
    if len(causes) > MOST_PROBLEMS:
        lines.append(f"It has {plural(len(causes) - MOST_PROBLEMS, 'more problem')}.")
    return lines


def _what_waits(run: Run) -> list[str]:
    if run.approval:
        return ["It needs you: the plan waits for your decision."]
    if not run.requests:
        return []
    oldest = next(iter(run.requests.values()))
    count = plural(len(run.requests), "request")
    return [one_line(f"It needs you: {count}, first {run.agent(oldest.agent).label}: {oldest.summary}", 110)]
