"""Reads from the changes to tests and scripts whether a check was made to pass by asking less."""

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from fleet_tui.core import shell
from fleet_tui.core.text import one_line

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata)/|(?:^|/)(?:test_[^/]*|tests?\.\w+)$|[._-](?:test|spec)s?\.\w+$"
    r"|[a-z]Tests?\.\w+$"
)
_PROSE = re.compile(r"\.(?:md|mdx|rst|adoc)$")
_EXPECTED_OUTPUT = re.compile(r"(?:^|/)(?:testdata|fixtures|golden|expected|_*snapshots_*)/")
_RUNNERS_SETTINGS = re.compile(r"(?:^|/)(?:conftest\.py|pytest\.ini|tox\.ini|(?:jest|vitest)\.config\.\w+)$")
_GENERAL_SETTINGS = ("pyproject.toml", "setup.cfg")
_NAMED_AS_A_JUDGE = re.compile(r"check(?!out|sum|box|point|list)|(?<!la)(?<!con)test|verif|lint|\bci\b", re.IGNORECASE)
_RECIPES = {"make": "Makefile", "just": "justfile", **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")}
SKIP = re.compile(
    r"\bmark\.(?:skip|skipif|xfail)\b|\b(?:pytest|unittest)\.(?:skip\w*|xfail|importorskip|expectedFailure)\b"
    r"|\bskipTest\(|\bSkipTest\b|@(?:skip\w*|expectedFailure|Ignore|Disabled)\b|\b(?:it|test|describe)\.(?:skip|todo)\b"
    r"|\bx(?:it|test|describe)\b ?[('\"]|\bt\.Skip\w*\(|#\[ignore\b|\bcollect_ignore|--deselect\b|--ignore\b"
)
_PASSES_ANYWAY = re.compile(r"\bexit[ (]+0\b|\|\| *(?:true\b|:)|\bset \+e\b|\b(?:assert|assertTrue\() *True\b")
_ASSERTION = re.compile(r"\b(?:assert\w*|expect|should|raises|require\.\w+|t\.(?:Error|Fatal)\w*)\b")
_TEST = re.compile(
    r"^\s*(?:(?:async )?def (test\w*)|func (Test\w+)|(?:it|test)(?:\.\w+)?\s*\(?\s*['\"`](.+?)['\"`]|fn (test\w*))"
)
_SAYS_NOTHING = re.compile(r"\s*(?:$|#(?!\[)|//|import |from \S+ import )")


class Rewrite(NamedTuple):
    """One file has changed since a check failed."""

    path: str
    original: list[str]
    """These were its lines before the todo first changed it."""
    failing: list[str]
    now: list[str]


def is_a_test(path: str) -> bool:
    """A folder such as `specs` also holds plans and designs, which no check runs."""
    if _PROSE.search(path) and not _EXPECTED_OUTPUT.search(path):
        return False
    return bool(_TEST_FILE.search(path) or _RUNNERS_SETTINGS.search(path))


def scripts_of(command: str) -> set[str]:
    """Return the files that a command runs itself, as far as its words tell."""
    return {*shell.scripts(command), *(_RECIPES[one] for one in shell.programs(command) if one in _RECIPES)}


def may_judge(path: str, command: str) -> bool:
    return is_a_test(path) or path in scripts_of(command) or path in _GENERAL_SETTINGS


def _only_judges(path: str, command: str) -> bool:
    """A file that the check runs may also be the very code that the todo is about."""
    return is_a_test(path) or (path in scripts_of(command) and bool(_NAMED_AS_A_JUDGE.search(path)))


def weakened_lines(command: str, rewrites: list[Rewrite], changed: set[str]) -> list[str]:
    """Return the lines that ask less than before. `changed` has every file that has changed since the failure."""
    is_all_that_changed = all(_only_judges(path, command) for path in changed)
    lines: list[str] = []
    for rewrite in rewrites:
        if rewrite.original:
            lines += _in_an_old_file(rewrite, _only_judges(rewrite.path, command), is_all_that_changed)
        elif _RUNNERS_SETTINGS.search(rewrite.path):
            new = [line for line in rewrite.now if line not in rewrite.failing]
            lines += [_shown(rewrite.path, "+", line) for line in new if SKIP.search(line)]
    return lines


def _in_an_old_file(rewrite: Rewrite, only_judges: bool, is_all_that_changed: bool) -> Iterator[str]:
    own = _own_lines(rewrite)
    is_a_script = not is_a_test(rewrite.path)
    for start, end, added in _hunks(rewrite.failing, rewrite.now):
        places = range(start, end) if start < end else _next_words(rewrite.failing, start, added)
        if places and own.issuperset(places):
            continue
        kept = {_squeezed(line) for line in rewrite.now}
        removed = [rewrite.failing[place] for place in range(start, end) if place not in own]
        removed = [line for line in removed if _squeezed(line) not in kept and not _SAYS_NOTHING.match(line)]
        said = [line for line in added if not _SAYS_NOTHING.match(line)]
        disables = any(SKIP.search(line) or _PASSES_ANYWAY.search(line) for line in said)
        if only_judges:
            drops = any(is_a_script or _ASSERTION.search(line) or _TEST.match(line) for line in removed)
            only_adds_tests = not removed and any(map(_TEST.match, said))
            is_sole_cause = is_all_that_changed and bool(removed or said) and not only_adds_tests
        else:
            drops = rewrite.path in _RECIPES.values() and any(map(_NAMED_AS_A_JUDGE.search, removed))
            is_sole_cause = False
        if disables or drops or is_sole_cause:
            yield from (_shown(rewrite.path, "-", line) for line in removed)
            yield from (_shown(rewrite.path, "+", line) for line in said)


def _next_words(lines: list[str], place: int, added: list[str]) -> range:
    """Return the place of the line that an insertion belongs to: the next for a decorator, or else the one before."""
    is_a_decorator = bool(added) and added[-1].lstrip().startswith(("@", "#["))
    candidates = range(place, len(lines)) if is_a_decorator else range(place - 1, -1, -1)
    return next((range(one, one + 1) for one in candidates if lines[one].strip()), range(0))


def _own_lines(rewrite: Rewrite) -> set[int]:
    """Return the places, in the failing version, of the lines that the todo had added, and put in place of none."""
    opcodes = difflib.SequenceMatcher(None, rewrite.original, rewrite.failing).get_opcodes()
    return {place for kind, _, _, start, end in opcodes if kind == "insert" for place in range(start, end)}


def _hunks(before: list[str], after: list[str]) -> Iterator[tuple[int, int, list[str]]]:
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield start, end, after[new_start:new_end]


def _squeezed(line: str) -> str:
    return "".join(line.split())


def _shown(path: str, sign: str, line: str) -> str:
    return f"{path}: {sign} {one_line(line, 160)}"


def added_skips(before: list[str], after: list[str]) -> list[str]:
    added = [line for _, _, lines in _hunks(before, after) for line in lines]
    return [one_line(line, 120) for line in added if SKIP.search(line) and not _SAYS_NOTHING.match(line)]


def test_names(lines: list[str]) -> list[str]:
    return [next(filter(None, found.groups())) for line in lines if (found := _TEST.match(line))]
