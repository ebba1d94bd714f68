"""What a shell command is for: to verify, only to look, or something else. It is read, never run."""

import re
import shlex
from functools import lru_cache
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
_SELECTING = {"-k", "-m", "-t", "-run", "--filter", "--grep", "-p", "--package"}
_TAKING_A_VALUE = {"-n", "-j", "-W", "-c", "--tb", "--maxfail", "--timeout", "--cov", "--config", "--reporter"}
_REDIRECTION = re.compile(r"\d?[<>]+")
_CHANGING = re.compile(r">(?!&|\s*/dev/null)|\b(?:tee|format|fmt|source)\b|--(?:fix|write|update)|-(?:delete|exec)\b")
_FAILED = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|\bFAIL")


class Verification(NamedTuple):
    tool: str
    targets: frozenset[str]
    """What it was narrowed to. With none, it covers everything."""

    def covers(self, other: "Verification") -> bool:
        def within(target: str) -> bool:
            return any(target == own or re.match(rf"{re.escape(own)}[/:.]", target) for own in self.targets)

        return self.tool == other.tool and (
            not self.targets or (bool(other.targets) and all(map(within, other.targets)))
        )


class Purpose(NamedTuple):
    verifications: tuple[Verification, ...]
    only_looks: bool
    hides_exit: bool
    """Its exit code is that of something after the last verification, as in `pytest | tail`."""
    ends_looking: bool
    may_change: bool
    """It may change files: it neither only looks nor only verifies, or it redirects or fixes."""


def says_failed(result_line: str) -> bool:
    return bool(_FAILED.search(result_line))


def _parts(command: str) -> list[tuple[str, list[str]]]:
    """Each simple command, with the operator before it."""
    script = re.sub(
        r"<<-?\s*['\"]?(\w+)['\"]?(.*)\n((?s:.*?))(?:\n\1\b|\Z)", _inline_here_document, command[:MOST_READ]
    )
    lexer = shlex.shlex(re.sub(r"\d?>&\d|&>|\\\n", " ", script), posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = script.split()
    parts: list[tuple[str, list[str]]] = [("", [])]
    for before, word in zip(["", *words], words, strict=False):
        if word and not word.strip(";&|()\n"):
            parts.append((word.strip("()\n") or ";", []))
        elif not (_REDIRECTION.match(word) or _REDIRECTION.fullmatch(before)):
            parts[-1][1].append(word)
    return [(operator, words) for operator, words in parts if words and not words[0].startswith("#")]


def _inline_here_document(match: re.Match[str]) -> str:
    return shlex.quote(match[3]) + match[2]


def _unwrapped(words: list[str]) -> tuple[str, list[str]]:
    wrappers = _WRAPPERS.match(" ".join(word.replace(" ", "_") for word in words))
    first, *rest = words[wrappers[0].count(" ") if wrappers else 0 :]
    return re.split(r"[\\/]", first)[-1].lower().removesuffix(".exe"), rest


def _targets(arguments: list[str]) -> frozenset[str]:
    named = [
        f"{before} {word}" if before in _SELECTING else word.removeprefix("./").rstrip("/")
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith("-") and before not in _TAKING_A_VALUE
    ]
    return frozenset(named) - {"", ".", "...", "discover", "run", "tests", "test"}


def _verification(name: str, arguments: list[str]) -> Verification | None:
    plain = [word for word in arguments if not word.startswith("-") and word != "run"]
    if name in _VERIFIERS:
        return Verification(name, _targets(arguments) - {"check"})
    if name in _RUNNERS and _VERIFYING.search(plain[0] if plain else "build" * (name == "make")):
        return Verification(" ".join([name, *plain[:1]]), _targets([a for a in arguments if a not in plain[:1]]))
    if _INTERPRETERS.fullmatch(name) and plain and _VERIFYING.search(plain[0]):
        inline = bool({"-c", "-e", "-"} & set(arguments)) or "\n" in plain[0]
        return Verification("inline code" if inline else re.split(r"[\\/]", plain[0])[-1].lower(), frozenset())
    script = name not in _RUNNERS and _VERIFYING.search(name)
    return Verification(name, _targets(arguments)) if script else None


def _git_words(arguments: list[str]) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word for before, word in pairs if before not in ("-C", "-c", "-m") and not word.startswith("-")]


def _looks(name: str, arguments: list[str]) -> bool:
    if name == "git":
        return next(iter(_git_words(arguments)), "") in _GIT_LOOKS
    in_place = any(word.startswith(("-i", "--in-place")) for word in arguments)
    return name in _LOOKS or (name == "sed" and not in_place) or arguments == ["--version"]


@lru_cache(maxsize=1024)
def purpose(command: str) -> Purpose:
    parts = [(operator, *_unwrapped(words)) for operator, words in _parts(command)]
    looks = [_looks(name, arguments) for _, name, arguments in parts]
    found = {n: one for n, (_, name, rest) in enumerate(parts) if not looks[n] and (one := _verification(name, rest))}
    later = {operator for operator, _, _ in parts[min(found, default=len(parts)) + 1 :]} - {"&&"}
    hides = bool(later - {"|"} if "pipefail" in command else later)
    changes = sum(looks) + len(found) < len(parts) or bool(_CHANGING.search(command)) or len(command) > MOST_READ
    return Purpose(tuple(found.values()), all(looks), hides, bool(looks) and looks[-1], changes)


class GitEffect(NamedTuple):
    wipes: bool = False
    """It takes uncommitted changes out of the working folder."""
    restores: bool = False
    paths: tuple[str, ...] = ()
    """What it is limited to, as far as that is plain."""


@lru_cache(maxsize=256)
def git_effect(command: str) -> GitEffect:
    wiped, restores = list[tuple[str, ...]](), False
    parts = [_unwrapped(words) for _, words in _parts(command)] if "git" in command else []
    for arguments in (arguments for name, arguments in parts if name == "git"):
        verb, *rest = _git_words(arguments) or [""]
        flags = {word for word in arguments if word.startswith("-")}
        restores |= verb == "stash" and rest[:1] in (["pop"], ["apply"])
        forced = bool(flags & {"--hard", "-f", "--force", "--discard-changes"})
        on_files = (
            verb == "checkout" and not flags & {"-b", "-B"} and ("--" in flags or any("." in one for one in rest))
        )
        if on_files or (verb == "restore" and ("--staged" not in flags or "--worktree" in flags)):
            named = arguments[arguments.index("--") + 1 :] if "--" in flags else [one for one in rest if one != "HEAD"]
            wiped.append(
                () if "." in named or len(parts) > 1 else tuple(one.removeprefix("./").rstrip("/") for one in named)
            )
        elif (
            (verb == "stash" and rest[:1] not in (["pop"], ["apply"], ["list"], ["show"], ["drop"], ["create"]))
            or (verb in ("reset", "checkout", "switch") and forced)
            or (verb == "clean" and not any(re.fullmatch(r"-[a-z]*n[a-z]*|--dry-run", flag) for flag in flags))
        ):
            wiped.append(())
    return GitEffect(bool(wiped), restores, wiped[0] if len(wiped) == 1 else ())
