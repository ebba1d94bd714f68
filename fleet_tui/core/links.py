"""Which todos a worker works on. The runtime does not record it, so it is read from evidence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from fleet_tui.core.plan import Plan

OWN_UPDATE = "it updated the todo"
NAMED_IN_PROMPT = "its prompt names the todo"

_GOES_ON = r"\s*(?:SET|WHERE|AND|OR|CASE|WHEN|ELSE|END|VALUES|[(),']|\w+\s*=)"
_STATEMENT = re.compile(
    r"\b(?:UPDATE(?:\s+OR\s+\w+)?|(REPLACE)\s+INTO)\s+(?:main\.)?[\"`]?todos\b"
    # In a prompt a statement need not end in a semicolon; it ends with its line, unless the next is SQL too.
    rf"((?:'[^']*'|\n(?={_GOES_ON})|(?!\b(?:SELECT|UPDATE)\b)[^;'\n]){{0,20000}})",
    re.IGNORECASE,
)
_CASES = re.compile(r"\bWHEN\s+('(?:[^']|'')*')\s+THEN", re.IGNORECASE)
_FIRST_VALUES = re.compile(r"(?:VALUES|\),)\s*\(\s*('(?:[^']|'')*')", re.IGNORECASE)
_IDS = re.compile(r"""\bid["`]?\s*(?:==?\s*('(?:[^']|'')*'|"[^"]*"|\d+)|IN\s*\(([^)]*)\))""", re.IGNORECASE)
_LITERAL = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)"|(\d+)""")
_TOKEN = re.compile(r"\w+(?:[-./]\w+)*")
_WORD = re.compile(r"[^\W_]{3,}")


@dataclass(slots=True)
class Brief:
    """What a worker was told, and which todos it updated itself."""

    name: str = ""
    description: str = ""
    prompt: str = ""
    updated: list[str] = field(default_factory=list)

    def names_any(self, todos: list[str]) -> bool:
        return any(todo == self.name or todo in self.prompt or todo in self.updated for todo in todos)


class Link(NamedTuple):
    todos: tuple[str, ...] = ()
    evidence: str = ""
    certain: bool = False


def updated_ids(text: str) -> list[str]:
    """The ids that UPDATE statements in a prompt or a query name."""
    literals = []
    for replaces, rest in _STATEMENT.findall(text):
        literals += _FIRST_VALUES.findall(rest) if replaces else [one or many for one, many in _IDS.findall(rest)]
        literals += _CASES.findall(rest)
    return [a.replace("''", "'") or b or c for a, b, c in _LITERAL.findall(" ".join(literals))]


def link(brief: Brief, plan: Plan) -> Link:
    """The todos that the strongest evidence names."""
    if todos := _known(updated_ids(brief.prompt), plan):
        return Link(todos, "its prompt tells it to update the todo", True)
    if brief.name in plan.todos:
        return Link((brief.name,), "it is named after the todo", True)
    if todos := _mentioned(brief.prompt, plan):
        return Link(todos, NAMED_IN_PROMPT, True)
    if todos := _known(brief.updated, plan):
        return Link(todos, OWN_UPDATE, True)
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


@lru_cache(maxsize=8192)
def _words(*texts: str) -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join(texts)[:500].lower()))


def _guess(brief: Brief, plan: Plan) -> Link:
    words = _words(brief.name, brief.description)
    scores = {}
    for todo in plan.todos.values():
        theirs = _words(todo.id, todo.title)
        if shared := words & theirs:
            scores[todo.id] = len(shared) / len(words | theirs)
    best = max(scores.values(), default=0)
    winners = tuple(todo for todo, score in scores.items() if score == best)
    return Link(winners, "its name resembles the todo") if best >= 0.5 and len(winners) == 1 else Link()
