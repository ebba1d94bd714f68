"""What the runtime's tools do, as far as their names and arguments tell."""

import json
import re
from functools import lru_cache
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import Any

SHELLS = {"bash", "powershell", "shell", "local_shell"}
SHELL_READERS = {"read_bash", "read_powershell"}
SHELL_STOPPERS = {"stop_bash", "stop_powershell"}
SEARCHES = {"grep", "rg", "glob", "view"}
WRITERS = {"apply_patch", "create", "edit", "write", "str_replace", "insert", "str_replace_editor"}
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_LINE_AFTER_THE_LAST = re.compile(r"\n[+-]\n(?=\n)")
_DIFF_HEADER = re.compile(r"^--- a/(.*)\n\+\+\+ b/(.*)$", re.MULTILINE)
_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_SUBJECTS = ("command", "pattern", "path", "url", "question", "name", "description", "intent", "summary", "query")


def arguments_of(raw: object) -> dict[str, Any]:
    """A call's arguments, which some versions record as JSON in a string, and patches as plain text."""
    if isinstance(raw, str):
        try:
            parsed = json.loads(raw)
        except (ValueError, RecursionError):
            parsed = None
        return parsed if isinstance(parsed, dict) else {"input": raw}
    return raw if isinstance(raw, dict) else {}


def text(arguments: dict[str, Any], key: str) -> str:
    value = arguments.get(key)
    return value if isinstance(value, str) else ""


def todo_query(tool: str, arguments: dict[str, Any]) -> str:
    """The SQL of a call on the database that holds the todos."""
    return text(arguments, "query") if tool == "sql" and text(arguments, "database") in ("", "session") else ""


def relative(path: str, cwd: str) -> str:
    """A path from the session's machine, relative to its working directory if it lies in there."""
    if cwd[:1] == "/" != cwd[-1] and path[:1] not in "." and path[-1] != "/" and "/." not in path and "//" not in path:
        return "." if path == cwd else path.removeprefix(cwd + "/")  # pathlib would take ten times as long
    return _tidied(path, cwd)


@lru_cache(maxsize=4096)
def _tidied(path: str, cwd: str) -> str:
    flavour: type[PurePath] = PureWindowsPath if _WINDOWS.match(cwd) else PurePosixPath
    parts: list[str] = []
    for part in flavour(cwd, path).parts:
        if part == ".." and len(parts) > 1:
            parts.pop()
        else:
            parts.append(part)
    whole = flavour(*parts)
    return whole.relative_to(cwd).as_posix() if cwd and whole.is_relative_to(cwd) else str(whole)


def identity(path: str, cwd: str) -> str:
    """The same for two spellings of one file."""
    return path.casefold() if _WINDOWS.match(cwd) else path


def written(tool: str, arguments: dict[str, Any], cwd: str) -> list[str]:
    """The files that a call of one of the WRITERS sets out to change."""
    if tool == "apply_patch":
        paths = _PATCHED.findall(text(arguments, "input") or text(arguments, "patch"))
    elif arguments.get("command") != "view":
        paths = [text(arguments, "path")]
    else:
        return []
    return [relative(path, cwd) for path in paths if path]


def tidied_diff(diff: str) -> str:
    """The diff of a file that a patch creates or deletes ends in an empty line, which the file does not have."""
    return _LINE_AFTER_THE_LAST.sub("\n", diff)


def diffs_by_file(diff: str, cwd: str) -> dict[str, str]:
    """Split the diff of a call that wrote several files. A file that was moved has its part under its new name."""
    parts = {}
    for part in diff.split("\ndiff --git "):
        if header := _DIFF_HEADER.search(part):
            name = header[1] if header[2] == "dev/null" else header[2]
            if not _WINDOWS.match(name):
                name = f"/{name}"
            parts[relative(name, cwd)] = part
    return parts


def is_own_file(path: str, cwd: str) -> bool:
    """It lies in the working folder, and in no `.git`: what is written there runs with the user's next git command."""
    inside = PureWindowsPath(relative(path, cwd))  # which takes both kinds of slash
    parts = {part.lower().partition(":")[0].rstrip(". ") for part in inside.parts}
    return bool(cwd) and not inside.anchor and not parts & {".git", "git~1"}


def is_plan_file(path: str) -> bool:
    return "session-state" in path and path.endswith("plan.md")


def subject(arguments: dict[str, Any], cwd: str) -> str:
    """The one argument that says most about a call."""
    for key in _SUBJECTS:
        if (value := arguments.get(key)) and isinstance(value, str):
            return relative(value, cwd) if key == "path" else value
    return ""
