"""Words the commits of a branch. A todo's description is its worker's orders, so it is never used."""

import re
from collections.abc import Iterable

from fleet_tui.core.agents import Agent
from fleet_tui.core.branch import YOURS
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, joined, listing, one_line

COPILOT = "Co-authored-by: Copilot <223556219+Copilot@users.noreply.github.com>"
LONGEST_SUBJECT = 72
LONGEST_PROPOSED_SUBJECT = 200
LONGEST_BODY = 4000
_PROPOSAL = re.compile(r"^[ \t>*_`-]*Commit[*_]*:[*_]*[ \t]*(\S.*)$", re.MULTILINE)
_NO_PART_OF_A_BODY = re.compile(r"^(?:```.*|Co-authored-by: Copilot\b.*)$\n?", re.MULTILINE | re.IGNORECASE)


def proposed_in(reply: str) -> str:
    """Return the message that a worker's reply proposes in a `Commit:` line and the lines after it, or nothing."""
    proposals = list(_PROPOSAL.finditer(reply))
    if not proposals:
        return ""
    last = proposals[-1]
    subject = last[1].strip()
    for mark in ("**", "`", '"'):
        if last[0].strip().count(mark) <= 2 and subject.endswith(mark) and last[0].strip(" \t>-").startswith(mark):
            subject = subject.removesuffix(mark)
        elif subject.count(mark) == 2 and subject.startswith(mark) and subject.endswith(mark):
            subject = subject.removeprefix(mark).removesuffix(mark)
    subject = one_line(subject, LONGEST_PROPOSED_SUBJECT)
    body = _NO_PART_OF_A_BODY.sub("", clean(reply[last.end() :][:LONGEST_BODY])).strip()
    return joined(subject, body) if subject else ""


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
    proposals = [proposed_in(agent.reply) for agent in reversed(agents)]
    return next(filter(None, proposals), "")
