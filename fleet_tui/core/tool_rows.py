"""Says in a few words what a tool call did, as far as its arguments and its result tell."""

import re

from fleet_tui.core.links import updated_ids
from fleet_tui.core.text import listing, one_line, plural, terminal_output

_LEADING_CD = re.compile(r"""\s*cd\s+(?:"[^"$`]*"|'[^']*'|[^\s;&|$`]+)\s*&&\s*""")
_NEW_STATUS = re.compile(r"\bSET\s+status\s*=\s*'(\w+)'", re.IGNORECASE)
_WRITING_VERB = re.compile(r"(?:^|;)\s*(INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER|WITH)\b", re.IGNORECASE)
_CHANGING_WORD = re.compile(r"\b(?:INSERT|UPDATE|DELETE|REPLACE|DROP|ALTER)\b", re.IGNORECASE)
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
    return bool(_CHANGING_WORD.search(query))


def todo_work(query: str) -> str:
    """Word what a query does to the todos, as in `api → done`. Return nothing if it does too much to say."""
    if not _TODO_TABLES.search(query):
        return ""
    verbs = {verb.upper() for verb in _WRITING_VERB.findall(query)}
    if not verbs:
        return "read the todos"
    if verbs == {"INSERT"}:
        return "added todos"
    if verbs == {"UPDATE"}:
        return _status_update(query)
    return ""


def _status_update(query: str) -> str:
    statuses = set(_NEW_STATUS.findall(query))
    todos = list(dict.fromkeys(updated_ids(query)))
    if len(statuses) != 1 or not todos:
        return ""
    which = listing(todos) if len(todos) < 3 else plural(len(todos), "todo")
    status = statuses.pop().replace("_", " ")
    return f"{which} → {status}"


def _may_have_a_result(text: str) -> bool:
    """Look quickly for the words of a test result. The full pattern is slow on prose."""
    if "OK" in text or "ok" in text or "FAIL" in text:
        return True
    return "pass" in text or "fail" in text or "error" in text or "skipped" in text or "ignored" in text


def tests_result(output: str) -> str:
    """Return the result line of pytest, unittest, Jest, Vitest, Mocha, cargo or go, if the output ends with one."""
    end = output[-1500:]
    if "\r" in end or "\x1b" in end:
        end = terminal_output(end)
    last_lines = end.strip("\n").rsplit("\n", 8)[-8:]
    if not _may_have_a_result("\n".join(last_lines)):
        return ""
    for line in reversed(last_lines):
        if not _may_have_a_result(line):
            continue
        if result := _TEST_RESULT.search(line):
            return one_line(_with_tests_run(result[0], end), 60)
    return ""


def _with_tests_run(result: str, output: str) -> str:
    """Put the number of tests before a result. unittest prints it on a line of its own."""
    if "Ran " not in output:
        return result
    ran = _TESTS_RUN.search(output)
    return f"{ran[1]}, {result}" if ran else result


def found(tool: str, arguments: dict[str, object], result: str) -> str:
    """Say how much a search found, or how long a viewed file was."""
    is_blank = not result or result.isspace()
    lines = 0 if is_blank else result.strip("\n").count("\n") + 1
    if tool == "view":
        return plural(lines, "line")
    if is_blank or re.match(r"No (?:matches|files)\b", result):
        return "nothing found"
    unit = "line" if arguments.get("output_mode") == "content" else "file"
    return plural(lines, unit)
