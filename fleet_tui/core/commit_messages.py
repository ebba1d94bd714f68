"""Words the commits of a branch. A todo's description is its worker's orders, so it is never used."""

from collections.abc import Iterable

from fleet_tui.core.agents import Agent
from fleet_tui.core.branch import YOURS
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import joined, listing, one_line

COPILOT = "Co-authored-by: Copilot <223556219+Copilot@users.noreply.github.com>"
LONGEST_SUBJECT = 72


def message_for(run: Run, owners: tuple[str, ...], *, credits_copilot: bool) -> str:
    if owners == (YOURS,):
        return "Review fixes"
    todos = [owner for owner in owners if owner in run.plan.todos]
    messages = [_message_of_todo(run, todo) for todo in todos]
    if not messages:
        text = _proposed_by([run.parent]) or one_line(run.heading, LONGEST_SUBJECT) or "Changes"
    elif len(messages) == 1:
        text = messages[0]
    else:
        subjects = [message.partition("\n")[0] for message in messages]
        text = joined(one_line("; ".join(subjects), LONGEST_SUBJECT), *messages)
    trailers = [f"Todo: {one_line(todo)}" for todo in todos]
    if credits_copilot:
        trailers.append(COPILOT)
    return joined(text, "\n".join(trailers))


def message_for_taking_back(todos: Iterable[str]) -> str:
    return one_line(f"Take back {listing(sorted(set(todos))) or 'earlier changes'}", LONGEST_SUBJECT)


def _message_of_todo(run: Run, todo: str) -> str:
    """A worker that did several todos has proposed one message for them all, which fits none."""
    workers = [worker for worker in facts(run).attempts.get(todo, ()) if len(worker.link.todos) == 1]
    return _proposed_by(workers) or one_line(run.plan.todos[todo].title or todo, LONGEST_SUBJECT)


def _proposed_by(agents: list[Agent]) -> str:
    proposals = [agent.proposed_commit for agent in reversed(agents)]
    return next(filter(None, proposals), "")
