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
    """Return a call's arguments. Some versions record them as JSON in a string, and a patch as plain text."""
    if isinstance(raw, dict):
        return raw
    if not isinstance(raw, str):
        return {}
    try:
        parsed = json.loads(raw)
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {"input": raw}


def text(arguments: dict[str, Any], key: str) -> str:
    """Return an argument if it is text, and otherwise nothing."""
    value = arguments.get(key)
    return value if isinstance(value, str) else ""


def todo_query(tool: str, arguments: dict[str, Any]) -> str:
    """Return the SQL of a call on the database that holds the todos. Any other call has none."""
    if tool == "sql" and text(arguments, "database") in ("", "session"):
        return text(arguments, "query")
    return ""


def relative(path: str, cwd: str) -> str:
    """Return a path from the session's machine, relative to the working folder if it lies in there."""
    if not _is_tidy_posix(path, cwd):
        return _relative_by_pathlib(path, cwd)
    # pathlib would take ten times as long.
    if path == cwd:
        return "."
    return path.removeprefix(cwd + "/")


def _is_tidy_posix(path: str, cwd: str) -> bool:
    """Tell whether the two can be compared as plain text."""
    if not cwd.startswith("/") or cwd.endswith("/"):
        return False
    if not path or path.startswith(".") or path.endswith("/"):
        return False
    return "/." not in path and "//" not in path


@lru_cache(maxsize=4096)
def _relative_by_pathlib(path: str, cwd: str) -> str:
    flavour: type[PurePath] = PureWindowsPath if _WINDOWS.match(cwd) else PurePosixPath
    parts: list[str] = []
    for part in flavour(cwd, path).parts:
        if part == ".." and len(parts) > 1:
            parts.pop()
        else:
            parts.append(part)
    whole = flavour(*parts)
    if cwd and whole.is_relative_to(cwd):
        return whole.relative_to(cwd).as_posix()
    return str(whole)


def identity(path: str, cwd: str) -> str:
    """Return a key that is the same for two spellings of one file."""
    return path.casefold() if _WINDOWS.match(cwd) else path


def written(tool: str, arguments: dict[str, Any], cwd: str) -> list[str]:
    """Return the files that a call of one of the WRITERS sets out to change."""
    if tool == "apply_patch":
        patch = text(arguments, "input") or text(arguments, "patch")
        paths = _PATCHED.findall(patch)
    elif arguments.get("command") == "view":
        paths = []
    else:
        paths = [text(arguments, "path")]
    return [relative(path, cwd) for path in paths if path]


def tidied_diff(diff: str) -> str:
    """Drop the empty line that ends the diff of a file which a patch creates or deletes. The file has no such line."""
    return _LINE_AFTER_THE_LAST.sub("\n", diff)


def diffs_by_file(diff: str, cwd: str) -> dict[str, str]:
    """Split the diff of a call that wrote several files. A file that was moved has its part under its new name."""
    parts = {}
    for part in diff.split("\ndiff --git "):
        if header := _DIFF_HEADER.search(part):
            old_name, new_name = header.groups()
            name = old_name if new_name == "dev/null" else new_name
            if not _WINDOWS.match(name):
                name = f"/{name}"
            parts[relative(name, cwd)] = part
    return parts


def is_own_file(path: str, cwd: str) -> bool:
    """Tell whether a file lies in the working folder, and in no `.git`.

    What is written in a `.git` runs with the user's next git command.
    """
    inside = PureWindowsPath(relative(path, cwd))  # This flavour takes both kinds of slash.
    if not cwd or inside.anchor:
        return False
    return not any(_names_git_folder(part) for part in inside.parts)


def _names_git_folder(part: str) -> bool:
    """Tell whether some file system reads this as `.git`. Windows also takes `.git:x`, `.git.` and `git~1`."""
    name = part.lower().partition(":")[0].rstrip(". ")
    return name in (".git", "git~1")


def is_plan_file(path: str) -> bool:
    return "session-state" in path and path.endswith("plan.md")


def subject(arguments: dict[str, Any], cwd: str) -> str:
    """Return the one argument that says most about a call."""
    for key in _SUBJECTS:
        value = arguments.get(key)
        if value and isinstance(value, str):
            return relative(value, cwd) if key == "path" else value
    return ""
