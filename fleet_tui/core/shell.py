"""Tells what a shell command is for: to verify, only to look, or something else. It is read, and never run."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

MOST_READ = 4000


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LOOKS = _names(
    "ag awk basename cat cd cmp column cut date df diff dirname du echo egrep env fd fgrep file find grep head jq less "
    "ls lsof nl od printenv printf ps pgrep pwd readlink realpath rg sleep sort stat tail tee tr tree true type uname "
    "uniq wc whereis which whoami xxd command export set source . : test [ "
    "get-childitem get-content select-string select-object write-output dir findstr"
)
_WRITING = {
    "sed": re.compile(r"-[A-Za-z]*[iI]|--in-place"),
    "sort": re.compile(r"-[A-Za-z]*o|--output"),
    "awk": re.compile(r"(?:-i|--include=)?inplace|(?s:.*)\bsystem\("),
    "find": re.compile(r"-(?:delete|exec|ok|fprint|fls)"),
    "fd": re.compile(r"-[A-Za-z]*[xX]$|--exec"),
    "tree": re.compile(r"-o$"),
    "git": re.compile(r"--output\b"),
    ".": re.compile(r"."),
}
_SHOWING = _names("cat head tail sed nl less get-content")
_GIT_LOOKS = _names("status diff log show grep blame ls-files rev-parse branch check-ignore")
_VERIFIERS = _names(
    "pytest unittest tox nox mypy pyright ruff flake8 pylint py_compile compileall jest vitest mocha eslint tsc "
    "playwright cypress rspec rubocop phpunit ctest shellcheck golangci-lint gcc g++ clang javac rustc"
)
_RUNNERS = _names("npm pnpm yarn bun deno cargo go make just dotnet mvn gradle gradlew mix swift rake zig bazel")
_INTERPRETERS = re.compile(r"python[\d.]*|py|node|ruby|perl|php|sh|bash|zsh|pwsh")
_VERIFYING = re.compile(r"test|spec\b|check|verif|lint|build|compile|\bvet\b|clippy|assert", re.IGNORECASE)
_WRAPPERS = re.compile(
    r"(?:\w+=\S* |sudo |time |exec |nice |env |timeout \S+ |npx (?:-\S+ )*|(?:uv|poetry|pipenv|pdm|hatch) run "
    r"(?:-\S+ )*|(?:bundle|pnpm|npm) exec |(?:\S*/)?py(?:thon)?[\d.]* (?:-[A-Za-ln-z] )*-m )*"
)
_ASSIGNMENT = re.compile(r"\w+=")
_PROGRAM = re.compile(r"[\w./+-]+")
_NO_PROGRAMS = _names("if then elif else fi for while until do done case esac exit false sudo")
_SELECTING = {"-k", "-m", "-t", "-run", "--filter", "--grep", "-p", "--package"}
_TAKING_A_VALUE = {"-n", "-j", "-W", "-c", "--tb", "--maxfail", "--timeout", "--cov", "--config", "--reporter"}
_REDIRECTION = re.compile(r"\d?[<>]+")
_CHANGING = re.compile(r">(?!&|\s*/dev/null)|\b(?:tee|format|fmt|source)\b|--(?:fix|write|update)|-(?:delete|exec)\b")
_FAILED = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|\bFAIL")
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?(.*)\n((?s:.*?))(?:\n\1\b|\Z)")
_STREAM_MERGE_OR_CONTINUATION = re.compile(r"\d?>&\d|&>|\\\n")
_PIECE_OF_SCRIPT = re.compile(
    r"""
    \\. | '[^']*' | "(?:\\.|[^"\\])*"        # an escaped character, or a quotation
    | (?P<comment>(?<![^\s;&|(])\#[^\n]*)
    | (?P<stray>['"\\])
    | [^'"\\\#]+ | \#                        # anything else
    """,
    re.VERBOSE | re.DOTALL,
)
_PUNCTUATION = ";&|()\n"
_WHOLE_PROJECT = {"", ".", "...", "discover", "run", "tests", "test"}
"""These arguments do not narrow a verification."""
_HARMLESS_STASH_VERBS = ("pop", "apply", "list", "show", "drop", "create")
_FORCING = {"--hard", "-f", "--force", "--discard-changes"}
_DRY_RUN = re.compile(r"-[a-z]*n[a-z]*|--dry-run")


class Verification(NamedTuple):
    tool: str
    targets: frozenset[str]
    """It was narrowed to these. With none, it covers everything."""

    def covers(self, other: "Verification") -> bool:
        """Tell whether this verifies all that the other does."""
        if self.tool != other.tool:
            return False
        if not self.targets:
            return True
        if not other.targets:
            return False
        return all(self._covers_target(target) for target in other.targets)

    def _covers_target(self, target: str) -> bool:
        return any(target == own or target.startswith((f"{own}/", f"{own}:", f"{own}.")) for own in self.targets)


class Purpose(NamedTuple):
    verifications: tuple[Verification, ...]
    only_looks: bool
    hides_exit: bool
    """Its exit code may be that of something after a verification, as in `pytest | tail`."""
    ends_looking: bool
    """Its last part only looks."""
    may_change: bool
    """It may change files: it neither only looks nor only verifies, or it redirects or fixes."""


class GitEffect(NamedTuple):
    wipes: bool = False
    """It takes uncommitted changes out of the working folder."""
    restores: bool = False
    paths: tuple[str, ...] = ()
    """The wipe is limited to these. There are none if it is not limited, or if its limits are not plain."""


class _SimpleCommand(NamedTuple):
    operator: str
    """The operator that stands before it, such as `&&`."""
    program: str
    arguments: list[str]
    first_word: str
    """This is the program that the shell starts, as it is written. It may be a wrapper."""


def says_failed(result_line: str) -> bool:
    return bool(_FAILED.search(result_line))


def _simple_commands(command: str) -> list[_SimpleCommand]:
    """Split a command at its operators, and leave out redirections and comments."""
    words: list[str] = []
    parts = [("", words)]
    for previous, word in _with_previous(_shell_words(command)):
        if word and not word.strip(_PUNCTUATION):
            operator = word.strip("()\n") or ";"
            words = []
            parts.append((operator, words))
        elif not _REDIRECTION.match(word) and not _REDIRECTION.fullmatch(previous):
            words.append(word)
    return [_unwrapped(operator, words) for operator, words in parts if words and not words[0].startswith("#")]


def _shell_words(command: str) -> list[str]:
    """Split a command into words, without its comments. A quote that has no partner hides nothing after it."""
    script = _HERE_DOCUMENT.sub(_inline_here_document, command[:MOST_READ])
    script = _STREAM_MERGE_OR_CONTINUATION.sub(" ", script)
    tidied = ""
    for piece in _PIECE_OF_SCRIPT.finditer(script):
        if piece["stray"] and len(command) > MOST_READ:
            # Its partner is probably in the part that is not read.
            tidied += shlex.quote(script[piece.end() :])
            break
        if piece["stray"]:
            tidied += shlex.quote(piece[0])
        elif not piece["comment"]:
            tidied += piece[0]
    lexer = shlex.shlex(tidied, posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    return list(lexer)


def _inline_here_document(match: re.Match[str]) -> str:
    _, rest_of_line, document = match.groups()
    return shlex.quote(document) + rest_of_line


def _with_previous(words: list[str]) -> Iterator[tuple[str, str]]:
    """Pair each word with the one before it. Before the first stands the empty word."""
    return pairwise(["", *words])


def _unwrapped(operator: str, words: list[str]) -> _SimpleCommand:
    """Find the program behind any wrappers, such as `sudo` or `uv run`."""
    # With no space left inside a word, the spaces in the match count the words that it takes.
    line = " ".join(word.replace(" ", "_") for word in words)
    wrappers = _WRAPPERS.match(line)
    skipped = wrappers[0].count(" ") if wrappers else 0
    path, *arguments = words[skipped:]
    first_word = next((word for word in words if not _ASSIGNMENT.match(word)), "")
    return _SimpleCommand(operator, _program_name(path), arguments, first_word)


def programs(command: str) -> list[str]:
    """Return the programs that a command starts, less those that only look and the shell's own words."""
    first_words = [simple.first_word for simple in _simple_commands(command)]
    return [word for word in first_words if _PROGRAM.fullmatch(word) and word not in _LOOKS | _NO_PROGRAMS]


def scripts(command: str) -> list[str]:
    """Return the files that a command runs, by themselves or through an interpreter."""
    found = []
    for simple in _simple_commands(command):
        operands = [word for word in simple.arguments if not word.startswith("-")]
        if operands and (_INTERPRETERS.fullmatch(simple.program) or simple.program in ("source", ".")):
            found.append(operands[0])
        elif "/" in simple.first_word:
            found.append(simple.first_word)
    return [_tidied_path(path) for path in found]


def files_shown(command: str) -> list[str]:
    """Return the words that may name a file which the command prints. After a `cd`, some name the wrong one."""
    shown = [simple for simple in _simple_commands(command) if simple.program in _SHOWING]
    return [word for simple in shown for word in simple.arguments if not word.startswith("-")]


def is_interpreter(program: str) -> bool:
    return bool(_INTERPRETERS.fullmatch(_program_name(program)))


@lru_cache(maxsize=256)
def leaves_children(command: str) -> bool:
    """Tell whether the command starts something that may outlive it, as with `&`."""
    return any(word.strip("();\n") in ("&", "setsid") for word in _shell_words(command))


def _file_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1].lower()


def _program_name(path: str) -> str:
    return _file_name(path).removesuffix(".exe")


def _tidied_path(path: str) -> str:
    return path.removeprefix("./").rstrip("/")


def _targets(arguments: list[str]) -> frozenset[str]:
    """Return what the arguments narrow a verification to: paths, and selections such as `-k name`."""
    targets = set()
    for previous, word in _with_previous(arguments):
        if word.startswith("-") or previous in _TAKING_A_VALUE:
            continue
        if previous in _SELECTING:
            targets.add(f"{previous} {word}")
        else:
            targets.add(_tidied_path(word))
    return frozenset(targets - _WHOLE_PROJECT)


def _verification(program: str, arguments: list[str]) -> Verification | None:
    if program in _VERIFIERS:
        return Verification(program, _targets(arguments) - {"check"})
    operands = [word for word in arguments if not word.startswith("-") and word != "run"]
    if program in _RUNNERS:
        return _verification_by_runner(program, arguments, operands)
    if _INTERPRETERS.fullmatch(program) and operands and _VERIFYING.search(operands[0]):
        script = operands[0]
        is_inline = "\n" in script or any(flag in arguments for flag in ("-c", "-e", "-"))
        return Verification("inline code" if is_inline else _file_name(script), frozenset())
    if _VERIFYING.search(program):
        return Verification(program, _targets(arguments))
    return None


def _verification_by_runner(runner: str, arguments: list[str], operands: list[str]) -> Verification | None:
    if operands and _VERIFYING.search(operands[0]):
        task = operands[0]
        rest = [word for word in arguments if word != task]
        return Verification(f"{runner} {task}", _targets(rest))
    if runner == "make" and not operands:  # With no target, it builds.
        return Verification(runner, _targets(arguments))
    return None


def _git_words(arguments: list[str]) -> tuple[str, list[str]]:
    """Return the verb of a git command, and the operands after it."""
    words = []
    for previous, word in _with_previous(arguments):
        if previous not in ("-C", "-c", "-m") and not word.startswith("-"):
            words.append(word)
    if not words:
        return "", []
    return words[0], words[1:]


def _only_looks(program: str, arguments: list[str]) -> bool:
    if _is_told_to_write(program, arguments):
        return False
    if program == "git":
        verb, _ = _git_words(arguments)
        return verb in _GIT_LOOKS
    return program in _LOOKS or program == "sed" or arguments == ["--version"]


def _is_told_to_write(program: str, arguments: list[str]) -> bool:
    """Tell whether the arguments make a program write files, or run another, though it usually only looks."""
    if program in ("uniq", "xxd"):  # The second file is their output.
        return sum(not (word.startswith("-") or word.isdigit()) for word in arguments) > 1
    if program == "command":
        return not {"-v", "-V"}.intersection(arguments)
    return program in _WRITING and any(map(_WRITING[program].match, arguments))


@lru_cache(maxsize=1024)
def purpose(command: str) -> Purpose:
    verifications: list[Verification] = []
    operators_after_verifying = set()
    only_looks = True
    ends_looking = False
    does_more = False
    for operator, program, arguments, _ in _simple_commands(command):
        if verifications:
            operators_after_verifying.add(operator)
        ends_looking = _only_looks(program, arguments)
        if ends_looking:
            continue
        only_looks = False
        if verification := _verification(program, arguments):
            verifications.append(verification)
        else:
            does_more = True
    passing_failure_on = {"&&", "|"} if "pipefail" in command else {"&&"}
    return Purpose(
        verifications=tuple(verifications),
        only_looks=only_looks,
        hides_exit=bool(operators_after_verifying - passing_failure_on),
        ends_looking=ends_looking,
        may_change=does_more or bool(_CHANGING.search(command)) or len(command) > MOST_READ,
    )


@lru_cache(maxsize=256)
def git_effect(command: str) -> GitEffect:
    """Tell what a command's uses of git do to the uncommitted changes in the working folder."""
    if "git" not in command:
        return GitEffect()
    parts = _simple_commands(command)
    effects = [_effect_of_git(part.arguments) for part in parts if part.program == "git"]
    if len(parts) == 1 and effects:
        return effects[0]
    # Another part may change the folder that the paths are relative to, so they are not kept.
    return GitEffect(
        wipes=any(effect.wipes for effect in effects),
        restores=any(effect.restores for effect in effects),
    )


def _effect_of_git(arguments: list[str]) -> GitEffect:
    verb, operands = _git_words(arguments)
    flags = {word for word in arguments if word.startswith("-")}
    if _wipes_named_files(verb, operands, flags):
        return GitEffect(wipes=True, paths=_named_files(arguments, operands))
    if verb == "stash":
        stash_verb = operands[0] if operands else "push"
        return GitEffect(wipes=stash_verb not in _HARMLESS_STASH_VERBS, restores=stash_verb in ("pop", "apply"))
    if verb in ("reset", "checkout", "switch"):
        return GitEffect(wipes=bool(flags & _FORCING))
    if verb == "clean":
        is_dry_run = any(_DRY_RUN.fullmatch(flag) for flag in flags)
        return GitEffect(wipes=not is_dry_run)
    return GitEffect()


def _wipes_named_files(verb: str, operands: list[str], flags: set[str]) -> bool:
    if verb == "restore":
        return "--staged" not in flags or "--worktree" in flags
    if verb != "checkout" or "-b" in flags or "-B" in flags:
        return False
    return "--" in flags or any("." in operand for operand in operands)


def _named_files(arguments: list[str], operands: list[str]) -> tuple[str, ...]:
    """Return the paths that a git command is limited to, or none if it takes the whole folder."""
    if "--" in arguments:
        paths = arguments[arguments.index("--") + 1 :]
    else:
        paths = [operand for operand in operands if operand != "HEAD"]
    if "." in paths:
        return ()
    return tuple(_tidied_path(path) for path in paths)
