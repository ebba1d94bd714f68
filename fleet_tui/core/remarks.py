"""Finds, among what the user has said about a plan, what bears on a todo."""

import re
from collections.abc import Collection

from fleet_tui.core.messages import ON_A_BLOCK, ON_A_TODO, PARALLELISE
from fleet_tui.core.state import Run

_BETWEEN_COMMENTS = re.compile(rf"\n\n(?={ON_A_BLOCK}|{ON_A_TODO})")
_QUOTATION = re.compile(rf"{ON_A_BLOCK}((?:>.*\n)*)")
_PLAIN_WORD = re.compile(r"[^\W\d_]+|\d+")
_LINES_START = r"(?m:^)\W*(?:\d+\. )?(?:Task )?"


def bearing_on(run: Run, todos: Collection[str]) -> list[str]:
    """Return the comments on these todos, and then those on no todo in particular. Of each, the latest come first."""
    own = []
    general = []
    for at, text in reversed(run.remarks):
        if at < run.goals[-1].began_at:
            break
        for comment in _BETWEEN_COMMENTS.split(text.removeprefix(PARALLELISE).strip()):
            if any(_names(comment, todo) for todo in todos):
                own.append(_tidied(comment))
            elif comment and not any(_is_about(comment, todo) for todo in run.plan.todos):
                general.append(_tidied(comment))
    return list(dict.fromkeys([*own, *general]))


def _is_about(comment: str, todo: str) -> bool:
    """An id such as `tests` or `3` is also a word of prose. It names its todo only where it is set off, or leads."""
    quotation = _QUOTATION.match(comment)
    if quotation is None:
        return comment.startswith(f"{ON_A_TODO}{todo} (")
    block = quotation[1]
    if not _PLAIN_WORD.fullmatch(todo):
        return _names(block, todo)
    name = re.escape(todo)
    return todo in block and bool(re.search(rf"[*`]{name}:?[*`]|{_LINES_START}{name}(?::| [-–—] )", block))


def _names(text: str, todo: str) -> bool:
    return todo in text and bool(re.search(rf"(?<![\w-])(?<!\d\.){re.escape(todo)}(?![\w-]|\.\d)", text))


def _tidied(comment: str) -> str:
    """A long block must not crowd out what was said about it."""
    quotation = _QUOTATION.match(comment)
    if quotation is None:
        return comment
    block = " ".join(line.removeprefix(">").strip() for line in quotation[1].splitlines())
    return f"On “{block[:80]}”: {comment[quotation.end() :]}"
