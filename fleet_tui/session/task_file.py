"""A task file on disk, or a folder of them."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.tasks import files, limits, ticks
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.text import decoded

MOST_DOCUMENTS = 30
MOST_TRIES = 5


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limits.MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"The task file {path} cannot be read: {error.strerror}.") from error


def _markdown_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.[mM][dD]") if not path.name.startswith(".") and path.is_file())


def _content(path: Path) -> dict[str, bytes]:
    """Read a file, or a folder's files until they are past a limit."""
    if not os.path.isdir(path):  # noqa: PTH112 - pathlib raises for a name that is too long
        return {files.SINGLE: _read_bytes(path)}
    content = {}
    size = 0
    for member in _markdown_in(path)[: limits.MOST_TASKS + 1]:
        content[member.name] = _read_bytes(member)
        size += len(content[member.name])
        if size > limits.MOST_BYTES:
            break
    return content


def load(path: Path, tag: str, part: Sequence[str] = ()) -> TaskFile:
    if os.path.isdir(path / "tasks"):  # noqa: PTH112 - It is Backlog.md's own folder.
        path = path / "tasks"
    absolute = path.absolute()
    content = _content(path)
    put_away = [] if files.SINGLE in content else _put_away_beside(absolute)
    tasks = files.read(content, str(path), tag or _current_tag(absolute), part, put_away)
    tasks = tasks._replace(path=str(absolute))
    return tasks._replace(
        title=tasks.title or f"The tasks in {tasks.name}",
        documents=_documents_beside(absolute) if tasks.has_documents else (),
    )


def _put_away_beside(folder: Path) -> list[str]:
    """Return the names of the tasks that Backlog.md has moved out of the folder."""
    return [path.name for place in ("completed", "archive/tasks") for path in _markdown_in(folder.parent / place)]


def _current_tag(task_file: Path) -> str:
    """Return the tag that task-master has been switched to, if this is its file."""
    state = task_file.parent.parent / "state.json"
    if state.parent.name != ".taskmaster" or task_file.parent.name != "tasks" or not state.is_file():
        return ""
    try:
        return str(json.loads(decoded(_read_bytes(state), str(state))).get("currentTag") or "")
    except (ValueError, AttributeError, RecursionError) as error:
        raise BadInput(f"The current tag cannot be read from {state}. Choose one with --tag.") from error


def _documents_beside(task_file: Path) -> tuple[str, ...]:
    """Return the paths of the specifications and other documents that go with a task file."""
    folder = task_file.parent
    patterns = ["*.md", "specs/**/*.md", "contracts/*"]
    if folder.parent.name == ".taskmaster":
        patterns.append("../docs/*")
    documents = []
    for pattern in patterns:
        documents += [str(path) for path in sorted(folder.glob(pattern)) if path != task_file and path.is_file()]
    return tuple(documents[:MOST_DOCUMENTS])


def preview(tasks: TaskFile, wanted: Mapping[str, bool]) -> ticks.Ticked:
    """Return what `tick` would do now."""
    return ticks.ticked(_content(Path(tasks.path)), tasks.tag, tasks.titles, wanted)


def tick(tasks: TaskFile, wanted: Mapping[str, bool]) -> dict[str, str]:
    """Tick or untick these todos, and return why for each that could not be.

    A file is read anew and replaced in one step, so that other edits survive.
    """
    for _ in range(MOST_TRIES):
        content = _content(Path(tasks.path))
        ticked = ticks.ticked(content, tasks.tag, tasks.titles, wanted)
        if all(_replace(Path(tasks.path, name), content[name], new) for name, new in ticked.changed.items()):
            return ticked.missed
    raise Failure("It keeps changing.")


def _replace(link: Path, old: bytes, new: bytes) -> bool:
    """Replace a file's bytes. Return False, and leave it, if they are no longer the old ones."""
    path = Path(os.path.realpath(link))
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fleet-tui-") as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(new)
            shutil.copymode(path, draft)
            if _read_bytes(path) != old:
                return False
            draft.replace(path)
    except OSError as error:
        raise Failure(f"{error.strerror}.") from error
    return True
