"""Which todos a worker works on. The runtime does not record it, so it is read from evidence."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from fleet_tui.core.advice import files_named
from fleet_tui.core.plan import Plan

CORRECTED = "you said so"
TOLD = "its prompt tells it to update the todo"
NAMED = "it is named after the todo"
OWN_UPDATE = "it updated the todo"
FIRM = (CORRECTED, TOLD, NAMED)
"""Evidence that nothing learnt later can outweigh."""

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
_AS_ID = re.compile(
    r"\b(?:todo|task|item)s?(?:[ _]ids?)?(?: is| are)?[\s:=#]+((?:[`'\"]?\w[\w./-]*[`'\"]?(?:, (?:and )?| and ))*\S+)"
    r"|\bid[\s:=]+[`'\"]?(\S+)|[`'\"*]([^\W\d]\w*)[`'\"*]|\b[Tt]he (\w+) todo\b",
    re.IGNORECASE,
)
_ASSIGNED = re.compile(
    r"\b(?:your (?:todo|task)(?: id)?(?: is|:)|(?:you own|do|handle|work on|complete) (?:the )?(?:todo|task))"
    r"[\s:#]+(\S+)|\b(?:you own|do|handle|work on) [`'\"]?([^\W\d][\w-]*)[`'\"]?(?:[.:;,]|$)",
    re.IGNORECASE,
)
_CLAIM = re.compile(r"status\s*=\s*'in_progress'", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]{3,}")


@dataclass(slots=True)
class Brief:
    """What a worker was told, which todos it updated itself, and the first files that it wrote."""

    name: str = ""
    description: str = ""
    prompt: str = ""
    updated: list[str] = field(default_factory=list)
    wrote: list[str] = field(default_factory=list)

    def names_any(self, todos: list[str]) -> bool:
        return any(todo == self.name or todo in self.prompt or todo in self.updated for todo in todos)


class Link(NamedTuple):
    todos: tuple[str, ...] = ()
    evidence: str = ""
    certain: bool = False


class Claims(NamedTuple):
    """The todos that were set in progress as some workers were started, and that no better evidence gives away."""

    todos: Sequence[str] = ()
    workers: int = 0
    place: int = 0
    """This worker's, among them."""
    same_reply: bool = False


def updated_ids(text: str) -> list[str]:
    """The ids that UPDATE statements in a prompt or a query name."""
    literals = []
    for replaces, rest in _STATEMENT.findall(text):
        literals += _FIRST_VALUES.findall(rest) if replaces else [one or many for one, many in _IDS.findall(rest)]
        literals += _CASES.findall(rest)
    return [a.replace("''", "'") or b or c for a, b, c in _LITERAL.findall(" ".join(literals))]


def claimed_ids(query: str) -> list[str]:
    """The todos that a query sets in progress."""
    statements = (match[0] for match in _STATEMENT.finditer(query) if "in_progress" in match[0])
    return [
        todo for one in statements if _CLAIM.search(re.split(r"(?i)\bWHERE\b", one)[0]) for todo in updated_ids(one)
    ]


def own_link(brief: Brief, plan: Plan) -> Link | None:
    """From the worker's own brief and deeds, which outweigh what happened around it."""
    if todos := _known(updated_ids(brief.prompt), plan):
        return Link(todos, TOLD, True)
    if brief.name in plan.todos:
        return Link((brief.name,), NAMED, True)
    if todos := _known(brief.updated, plan):
        return Link(todos, OWN_UPDATE, True)
    return None


def link(brief: Brief, plan: Plan, was_done: Callable[[str], bool], claims: Claims) -> Link:
    """The todos that the strongest evidence names. `was_done` tells how a todo stood when the worker started."""
    if own := own_link(brief, plan):
        return own
    claimed = _known(claims.todos, plan)
    if claims.same_reply and len(claimed) == claims.workers == 1:
        return Link(claimed, "the reply that started it claimed the todo", True)
    # A prompt also names what came before and what will follow; the todos that can run now are the job.
    assigned = _known(_tokens_in(_ASSIGNED, brief.prompt), plan)
    named = [todo for todo in _known([*assigned, *_mentioned(brief.prompt, plan)], plan) if not was_done(todo)]
    can_run = [todo for todo in named if todo in assigned or all(map(was_done, plan.graph.needs[todo]))]
    if todos := [todo for todo in named if todo in claimed] or can_run:
        return Link(tuple(todos), "its prompt names the todo", True)
    candidates = claimed or [todo for todo in plan.todos if not was_done(todo)]
    if todo := _by_files(brief, plan, candidates):
        return Link((todo,), "it has the same files as the todo")
    if todo := _by_words(brief, plan, candidates, least=0.1 if claimed else 0.5):
        return Link((todo,), "its name resembles the todo")
    if claimed and len(claimed) == claims.workers:
        return Link((claimed[claims.place],), "the todo was claimed just before it started")
    return Link(tuple(named), "its prompt names the todo, which could not start yet") if len(named) == 1 else Link()


def _known(ids: Iterable[str], plan: Plan) -> tuple[str, ...]:
    return tuple(todo for todo in dict.fromkeys(ids) if todo in plan.todos)


def _tokens_in(pattern: re.Pattern[str], prompt: str) -> list[str]:
    return [token for groups in pattern.findall(prompt) for token in _TOKEN.findall(" ".join(groups))]


def _mentioned(prompt: str, plan: Plan) -> tuple[str, ...]:
    odd = [todo for todo in plan.todos if todo and todo in prompt and not _TOKEN.fullmatch(todo)]
    whole = [todo for todo in odd if re.search(rf"(?<![\w-]){re.escape(todo)}(?![\w-])", prompt)]
    # An id that is a number or a word may be just that. It counts only where it is used as an id.
    distinct = [token for token in _TOKEN.findall(prompt) if not (token.isalpha() or token.replace(".", "").isdigit())]
    return _known([*distinct, *_tokens_in(_AS_ID, prompt), *whole], plan)


@lru_cache(maxsize=8192)
def _words(*texts: str) -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join(texts)[:500].lower()))


def _best(scores: dict[str, float], least: float) -> str | None:
    best = max(scores.values(), default=0)
    winners = [todo for todo, score in scores.items() if score == best]
    return winners[0] if best >= least and len(winners) == 1 else None


def _by_words(brief: Brief, plan: Plan, candidates: Sequence[str], least: float) -> str | None:
    words = _words(brief.name, brief.description)
    theirs = {todo: _words(todo, plan.todos[todo].title) for todo in candidates} if words else {}
    return _best({todo: len(words & own) / len(words | own) for todo, own in theirs.items()}, least)


@lru_cache(maxsize=8192)
def _file_names(text: str) -> frozenset[str]:
    return frozenset(path.rpartition("/")[2].lower() for path in files_named(text))


def _by_files(brief: Brief, plan: Plan, candidates: Sequence[str]) -> str | None:
    """The files that its prompt names or that it wrote, against those that a todo names or is named like."""
    names = _file_names(brief.prompt) | {path.rpartition("/")[2].lower() for path in brief.wrote}
    stems = {name.partition(".")[0].replace("_", "-") for name in names}
    scores: dict[str, float] = {}
    for todo in (plan.todos[todo] for todo in candidates if names):
        scores[todo.id] = len(names & _file_names(f"{todo.title} {todo.description}"))
        scores[todo.id] += todo.id.lower().replace("_", "-") in stems
    return _best(scores, 1)
