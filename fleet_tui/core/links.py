"""Which todos a worker works on. The runtime does not record it, so it is read from evidence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet_tui.core.plan import Plan

_UPDATE = re.compile(r"\bUPDATE\s+[\"`]?todos\b[^;]{0,2000}?\bWHERE\b", re.IGNORECASE)
_IDS = re.compile(r"""\bid["`]?\s*(?:==?\s*('(?:[^']|'')*'|"[^"]*"|\d+)|IN\s*\(([^)]*)\))""", re.IGNORECASE)
_LITERAL = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)"|(\d+)""")
_STATEMENT_END = re.compile(r";\s|\n\s*\n|\bSELECT\b", re.IGNORECASE)
_TOKEN = re.compile(r"\w+(?:[-./]\w+)*")
_WORD = re.compile(r"[^\W_]{3,}")


@dataclass(slots=True)
class Brief:
    """What a worker was told, and which todos it updated itself."""

    name: str = ""
    description: str = ""
    prompt: str = ""
    updated: list[str] = field(default_factory=list)


class Link(NamedTuple):
    todos: tuple[str, ...] = ()
    evidence: str = ""
    certain: bool = False


def updated_ids(text: str) -> list[str]:
    """The ids that UPDATE statements in a prompt or a query name."""
    ids = []
    for update in _UPDATE.finditer(text):
        where = _STATEMENT_END.split(text[update.end() : update.end() + 20_000], maxsplit=1)[0]
        for one, many in _IDS.findall(where):
            ids += [a.replace("''", "'") or b or c for a, b, c in _LITERAL.findall(one or many)]
    return ids


def link(brief: Brief, plan: Plan) -> Link:
    """The todos that the strongest evidence names."""
    if todos := _known(updated_ids(brief.prompt), plan):
        return Link(todos, "its prompt tells it to update the todo", True)
    if brief.name in plan.todos:
        return Link((brief.name,), "it is named after the todo", True)
    if todos := _mentioned(brief.prompt, plan):
        return Link(todos, "its prompt names the todo", True)
    if todos := _known(brief.updated, plan):
        return Link(todos, "it updated the todo", True)
    return _guess(brief, plan)


def _known(ids: Iterable[str], plan: Plan) -> tuple[str, ...]:
    return tuple(todo for todo in dict.fromkeys(ids) if todo in plan.todos)


def _mentioned(prompt: str, plan: Plan) -> tuple[str, ...]:
    odd = [todo for todo in plan.todos if todo and todo in prompt and not _TOKEN.fullmatch(todo)]
    whole = [todo for todo in odd if re.search(rf"(?<![\w-]){re.escape(todo)}(?![\w-])", prompt)]
    named = _known([*_TOKEN.findall(prompt), *whole], plan)
    # A prompt also names what came before and what will follow; the todos that can run now are the job.
    open_now = tuple(todo for todo in named if plan.status(todo) != "done" and not plan.unmet(todo))
    return open_now or named


def _guess(brief: Brief, plan: Plan) -> Link:
    words = set(_WORD.findall(f"{brief.name} {brief.description}".lower()))
    scores = {}
    for todo in plan.todos.values():
        theirs = set(_WORD.findall(f"{todo.id} {todo.title}".lower()))
        if shared := words & theirs:
            scores[todo.id] = len(shared) / len(words | theirs)
    best = max(scores.values(), default=0)
    winners = tuple(todo for todo, score in scores.items() if score == best)
    return Link(winners, "its name resembles the todo") if best >= 0.5 and len(winners) == 1 else Link()
