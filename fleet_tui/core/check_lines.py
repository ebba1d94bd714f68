"""Reads and writes the ``Check: `COMMAND` `` in a todo's description.

Models do not always give it a line of its own, so it is also read at the start of a sentence, and with words after it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_BREAK = r"\\n"
"""A model that escapes twice writes a backslash and an n for a line break."""
_LINE_START = r"^[ \t]*+(?:(?:[-*+>]|#{1,6}|\d+[.)]) +)?"
_SENTENCE_START = rf"(?<=[.!?;,:)`|–—-]) +|(?<=[.(])|(?:{_BREAK}){{1,9}}(?:[ \t]|\\t)*(?:[-*+] +)?"
_NAME = r"(?i:checks?)(?: \d{1,2}| \([^()\n]{1,30}\))? ?"
"""It may be numbered or named, as in `Check 2` and `Check (unit)`."""
_WORD = rf"[*_]{{0,2}}{_NAME}(?:[*_]{{0,2}}:|:[*_]{{0,2}})(?![*_:])"
_LABEL = re.compile(rf"(?P<placed>(?:{_LINE_START}|{_SENTENCE_START}){_WORD})|\bCheck\*{{0,2}}:", re.MULTILINE)
_CODE = r"(?P<fence>`++)(?P<command>.+?)(?<!`)(?P=fence)(?!`)"
_FIRST_COMMAND = re.compile(rf"[ \t]*(?:[Rr]un )?{_CODE}")
_FURTHER_COMMAND = re.compile(rf"(?:[,;]? +(?:and then|and also|and|then|also|&&|&|\+)|[,;]) +{_CODE}")
_ALTERNATIVE = re.compile(r",? +(?:or\b|\|)[^`\n.]*`")
_REST_OF_SENTENCE = re.compile(rf"(?:(?!{_BREAK}|\. |Check:)[^\n])*\.?")


class _Clause(NamedTuple):
    start: int
    end: int
    commands: tuple[str, ...]
    """It is empty if the clause cannot be read."""
    unread: str
    """This piece of the clause is not run, although it may be meant to be."""


def _clauses(description: str) -> Iterator[_Clause]:
    position = 0
    while label := _LABEL.search(description, position):
        commands = []
        position = label.end()
        code = _FIRST_COMMAND.match(description, position)
        while code:
            commands.append(code["command"].strip())
            position = code.end()
            code = _FURTHER_COMMAND.match(description, position)
        if not label["placed"] or not all(commands) or _ALTERNATIVE.match(description, position):
            commands = []
        rest = _REST_OF_SENTENCE.match(description, position)
        end = rest.end() if rest else position
        unread = ""
        if not commands:
            unread = description[label.start() : end]
        elif "`" in description[position:end]:
            unread = description[position:end].lstrip(",; ")
        yield _Clause(label.start(), end, tuple(commands), unread)


@lru_cache(maxsize=4096)
def commands_in(description: str) -> tuple[str, ...]:
    """Return the commands of the description's checks. Each is run by itself, and all must pass."""
    if "`" not in description:
        return ()
    return tuple(dict.fromkeys(command for clause in _clauses(description) for command in clause.commands))


@lru_cache(maxsize=4096)
def unreadable_in(description: str) -> tuple[str, ...]:
    """Return each piece of the description that seems to be meant as a check, and is not run."""
    if "check" not in description.lower():
        return ()
    return tuple(clause.unread.replace("\\n", " ").strip() for clause in _clauses(description) if clause.unread)


def with_check(description: str, commands: str) -> str:
    """Return the description with these commands, which are one to a line, in place of its checks."""
    kept = ""
    position = 0
    for clause in _clauses(description):
        if clause.commands or _is_spelled_out(clause, commands):
            kept += description[position : clause.start]
            position = max(position, clause.end)
    kept += description[position:]
    lines = [kept.strip()]
    lines += [_line_for(command.strip()) for command in commands.splitlines() if command.strip()]
    return "\n".join(line for line in lines if line)


def _is_spelled_out(clause: _Clause, commands: str) -> bool:
    """Tell whether a clause that cannot be read says nothing but one of the commands, as it may with no backticks."""
    words = clause.unread.partition(":")[2].strip(" *_.")
    return bool(words) and words in (command.strip(" .") for command in commands.splitlines())


def _line_for(command: str) -> str:
    if "`" not in command:
        return f"Check: `{command}`"
    fence = "`" + max(re.findall("`+", command), key=len)
    return f"Check: {fence} {command} {fence}"
