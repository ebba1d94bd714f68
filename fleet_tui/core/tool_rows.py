"""What a tool call did, in a few words, as far as its arguments and its result tell."""

import re

from fleet_tui.core.links import updated_ids
from fleet_tui.core.text import listing, one_line, plural, terminal_output

_LEADING_CD = re.compile(r"""\s*cd\s+(?:"[^"$`]*"|'[^']*'|[^\s;&|$`]+)\s*&&\s*""")
_NEW_STATUS = re.compile(r"\bSET\s+status\s*=\s*'(\w+)'", re.IGNORECASE)
_WRITES = re.compile(r"(?:^|;)\s*(INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER|WITH)\b", re.IGNORECASE)
_CHANGES = re.compile(r"\b(?:INSERT|UPDATE|DELETE|REPLACE|DROP|ALTER)\b", re.IGNORECASE)
_TODO_TABLES = re.compile(r"\btodo(?:s|_deps)\b", re.IGNORECASE)
_TALLY = r"\d+ (?:passed|failed|errors?|skipped|xfailed|xpassed|passing|failing|ignored)"
_TEST_RESULT = re.compile(
    rf"{_TALLY}(?:(?:[,;]| \|) {_TALLY})*|^(?:OK|FAILED)(?: \(.*\))?$|^(?:ok|FAIL)(?=\s+\S+\s+[\d(])"
)
_TESTS_RUN = re.compile(r"^Ran (\d+ tests?) in", re.MULTILINE)


def without_cd(command: str) -> str:
    leading = _LEADING_CD.match(command)
    return command[leading.end() :] if leading else command


def may_write(query: str) -> bool:
    return bool(_CHANGES.search(query))


def todo_work(query: str) -> str:
    """Such as `api → done`. Empty where a query does not concern the todos, or does too much to say."""
    verbs = {verb.upper() for verb in _WRITES.findall(query)}
    if not _TODO_TABLES.search(query):
        return ""
    if verbs != {"UPDATE"}:
        return "read the todos" if not verbs else "added todos" if verbs == {"INSERT"} else ""
    statuses, todos = set(_NEW_STATUS.findall(query)), updated_ids(query)
    which = listing(dict.fromkeys(todos)) if len(set(todos)) < 3 else plural(len(set(todos)), "todo")
    return f"{which} → {statuses.pop().replace('_', ' ')}" if len(statuses) == 1 and todos else ""


def _may_have_a_result(text: str) -> bool:
    """The pattern itself is slow on prose."""
    verdict = "OK" in text or "ok" in text or "FAIL" in text
    return verdict or "pass" in text or "fail" in text or "error" in text or "skipped" in text or "ignored" in text


def tests_result(output: str) -> str:
    """The result line of pytest, unittest, Jest, Vitest, Mocha, cargo or go."""
    end = output[-1500:]
    end = terminal_output(end) if "\r" in end or "\x1b" in end else end.strip("\n")
    lines = end.rsplit("\n", 8)[-8:]
    for line in reversed(lines if _may_have_a_result("\n".join(lines)) else ()):
        if _may_have_a_result(line) and (found := _TEST_RESULT.search(line)):
            ran = _TESTS_RUN.search(end) if "Ran " in end else None
            return one_line(f"{ran[1]}, {found[0]}" if ran else found[0], 60)
    return ""


def found(tool: str, arguments: dict[str, object], result: str) -> str:
    """How much a search or a look found."""
    lines = 0 if not result or result.isspace() else result.strip("\n").count("\n") + 1
    if tool == "view":
        return plural(lines, "line")
    if not lines or re.match(r"No (?:matches|files)\b", result):
        return "nothing found"
    return plural(lines, "line" if arguments.get("output_mode") == "content" else "file")
