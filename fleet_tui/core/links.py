"""Finds the todos that a worker works on. The runtime does not record it, so it is read from evidence."""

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
"""Nothing that is learnt later can outweigh this evidence."""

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
        """Tell whether it names one of these todos, so that the worker's link may depend on them."""
        return any(todo == self.name or todo in self.prompt or todo in self.updated for todo in todos)


class Link(NamedTuple):
    todos: tuple[str, ...] = ()
    evidence: str = ""
    certain: bool = False


class Claims(NamedTuple):
    """The todos that were set in progress as some workers were started, and that no better evidence gives away."""

    todos: Sequence[str] = ()
    workers: int = 0
    """The number of workers that were started together and have no better evidence."""
    place: int = 0
    """This worker's position among them."""
    same_reply: bool = False
    """The reply that claimed the todos also started the workers."""


def updated_ids(text: str) -> list[str]:
    """Return the ids of the todos that the UPDATE and REPLACE statements in a prompt or a query name."""
    literals = []
    for is_replace, body in _STATEMENT.findall(text):
        if is_replace:
            literals += _FIRST_VALUES.findall(body)
        else:
            literals += [single or listed for single, listed in _IDS.findall(body)]
        literals += _CASES.findall(body)
    ids = []
    for single_quoted, double_quoted, number in _LITERAL.findall(" ".join(literals)):
        if single_quoted:
            ids.append(single_quoted.replace("''", "'"))
        else:
            ids.append(double_quoted or number)
    return ids


def claimed_ids(query: str) -> list[str]:
    """Return the todos that a query sets in progress."""
    ids = []
    for match in _STATEMENT.finditer(query):
        statement = match[0]
        if "in_progress" not in statement:
            continue
        before_where = re.split(r"(?i)\bWHERE\b", statement)[0]
        if _CLAIM.search(before_where):
            ids += updated_ids(statement)
    return ids


def own_link(brief: Brief, plan: Plan) -> Link | None:
    """Return the link that the worker's own brief and queries give. They outweigh what happened around it."""
    if todos := _in_plan(updated_ids(brief.prompt), plan):
        return Link(todos, TOLD, certain=True)
    if brief.name in plan.todos:
        return Link((brief.name,), NAMED, certain=True)
    if todos := _in_plan(brief.updated, plan):
        return Link(todos, OWN_UPDATE, certain=True)
    return None


def link(brief: Brief, plan: Plan, was_done: Callable[[str], bool], claims: Claims) -> Link:
    """Return the link that the strongest evidence gives. `was_done` tells how a todo stood when the worker started."""
    if own := own_link(brief, plan):
        return own
    claimed = _in_plan(claims.todos, plan)
    if claims.same_reply and len(claimed) == 1 and claims.workers == 1:
        return Link(claimed, "the reply that started it claimed the todo", certain=True)

    # A prompt also names what came before and what will follow; the todos that can run now are the job.
    assigned = _in_plan(_tokens_in(_ASSIGNED, brief.prompt), plan)
    in_prompt = _in_plan([*assigned, *_mentioned(brief.prompt, plan)], plan)
    named = [todo for todo in in_prompt if not was_done(todo)]
    job = [todo for todo in named if todo in claimed]
    if not job:
        job = [todo for todo in named if todo in assigned or all(map(was_done, plan.graph.needs[todo]))]
    if job:
        return Link(tuple(job), "its prompt names the todo", certain=True)

    candidates = claimed or [todo for todo in plan.todos if not was_done(todo)]
    if todo := _best_by_files(brief, plan, candidates):
        return Link((todo,), "it has the same files as the todo")
    least_likeness = 0.1 if claimed else 0.5
    if todo := _best_by_words(brief, plan, candidates, least_likeness):
        return Link((todo,), "its name resembles the todo")
    if claimed and len(claimed) == claims.workers:
        return Link((claimed[claims.place],), "the todo was claimed just before it started")
    if len(named) == 1:
        return Link(tuple(named), "its prompt names the todo, which could not start yet")
    return Link()


def _in_plan(ids: Iterable[str], plan: Plan) -> tuple[str, ...]:
    """Return the ids that the plan has, each once."""
    return tuple(todo for todo in dict.fromkeys(ids) if todo in plan.todos)


def _tokens_in(pattern: re.Pattern[str], prompt: str) -> list[str]:
    """Return the tokens that the pattern's groups capture in a prompt."""
    tokens = []
    for groups in pattern.findall(prompt):
        tokens += _TOKEN.findall(" ".join(groups))
    return tokens


def _mentioned(prompt: str, plan: Plan) -> tuple[str, ...]:
    """Return the todos whose ids stand in a prompt."""
    # An id that is a number or a word may be just that. It counts only where it is used as an id.
    distinctive = [token for token in _TOKEN.findall(prompt) if not _is_word_or_number(token)]
    used_as_ids = _tokens_in(_AS_ID, prompt)
    # An id that is no token, such as one with a space in it, has to be searched for.
    irregular = [todo for todo in plan.todos if todo and todo in prompt and not _TOKEN.fullmatch(todo)]
    standing_alone = [todo for todo in irregular if re.search(rf"(?<![\w-]){re.escape(todo)}(?![\w-])", prompt)]
    return _in_plan(distinctive + used_as_ids + standing_alone, plan)


def _is_word_or_number(token: str) -> bool:
    return token.isalpha() or token.replace(".", "").isdigit()


def _sole_best(scores: dict[str, float], least: float) -> str | None:
    """Return the todo with the highest score, unless that is below `least` or another todo has it too."""
    best = max(scores.values(), default=0)
    winners = [todo for todo, score in scores.items() if score == best]
    if best >= least and len(winners) == 1:
        return winners[0]
    return None


@lru_cache(maxsize=8192)
def _words(*texts: str) -> frozenset[str]:
    start = " ".join(texts)[:500]
    return frozenset(_WORD.findall(start.lower()))


def _best_by_words(brief: Brief, plan: Plan, candidates: Sequence[str], least: float) -> str | None:
    """Compare the words of the worker's name and description with those of each todo's id and title."""
    worker_words = _words(brief.name, brief.description)
    if not worker_words:
        return None
    scores = {}
    for todo in candidates:
        todo_words = _words(todo, plan.todos[todo].title)
        scores[todo] = len(worker_words & todo_words) / len(worker_words | todo_words)
    return _sole_best(scores, least)


def _file_name(path: str) -> str:
    return path.rpartition("/")[2].lower()


@lru_cache(maxsize=8192)
def _file_names(text: str) -> frozenset[str]:
    return frozenset(_file_name(path) for path in files_named(text))


def _best_by_files(brief: Brief, plan: Plan, candidates: Sequence[str]) -> str | None:
    """Compare the files that the worker wrote or its prompt names with those that each todo names or is named like."""
    names = _file_names(brief.prompt) | {_file_name(path) for path in brief.wrote}
    if not names:
        return None
    stems = {name.partition(".")[0].replace("_", "-") for name in names}
    scores: dict[str, float] = {}
    for todo in candidates:
        row = plan.todos[todo]
        scores[todo] = len(names & _file_names(f"{row.title} {row.description}"))
        if todo.lower().replace("_", "-") in stems:
            scores[todo] += 1
    return _sole_best(scores, least=1)
